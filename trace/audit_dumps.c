/* Where dumps begin, end and break. Both kinds of heap data come as chains: packets of one writer,
 * numbered, and all marked `continued` but the last. A Java chain is one dump, numbered from 0. A
 * heapprofd chain holds one dump, or on Android 10 several, and its numbers run on from chain to
 * chain.
 *
 * Every heap packet passes through here, so samples and objects are stepped over unread. */
#include "base/wire.h"
#include "trace/evidence.h"

enum { PROFILE_LAST_TABLE = 4, PROFILE_PROCESS = 5, PROFILE_CONTINUED = 6, PROFILE_INDEX = 7 };
enum { GRAPH_PID = 1, GRAPH_CONTINUED = 5, GRAPH_INDEX = 6 };
enum {
    PROCESS_PID = 1,
    PROCESS_REJECTED = 4,
    PROCESS_STATS = 5,
    PROCESS_DISCONNECTED = 6,
    PROCESS_OVERRAN = 7,
    PROCESS_CORRUPTED = 8,
    PROCESS_TIMESTAMP = 9,
    PROCESS_HIT_GUARDRAIL = 10,
    PROCESS_HEAP = 11,
    PROCESS_INTERVAL = 12,
    PROCESS_FIRST_INTERVAL = 13,
    PROCESS_CLIENT_ERROR = 14,
    PROCESS_FIELD_COUNT,
};
enum { STATS_UNWINDING_ERRORS = 1, STATS_SAMPLES = 2, STATS_BLOCKED_US = 6, STATS_FIELD_COUNT };
enum { CLIENT_TIMED_OUT = 1 };

/* The last value of each field numbered under `count`; `number` is 0 for those that are absent. */
static bool header_read(struct bytes message, struct wire_field *fields, size_t count)
{
    memset(fields, 0, count * sizeof *fields);
    struct wire in = wire_open(message);
    for (struct wire_field field; wire_next(&in, &field);)
        if (field.number < count)
            fields[field.number] = field;
    return !in.failed;
}

struct bytes heap_name_of_profile(struct bytes name)
{
    name = bytes_cut(&name, '\0');
    if (name.size == 0 || bytes_is(name, "libc.malloc"))
        return bytes_of_text("native");
    if (bytes_is(name, "native"))
        return bytes_of_text("heapprofd.native");
    return bytes_is(name, "java") ? bytes_of_text("heapprofd.java") : name;
}

static struct writer *writer_of(struct evidence *evidence, const struct packet *packet,
                                struct error *err)
{
    uint32_t count = (uint32_t)evidence->writers.count;
    if (!vec_reserve(&evidence->writers, 1, err))
        return NULL;
    uint32_t index = map_get_or_add(&evidence->writer_by_id, packet_writer(packet), count, err);
    if (index == count)
        evidence->writers.at[evidence->writers.count++] = (struct writer){.open_dump = NONE};
    return index == NONE ? NULL : &evidence->writers.at[index];
}

/* The first damage found is the one that is told. */
static void dump_damage(struct audit_dump *dump, enum dump_damage damage)
{
    if (dump->whole)
        dump->damage = damage;
    dump->whole = false;
}

bool audit_damage_dump(struct audit *audit, uint32_t index, enum dump_damage damage,
                       struct error *err)
{
    if (index >= audit->dumps.count || !audit->dumps.at[index].whole)
        return true;
    struct audit_dump *dump = &audit->dumps.at[index];
    struct audit_heap *heap = audit_find_heap(audit, bytes_of_text(dump->heap), err);
    if (!heap)
        return false;
    dump_damage(dump, damage);
    heap->whole_dumps -= dump->ended;
    heap->partial_dumps += dump->ended;
    return true;
}

static void chain_break(struct writer *writer, enum dump_damage damage)
{
    if (!writer->chain_is_broken)
        writer->chain_damage = damage;
    writer->chain_is_broken = true;
}

static bool chain_end(struct audit *audit, struct writer *writer, struct error *err)
{
    for (uint32_t at = writer->open_dump; at != NONE; at = audit->dumps.at[at].previous) {
        struct audit_dump *dump = &audit->dumps.at[at];
        struct audit_heap *heap = audit_find_heap(audit, bytes_of_text(dump->heap), err);
        struct process_evidence *process = evidence_process(audit->evidence, dump->pid, err);
        if (!heap || !process)
            return false;
        if (writer->lost_stacks && !writer->tables_inline)
            dump_damage(dump, DUMP_STACKS_MISSING);
        if (writer->chain_is_broken)
            dump_damage(dump, writer->chain_damage);
        dump->ended = true;
        heap->whole_dumps += dump->whole;
        heap->partial_dumps += !dump->whole;
        if (dump->whole && strcmp(dump->heap, "java") == 0) {
            process->last_java_ts = MAX_OF(process->last_java_ts, dump->ts);
            audit->evidence->has_whole_java_dump = true;
        }
    }
    audit->evidence->lost_chains += writer->chain_is_broken && writer->open_dump == NONE;
    writer->open_dump = NONE;
    writer->chain_is_broken = false;
    writer->chain++;
    return true;
}

static bool chain_abandon(struct audit *audit, struct writer *writer, struct error *err)
{
    if (writer->open_dump == NONE) {
        writer->chain_is_broken = false;
        return true;
    }
    chain_break(writer, DUMP_UNFINISHED);
    return chain_end(audit, writer, err);
}

bool audit_end_dumps(struct audit *audit, struct error *err)
{
    for (size_t i = 0; i < audit->evidence->writers.count; i++)
        if (!chain_abandon(audit, &audit->evidence->writers.at[i], err))
            return false;
    return true;
}

/* Makes a dump the packet's next current one, and begins it unless the chain has it already. */
static struct audit_dump *chain_add(struct audit *audit, struct writer *writer,
                                    struct audit_dump dump, uint64_t moment, struct error *err)
{
    struct evidence *evidence = audit->evidence;
    uint64_t key[] = {map_pair((uint32_t)(writer - evidence->writers.at), writer->chain),
                      (uint32_t)dump.pid, (uintptr_t)dump.heap, moment};
    if (!vec_reserve(&audit->dumps, 1, err))
        return NULL;
    uint32_t index = intern_add(&evidence->dump_keys, bytes_of(key, sizeof key), err);
    if (index == audit->dumps.count) {
        dump.whole = true;
        dump.follows_loss = writer->has_lost;
        dump.previous = writer->open_dump;
        writer->open_dump = index;
        audit->dumps.at[audit->dumps.count++] = dump;
    }
    return index != NONE && vec_push(&evidence->current_dumps, index, err) ? &audit->dumps.at[index]
                                                                           : NULL;
}

void audit_writer_loss(struct audit *audit, const struct packet *packet)
{
    uint32_t index = map_get(&audit->evidence->writer_by_id, packet_writer(packet));
    struct writer *writer = index == NONE ? NULL : &audit->evidence->writers.at[index];
    /* Numbers show the loss of any heap packet. This finds that of stacks, which have none. */
    if (writer && writer->has_profiles && writer->open_dump != NONE && !packet->clears_state)
        chain_break(writer, DUMP_PACKETS_MISSING);
}

static unsigned flags_of(const struct wire_field *header)
{
    uint64_t client_error = header[PROCESS_CLIENT_ERROR].value;
    return (header[PROCESS_REJECTED].value ? PROFILE_REJECTED : 0) |
           (header[PROCESS_DISCONNECTED].value ? PROFILE_DISCONNECTED : 0) |
           (header[PROCESS_OVERRAN].value || client_error == CLIENT_TIMED_OUT ? PROFILE_OVERRAN
                                                                              : 0) |
           (header[PROCESS_CORRUPTED].value ? PROFILE_CORRUPTED : 0) |
           (header[PROCESS_HIT_GUARDRAIL].value ? PROFILE_HIT_GUARDRAIL : 0) |
           (client_error > CLIENT_TIMED_OUT ? PROFILE_BAD_STACK : 0);
}

/* The statistics are totals so far. */
static void process_update(struct process_evidence *process, const struct wire_field *header,
                           const struct packet *packet)
{
    struct wire_field stats[STATS_FIELD_COUNT];
    header_read(header[PROCESS_STATS].bytes, stats, COUNT_OF(stats));
    process->flags |= flags_of(header);
    process->samples = MAX_OF(process->samples, stats[STATS_SAMPLES].value);
    process->unwinding_errors =
        MAX_OF(process->unwinding_errors, stats[STATS_UNWINDING_ERRORS].value);
    process->blocked_us = MAX_OF(process->blocked_us, stats[STATS_BLOCKED_US].value);
    uint64_t first = header[PROCESS_FIRST_INTERVAL].value, now = header[PROCESS_INTERVAL].value;
    if (first && now > first && now > process->widest_interval) {
        process->first_interval = first;
        process->widest_interval = now;
    }
    if (header[PROCESS_DISCONNECTED].value && !process->exit_reason)
        process->exit_ts = packet->timestamp;
}

static bool profile_add_process(struct audit *audit, struct writer *writer,
                                const struct packet *packet, struct bytes message,
                                struct error *err)
{
    struct wire_field header[PROCESS_FIELD_COUNT];
    bool is_sound = header_read(message, header, COUNT_OF(header));
    int32_t pid = (int32_t)header[PROCESS_PID].value;
    struct process_evidence *process = evidence_process(audit->evidence, pid, err);
    if (!process)
        return false;
    process_update(process, header, packet);
    if (flags_of(header) & PROFILE_REJECTED)
        return vec_push(&audit->evidence->current_dumps, NONE, err);

    struct audit_heap *heap =
        audit_find_heap(audit, heap_name_of_profile(header[PROCESS_HEAP].bytes), err);
    if (!heap)
        return false;
    struct audit_dump begun = {.pid = pid, .heap = heap->name, .ts = packet->timestamp};
    struct audit_dump *dump = chain_add(audit, writer, begun, header[PROCESS_TIMESTAMP].value, err);
    if (dump && !is_sound)
        dump_damage(dump, DUMP_MALFORMED);
    if (dump && flags_of(header) & (PROFILE_OVERRAN | PROFILE_CORRUPTED | PROFILE_BAD_STACK))
        dump_damage(dump, DUMP_PROFILE_BROKEN);
    return dump != NULL;
}

/* A writer that counts from 0 again belongs to a joined trace. */
static bool profile_check_index(struct audit *audit, struct writer *writer, uint64_t index,
                                struct error *err)
{
    if (index == 0) {
        if (!chain_abandon(audit, writer, err))
            return false;
        writer->has_lost = writer->lost_stacks = false;
    } else if (index != writer->next_index) {
        chain_break(writer, DUMP_PACKETS_MISSING);
        writer->has_lost = true;
        writer->lost_stacks |= !writer->has_profiles;
    }
    writer->next_index = index + 1;
    writer->has_profiles = true;
    return true;
}

bool audit_profile(struct audit *audit, const struct packet *packet, struct error *err)
{
    struct wire_field header[PROFILE_INDEX + 1], field;
    bool is_sound = header_read(packet->payload, header, COUNT_OF(header));
    struct writer *writer = writer_of(audit->evidence, packet, err);
    /* The notice of a rejection has no number. */
    if (!writer || (header[PROFILE_INDEX].number &&
                    !profile_check_index(audit, writer, header[PROFILE_INDEX].value, err)))
        return false;
    if (!is_sound)
        chain_break(writer, DUMP_MALFORMED);
    for (size_t i = 1; i <= PROFILE_LAST_TABLE; i++)
        writer->tables_inline |= header[i].number != 0;
    audit->evidence->is_android_10 |= writer->tables_inline;

    for (struct wire in = wire_open(packet->payload); wire_next(&in, &field);)
        if (field.number == PROFILE_PROCESS &&
            !profile_add_process(audit, writer, packet, field.bytes, err))
            return false;
    if (header[PROFILE_CONTINUED].value)
        return true;
    audit->evidence->empty_profiles +=
        writer->open_dump == NONE && !writer->chain_is_broken && !header[PROFILE_PROCESS].number;
    return chain_end(audit, writer, err);
}

bool audit_graph(struct audit *audit, const struct packet *packet, struct error *err)
{
    struct wire_field header[GRAPH_INDEX + 1];
    bool is_sound = header_read(packet->payload, header, COUNT_OF(header));
    struct writer *writer = writer_of(audit->evidence, packet, err);
    struct audit_heap *heap = audit_find_heap(audit, bytes_of_text("java"), err);
    if (!writer || !heap)
        return false;

    struct audit_dump dump = {
        .pid = (int32_t)header[GRAPH_PID].value, .heap = heap->name, .ts = packet->timestamp};
    bool is_numbered = header[GRAPH_INDEX].number != 0;
    uint64_t index = header[GRAPH_INDEX].value;
    if (writer->open_dump != NONE) {
        const struct audit_dump *open = &audit->dumps.at[writer->open_dump];
        dump.pid = header[GRAPH_PID].number ? dump.pid : open->pid;
        bool is_another = (is_numbered && index == 0) || open->heap != dump.heap ||
                          open->pid != dump.pid || (packet->has_timestamp && open->ts != dump.ts);
        if (is_another && !chain_abandon(audit, writer, err))
            return false;
    }
    if (is_numbered && index != (writer->open_dump == NONE ? 0 : writer->next_index))
        chain_break(writer, DUMP_PACKETS_MISSING);
    if (!is_sound)
        chain_break(writer, DUMP_MALFORMED);
    writer->next_index = index + 1;
    return chain_add(audit, writer, dump, 0, err) &&
           (header[GRAPH_CONTINUED].value || chain_end(audit, writer, err));
}
