#include "ingest/native/profiles.h"

#include "base/wire.h"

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

void profiles_start(struct profiles *profiles)
{
    profiles->tables = (struct tracker_tables){
        .allocations = context_rows(profiles->context, "_allocation", "#nnnn"),
        .changes = context_rows(profiles->context, "heap_stack_change", "nnnnnn"),
        .spans = context_rows(profiles->context, "_stack_span", "#nnnnnn"),
        .err = profiles->context->err,
    };
}

static struct profile_writer *find_writer(struct profiles *profiles, const struct packet *packet)
{
    uint32_t next = (uint32_t)profiles->writers.count;
    uint32_t index =
        map_get_or_add(&profiles->by_writer, packet_writer(packet), next, profiles->context->err);
    struct profile_writer fresh = {.inline_dictionary.is_inline = true};
    if (index == NONE ||
        (index == next && !vec_push(&profiles->writers, fresh, profiles->context->err)))
        return NULL;
    return &profiles->writers.at[index];
}

static uint32_t find_tracker(struct profiles *profiles, uint32_t dump)
{
    const char *heap =
        context_text(profiles->context, bytes_of_text(profiles->dumps->audit->dumps.at[dump].heap));
    const int64_t key[] = {profiles->dumps->list.at[dump].upid, cell_text(heap)};
    uint32_t index =
        intern_add(&profiles->tracker_keys, bytes_of(key, sizeof key), profiles->context->err);
    struct heap_tracker fresh = {.id = dump, .tables = &profiles->tables};
    if (index == profiles->trackers.count &&
        !vec_push(&profiles->trackers, fresh, profiles->context->err))
        return NONE;
    return error_is_set(profiles->context->err) ? NONE : index;
}

static void note_flags(struct profiles *profiles, const Heap__ProcessDump *header)
{
    uint32_t pid = (uint32_t)header->pid;
    stats_add(&profiles->context->stats, STAT_PROFILE_DISCONNECTED, pid, header->disconnected);
    stats_add(&profiles->context->stats, STAT_PROFILE_CORRUPTED, pid, header->corrupted);
    stats_add(&profiles->context->stats, STAT_PROFILE_REJECTED, pid, header->rejected);
    stats_add(&profiles->context->stats, STAT_PROFILE_GUARDRAIL, pid, header->hit_guardrail);
    stats_add(&profiles->context->stats, STAT_PROFILE_OVERRAN, pid,
              header->overran || header->client_error == CLIENT_TIMED_OUT);
    if (header->client_error)
        stats_set(&profiles->context->stats, STAT_PROFILE_CLIENT_ERROR, pid, header->client_error);
    if (header->first_interval)
        stats_set(&profiles->context->stats, STAT_PROFILE_INTERVAL_ADJUSTED, pid,
                  header->interval - header->first_interval);
    stats_set(&profiles->context->stats, STAT_PROFILE_LAST_TIME, pid, profiles->context->ts);
}

/* These are running totals. Perfetto adds them up, and so overcounts. */
static void note_cost(struct profiles *profiles, uint32_t upid, uint32_t pid,
                      const Heap__ProfilerCost *cost)
{
    stats_set(&profiles->context->stats, STAT_PROFILE_UNWIND_TIME, pid, cost->unwinding_us);
    stats_set(&profiles->context->stats, STAT_PROFILE_UNWIND_SAMPLES, pid, cost->samples);
    stats_set(&profiles->context->stats, STAT_PROFILE_BLOCKED_TIME, pid, cost->blocked_us);
    if (upid < profiles->costs.count ||
        vec_resize(&profiles->costs, upid + 1, profiles->context->err))
        profiles->costs.at[upid] = (struct cost_totals){cost->samples, cost->unwinding_errors,
                                                        cost->unwinding_us, cost->blocked_us};
}

static void add_window(struct profiles *profiles, const struct packet *packet, uint32_t upid,
                       uint32_t dump, const Heap__ProcessDump *header)
{
    struct profile_window window = {
        .dump = dump,
        .upid = upid,
        .part = packet->part,
        .heap =
            header->heap.len ? context_text(profiles->context, proto_bytes(header->heap)) : NULL,
        .start = header->has_start_time ? header->start_time : header->end_time,
        .end = header->end_time,
        .dates_dump = dump != NONE && !packet->has_timestamp,
    };
    (void)vec_push(&profiles->windows, window, profiles->context->err);
}

static void read_header(struct profiles *profiles, const struct packet *packet, size_t position,
                        struct profile_writer *writer, const Heap__ProcessDump *header,
                        enum dump_kind kind)
{
    uint32_t upid = processes_get(profiles->processes, (int32_t)header->pid);
    note_flags(profiles, header);
    if (header->cost)
        note_cost(profiles, upid, (uint32_t)header->pid, header->cost);

    uint32_t id = dumps_find(profiles->dumps, packet, position, kind);
    uint32_t tracker = id == NONE ? NONE : find_tracker(profiles, id);
    if (tracker == NONE) {
        add_window(profiles, packet, upid, NONE, header);
        writer->samples.count = writer->sections.count ? vec_last(&writer->sections).end : 0;
        return;
    }
    struct dump_row *dump = &profiles->dumps->list.at[id];
    if (dump->number == 0) {
        dump->number = ++profiles->trackers.at[tracker].dump_count;
        dump->sampling_interval = header->interval;
        dump->from_startup = header->from_startup;
        add_window(profiles, packet, upid, id, header);
    }
    dump->kind = kind == DUMP_PEAK ? kind : dump->kind;
    struct profile_section section = {id, tracker, writer->samples.count};
    (void)vec_push(&writer->sections, section, profiles->context->err);
}

static void read_dump(struct profiles *profiles, const struct packet *packet, size_t position,
                      struct profile_writer *writer, struct bytes message)
{
    bool is_peak;
    Heap__ProcessDump *header =
        samples_read(message, &writer->samples, &is_peak, profiles->context->err);
    if (header) {
        bool never_frees = bytes_is(proto_bytes(header->heap), "com.android.art");
        enum dump_kind kind = never_frees ? DUMP_ALLOCATIONS : DUMP_STACKS;
        read_header(profiles, packet, position, writer, header, is_peak ? DUMP_PEAK : kind);
    } else {
        dumps_damage(profiles->dumps, audit_current_dump(profiles->dumps->audit, position),
                     DUMP_MALFORMED);
    }
    proto_free(header);
}

static void enter_samples(struct profiles *profiles, struct profile_writer *writer,
                          struct dictionary *interned, size_t index)
{
    const struct profile_section *section = &writer->sections.at[index];
    struct heap_tracker *tracker = &profiles->trackers.at[section->tracker];
    uint32_t upid = profiles->dumps->list.at[section->dump].upid;
    bool stacks_missing = false;
    for (size_t i = index ? section[-1].end : 0; i < section->end; i++) {
        const struct sample *sample = &writer->samples.at[i];
        struct dictionary *dictionary = &writer->inline_dictionary;
        if (!dictionary_has_callstack(dictionary, sample->callstack_id))
            dictionary = interned;
        uint32_t callsite =
            dictionary_resolve(profiles->stacks, dictionary, upid, sample->callstack_id);
        if (error_is_set(profiles->context->err))
            return;
        if (callsite == NONE)
            stacks_missing = true;
        else if (!heap_tracker_add(tracker, sample, callsite))
            stats_add(&profiles->context->stats, STAT_PROFILE_MALFORMED, upid, 1);
    }
    if (stacks_missing)
        dumps_damage(profiles->dumps, section->dump, DUMP_STACKS_MISSING);
}

static void end_dump(struct profiles *profiles, struct heap_tracker *tracker)
{
    const struct audit_dump *audited = &profiles->dumps->audit->dumps.at[tracker->dump_id];
    if (audited->follows_loss && audited->whole)
        heap_tracker_free_unlisted(tracker);
    heap_tracker_end(tracker, &profiles->dumps->list.at[tracker->dump_id]);
}

/* A dump's sections follow one another, but Android 10 may put other processes between them. */
static void enter_dumps(struct profiles *profiles, struct profile_writer *writer,
                        struct dictionary *interned)
{
    struct heap_tracker *trackers = profiles->trackers.at;
    struct dump_row *dumps = profiles->dumps->list.at;
    for (size_t i = 0; i < writer->sections.count; i++) {
        const struct profile_section *section = &writer->sections.at[i];
        struct heap_tracker *tracker = &trackers[section->tracker];
        if (tracker->is_open && tracker->dump_id != section->dump)
            end_dump(profiles, tracker);
        const struct dump_row *dump = &dumps[section->dump];
        if (!tracker->is_open && dump->number > tracker->dump_number) {
            if (tracker->dump_number && tracker->source != interned->serial)
                context_add_gap(profiles->context, dumps[tracker->dump_id].ts, dump->ts, "restart");
            heap_tracker_begin(tracker, section->dump, dump, interned->serial);
        }
        if (tracker->is_open)
            enter_samples(profiles, writer, interned, i);
        else /* a later dump of this heap, from another writer, has overtaken it */
            dumps_damage(profiles->dumps, section->dump, DUMP_MALFORMED);
    }
    for (size_t i = 0; i < writer->sections.count; i++) {
        struct heap_tracker *tracker = &trackers[writer->sections.at[i].tracker];
        if (tracker->is_open)
            end_dump(profiles, tracker);
    }
    dictionary_resolve_frames(profiles->stacks, &writer->inline_dictionary);
    dictionary_clear(&writer->inline_dictionary);
    writer->samples.count = writer->sections.count = 0;
}

void profiles_read(struct profiles *profiles, const struct packet *packet)
{
    static const enum definition_kind inline_kinds[] = {
        [PROFILE_STRING] = DEFINE_NAME,
        [PROFILE_FRAME] = DEFINE_FRAME,
        [PROFILE_CALLSTACK] = DEFINE_CALLSTACK,
        [PROFILE_MAPPING] = DEFINE_MAPPING,
    };
    struct profile_writer *writer = find_writer(profiles, packet);
    struct dictionary *interned = interned_find(profiles->interned, packet);
    if (!writer || !interned)
        return;

    bool continued = false;
    size_t position = 0;
    struct wire_field field;
    for (struct wire in = wire_open(packet->payload);
         !error_is_set(profiles->context->err) && wire_next(&in, &field);) {
        if (field.number < COUNT_OF(inline_kinds)) {
            dictionary_define(&writer->inline_dictionary, inline_kinds[field.number], field.bytes,
                              profiles->context->err);
        } else if (field.number == PROFILE_DUMP) {
            read_dump(profiles, packet, position++, writer, field.bytes);
        } else if (field.number == PROFILE_CONTINUED) {
            continued = field.value;
        } else if (field.number == PROFILE_INDEX) {
            stats_add(&profiles->context->stats, STAT_PROFILE_MISSING_PACKET, STAT_NO_INDEX,
                      field.value != writer->next_index && field.value != 0);
            writer->next_index = field.value + 1;
        }
    }
    if (!continued && !error_is_set(profiles->context->err))
        enter_dumps(profiles, writer, interned);
}

static void write_windows(struct profiles *profiles)
{
    struct rows rows = context_rows(profiles->context, "_profile_window", "#nntnn");
    for (size_t i = 0; i < profiles->windows.count; i++) {
        const struct profile_window *window = &profiles->windows.at[i];
        struct dump_row *dump =
            window->dump == NONE ? NULL : &profiles->dumps->list.at[window->dump];
        enum { CLOCK = CLOCK_ID_MONOTONIC_COARSE };
        int64_t start, end;
        bool placed = clocks_convert(profiles->clocks, window->part, CLOCK, window->end, &end) &&
                      clocks_convert(profiles->clocks, window->part, CLOCK, window->start, &start);
        if (dump && window->dates_dump)
            dump->ts = MAX_OF(end, 0);
        if (!placed) {
            stats_add(&profiles->context->stats, STAT_CLOCK_SYNC_FAILURE, STAT_NO_INDEX, 1);
            continue;
        }
        ROWS_ADD(&rows, cell_index(0, window->dump), window->upid, cell_text(window->heap), start,
                 end);
        if (dump && dump->allocated_bytes)
            time_range_add(&profiles->context->bounds, end);
    }
    rows_close(&rows);
}

static void write_costs(struct profiles *profiles)
{
    struct rows rows = context_rows(profiles->context, "profiler_cost", "nnnnn");
    for (uint32_t upid = 0; upid < profiles->costs.count; upid++) {
        const struct cost_totals *cost = &profiles->costs.at[upid];
        if (cost->samples)
            ROWS_ADD(&rows, upid, cost->samples, cost->unwinding_errors, cost->unwinding_us * 1000,
                     cost->blocked_us * 1000);
    }
    rows_close(&rows);
}

void profiles_finish(struct profiles *profiles)
{
    for (size_t i = 0; i < profiles->writers.count; i++) {
        struct profile_writer *writer = &profiles->writers.at[i];
        stats_add(&profiles->context->stats, STAT_PROFILE_UNFINISHED, STAT_NO_INDEX,
                  writer->sections.count > 0);
        vec_free(&writer->samples);
        vec_free(&writer->sections);
        dictionary_clear(&writer->inline_dictionary);
    }
    for (size_t i = 0; i < profiles->trackers.count; i++)
        heap_tracker_finish(&profiles->trackers.at[i]);
    rows_close(&profiles->tables.allocations);
    rows_close(&profiles->tables.changes);
    rows_close(&profiles->tables.spans);
    write_windows(profiles);
    write_costs(profiles);

    vec_free(&profiles->writers);
    vec_free(&profiles->trackers);
    vec_free(&profiles->windows);
    vec_free(&profiles->costs);
    map_destroy(&profiles->by_writer);
    intern_destroy(&profiles->tracker_keys);
}
