#include "base/wire.h"
#include "ingest/import.h"

enum profile_field {
    PROFILE_STRING = 1,
    PROFILE_FRAME = 2,
    PROFILE_CALLSTACK = 3,
    PROFILE_MAPPING = 4,
    PROFILE_DUMP = 5,
    PROFILE_CONTINUED = 6,
    PROFILE_INDEX = 7,
};

enum { CLIENT_TIMED_OUT = 1 };

void profiles_start(struct import *import)
{
    import->profiles.tables = (struct ledger_tables){
        .allocations = import_rows(import, "_allocation", "#nnnn"),
        .changes = import_rows(import, "heap_stack_change", "nnnnnn"),
        .spans = import_rows(import, "_stack_span", "#nnnnnn"),
        .err = import->err,
    };
}

static struct profile_writer *find_writer(struct import *import, const struct packet *packet)
{
    struct profiles *profiles = &import->profiles;
    uint32_t next = (uint32_t)profiles->writers.count;
    uint32_t index = map_get_or_add(&profiles->by_writer, packet_writer(packet), next, import->err);
    struct profile_writer fresh = {.inline_dictionary.is_inline = true};
    if (index == NONE || (index == next && !vec_push(&profiles->writers, fresh, import->err)))
        return NULL;
    return &profiles->writers.at[index];
}

static uint32_t find_ledger(struct import *import, uint32_t dump)
{
    struct profiles *profiles = &import->profiles;
    const char *heap = import_text(import, bytes_of_text(import->audit.dumps.at[dump].heap));
    const int64_t key[] = {import->dumps.list.at[dump].upid, cell_text(heap)};
    uint32_t index = intern_add(&profiles->ledger_keys, bytes_of(key, sizeof key), import->err);
    struct ledger fresh = {.id = dump, .tables = &profiles->tables};
    if (index == profiles->ledgers.count && !vec_push(&profiles->ledgers, fresh, import->err))
        return NONE;
    return error_is_set(import->err) ? NONE : index;
}

static void note_flags(struct import *import, const Heap__ProcessDump *header)
{
    uint32_t pid = (uint32_t)header->pid;
    stats_add(import, STAT_PROFILE_DISCONNECTED, pid, header->disconnected);
    stats_add(import, STAT_PROFILE_CORRUPTED, pid, header->corrupted);
    stats_add(import, STAT_PROFILE_REJECTED, pid, header->rejected);
    stats_add(import, STAT_PROFILE_GUARDRAIL, pid, header->hit_guardrail);
    stats_add(import, STAT_PROFILE_OVERRAN, pid,
              header->overran || header->client_error == CLIENT_TIMED_OUT);
    if (header->client_error)
        stats_set(import, STAT_PROFILE_CLIENT_ERROR, pid, header->client_error);
    if (header->first_interval)
        stats_set(import, STAT_PROFILE_INTERVAL_ADJUSTED, pid,
                  header->interval - header->first_interval);
    stats_set(import, STAT_PROFILE_LAST_TIME, pid, import->ts);
}

/* These are running totals. Perfetto adds them up, and so overcounts. */
static void note_cost(struct import *import, uint32_t upid, uint32_t pid,
                      const Heap__ProfilerCost *cost)
{
    struct profiles *profiles = &import->profiles;
    stats_set(import, STAT_PROFILE_UNWIND_TIME, pid, cost->unwinding_us);
    stats_set(import, STAT_PROFILE_UNWIND_SAMPLES, pid, cost->samples);
    stats_set(import, STAT_PROFILE_BLOCKED_TIME, pid, cost->blocked_us);
    if (upid < profiles->costs.count || vec_resize(&profiles->costs, upid + 1, import->err))
        profiles->costs.at[upid] = (struct profiler_cost){cost->samples, cost->unwinding_errors,
                                                          cost->unwinding_us, cost->blocked_us};
}

static void add_window(struct import *import, const struct packet *packet, uint32_t upid,
                       uint32_t dump, const Heap__ProcessDump *header)
{
    struct profile_window window = {
        .dump = dump,
        .upid = upid,
        .part = packet->part,
        .heap = header->heap.len ? import_text(import, proto_bytes(header->heap)) : NULL,
        .start = header->has_start_time ? header->start_time : header->end_time,
        .end = header->end_time,
        .dates_dump = dump != NONE && !packet->has_timestamp,
    };
    (void)vec_push(&import->profiles.windows, window, import->err);
}

static void read_header(struct import *import, const struct packet *packet, size_t position,
                        struct profile_writer *writer, const Heap__ProcessDump *header,
                        enum dump_kind kind)
{
    uint32_t upid = processes_get(import, (int32_t)header->pid);
    note_flags(import, header);
    if (header->cost)
        note_cost(import, upid, (uint32_t)header->pid, header->cost);

    uint32_t id = dumps_find(import, packet, position, kind);
    uint32_t ledger = id == NONE ? NONE : find_ledger(import, id);
    if (ledger == NONE) {
        add_window(import, packet, upid, NONE, header);
        writer->samples.count = writer->sections.count ? vec_last(&writer->sections).end : 0;
        return;
    }
    struct dump *dump = &import->dumps.list.at[id];
    if (dump->number == 0) {
        dump->number = ++import->profiles.ledgers.at[ledger].dump_count;
        dump->sampling_interval = header->interval;
        dump->from_startup = header->from_startup;
        add_window(import, packet, upid, id, header);
    }
    dump->kind = kind == DUMP_PEAK ? kind : dump->kind;
    struct profile_section section = {id, ledger, writer->samples.count};
    (void)vec_push(&writer->sections, section, import->err);
}

static void read_dump(struct import *import, const struct packet *packet, size_t position,
                      struct profile_writer *writer, struct bytes message)
{
    bool is_peak;
    Heap__ProcessDump *header = samples_read(message, &writer->samples, &is_peak, import->err);
    if (header) {
        bool never_frees = bytes_is(proto_bytes(header->heap), "com.android.art");
        enum dump_kind kind = never_frees ? DUMP_ALLOCATIONS : DUMP_STACKS;
        read_header(import, packet, position, writer, header, is_peak ? DUMP_PEAK : kind);
    } else {
        dumps_damage(import, audit_current_dump(&import->audit, position), DUMP_MALFORMED);
    }
    proto_free(header);
}

static void enter_samples(struct import *import, struct profile_writer *writer,
                          struct dictionary *interned, size_t index)
{
    const struct profile_section *section = &writer->sections.at[index];
    struct ledger *ledger = &import->profiles.ledgers.at[section->ledger];
    uint32_t upid = import->dumps.list.at[section->dump].upid;
    bool stacks_missing = false;
    for (size_t i = index ? section[-1].end : 0; i < section->end; i++) {
        const struct sample *sample = &writer->samples.at[i];
        struct dictionary *dictionary = &writer->inline_dictionary;
        if (!dictionary_has_callstack(dictionary, sample->callstack_id))
            dictionary = interned;
        uint32_t callsite = dictionary_resolve(import, dictionary, upid, sample->callstack_id);
        if (error_is_set(import->err))
            return;
        if (callsite == NONE)
            stacks_missing = true;
        else if (!ledger_add(ledger, sample, callsite))
            stats_add(import, STAT_PROFILE_MALFORMED, upid, 1);
    }
    if (stacks_missing)
        dumps_damage(import, section->dump, DUMP_STACKS_MISSING);
}

static void end_dump(struct import *import, struct ledger *ledger)
{
    const struct audit_dump *audited = &import->audit.dumps.at[ledger->dump_id];
    if (audited->follows_loss && audited->whole)
        ledger_free_unlisted(ledger);
    ledger_end(ledger, &import->dumps.list.at[ledger->dump_id]);
}

/* A dump's sections follow one another, but Android 10 may put other processes between them. */
static void enter_dumps(struct import *import, struct profile_writer *writer,
                        struct dictionary *interned)
{
    struct ledger *ledgers = import->profiles.ledgers.at;
    struct dump *dumps = import->dumps.list.at;
    for (size_t i = 0; i < writer->sections.count; i++) {
        const struct profile_section *section = &writer->sections.at[i];
        struct ledger *ledger = &ledgers[section->ledger];
        if (ledger->is_open && ledger->dump_id != section->dump)
            end_dump(import, ledger);
        if (!ledger->is_open && dumps[section->dump].number > ledger->dump_number)
            ledger_begin(ledger, section->dump, &dumps[section->dump], interned->serial);
        if (ledger->is_open)
            enter_samples(import, writer, interned, i);
        else /* a later dump of this heap, from another writer, has overtaken it */
            dumps_damage(import, section->dump, DUMP_MALFORMED);
    }
    for (size_t i = 0; i < writer->sections.count; i++) {
        struct ledger *ledger = &ledgers[writer->sections.at[i].ledger];
        if (ledger->is_open)
            end_dump(import, ledger);
    }
    dictionary_resolve_frames(import, &writer->inline_dictionary);
    dictionary_clear(&writer->inline_dictionary);
    writer->samples.count = writer->sections.count = 0;
}

void profiles_read(struct import *import, const struct packet *packet)
{
    static const enum definition_kind inline_kinds[] = {
        [PROFILE_STRING] = DEFINE_NAME,
        [PROFILE_FRAME] = DEFINE_FRAME,
        [PROFILE_CALLSTACK] = DEFINE_CALLSTACK,
        [PROFILE_MAPPING] = DEFINE_MAPPING,
    };
    struct profile_writer *writer = find_writer(import, packet);
    struct dictionary *interned = interned_find(import, packet);
    if (!writer || !interned)
        return;

    bool continued = false;
    size_t position = 0;
    struct wire_field field;
    for (struct wire in = wire_open(packet->payload);
         !error_is_set(import->err) && wire_next(&in, &field);) {
        if (field.number < COUNT_OF(inline_kinds)) {
            dictionary_define(&writer->inline_dictionary, inline_kinds[field.number], field.bytes,
                              import->err);
        } else if (field.number == PROFILE_DUMP) {
            read_dump(import, packet, position++, writer, field.bytes);
        } else if (field.number == PROFILE_CONTINUED) {
            continued = field.value;
        } else if (field.number == PROFILE_INDEX) {
            stats_add(import, STAT_PROFILE_MISSING_PACKET, STAT_NO_INDEX,
                      field.value != writer->next_index && field.value != 0);
            writer->next_index = field.value + 1;
        }
    }
    if (!continued && !error_is_set(import->err))
        enter_dumps(import, writer, interned);
}

static void write_windows(struct import *import)
{
    struct rows rows = import_rows(import, "_profile_window", "#nntnn");
    for (size_t i = 0; i < import->profiles.windows.count; i++) {
        const struct profile_window *window = &import->profiles.windows.at[i];
        struct dump *dump = window->dump == NONE ? NULL : &import->dumps.list.at[window->dump];
        enum { CLOCK = CLOCK_ID_MONOTONIC_COARSE };
        int64_t start, end;
        bool placed = clocks_convert(&import->clocks, window->part, CLOCK, window->end, &end) &&
                      clocks_convert(&import->clocks, window->part, CLOCK, window->start, &start);
        if (dump && window->dates_dump)
            dump->ts = MAX_OF(end, 0);
        if (!placed) {
            stats_add(import, STAT_CLOCK_SYNC_FAILURE, STAT_NO_INDEX, 1);
            continue;
        }
        ROWS_ADD(&rows, cell_index(0, window->dump), window->upid, cell_text(window->heap), start,
                 end);
        if (dump && dump->allocated_bytes)
            time_range_add(&import->bounds, end);
    }
    rows_close(&rows);
}

static void write_costs(struct import *import)
{
    struct rows rows = import_rows(import, "profiler_cost", "nnnnn");
    for (uint32_t upid = 0; upid < import->profiles.costs.count; upid++) {
        const struct profiler_cost *cost = &import->profiles.costs.at[upid];
        if (cost->samples)
            ROWS_ADD(&rows, upid, cost->samples, cost->unwinding_errors, cost->unwinding_us * 1000,
                     cost->blocked_us * 1000);
    }
    rows_close(&rows);
}

void profiles_finish(struct import *import)
{
    struct profiles *profiles = &import->profiles;
    for (size_t i = 0; i < profiles->writers.count; i++) {
        struct profile_writer *writer = &profiles->writers.at[i];
        stats_add(import, STAT_PROFILE_UNFINISHED, STAT_NO_INDEX, writer->sections.count > 0);
        vec_free(&writer->samples);
        vec_free(&writer->sections);
        dictionary_clear(&writer->inline_dictionary);
    }
    for (size_t i = 0; i < profiles->ledgers.count; i++)
        ledger_finish(&profiles->ledgers.at[i]);
    rows_close(&profiles->tables.allocations);
    rows_close(&profiles->tables.changes);
    rows_close(&profiles->tables.spans);
    write_windows(import);
    write_costs(import);

    vec_free(&profiles->writers);
    vec_free(&profiles->ledgers);
    vec_free(&profiles->windows);
    vec_free(&profiles->costs);
    map_destroy(&profiles->by_writer);
    intern_destroy(&profiles->ledger_keys);
}
