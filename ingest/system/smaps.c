#include "ingest/system/smaps.h"

#include "base/text.h"
#include "protos/trace.pb-c.h"

/* The columns that only the packed form has. */
struct extra {
    int64_t count, rss_kb, anonymous_kb, pss_dirty_kb, swap_pss_kb;
};

void smaps_start(struct smaps *smaps)
{
    smaps->rows = context_rows(smaps->context, "profiler_smaps", "#nnttnnnnntnnttnnnnnnnnnn");
}

static void add_row(struct smaps *smaps, uint32_t upid, const Trace__SmapsEntry *entry,
                    struct extra extra)
{
    static const char deleted[] = " (deleted)";
    const char *path = context_text(smaps->context, proto_bytes(entry->path));
    bool is_deleted = text_ends_with(path, deleted);
    const char *trimmed = context_text(
        smaps->context, bytes_of(path, strlen(path) - (is_deleted ? strlen(deleted) : 0)));

    ROWS_ADD(&smaps->rows, upid, smaps->context->ts, cell_text(path), cell_text(trimmed),
             extra.count, is_deleted, entry->size_kb, entry->private_dirty_kb, entry->swap_kb,
             cell_text(CONTEXT_FIELD(smaps->context, entry, file_name)), entry->start_address,
             entry->module_timestamp, cell_text(CONTEXT_FIELD(smaps->context, entry, debug_id)),
             cell_text(CONTEXT_FIELD(smaps->context, entry, debug_path)), entry->protection,
             entry->private_clean_kb, entry->shared_dirty_kb, entry->shared_clean_kb,
             entry->locked_kb, entry->pss_kb, extra.rss_kb, extra.anonymous_kb, extra.pss_dirty_kb,
             extra.swap_pss_kb);
    time_range_add(&smaps->context->bounds, smaps->context->ts);
}

/* An array that is missing reads as zeros. One that is too short spoils the row. */
static int64_t packed_value(const int64_t *values, size_t count, size_t row, bool *whole)
{
    *whole &= count == 0 || row < count;
    return row < count ? values[row] : 0;
}

static bool add_packed_row(struct smaps *smaps, uint32_t upid, const Trace__PackedSmaps *packed,
                           size_t row)
{
    size_t name = packed->n_counts ? row : packed->name_ids[row];
    bool whole = name < packed->n_names;
#define COLUMN(field) .field = packed_value(packed->field, packed->n_##field, row, &whole)
    Trace__SmapsEntry entry = {
        COLUMN(size_kb),         COLUMN(swap_kb),          COLUMN(shared_clean_kb),
        COLUMN(shared_dirty_kb), COLUMN(private_clean_kb), COLUMN(private_dirty_kb),
        COLUMN(locked_kb),       COLUMN(pss_kb),
    };
    struct extra extra = {
        .count = packed->n_counts ? packed->counts[row] : 1,
        COLUMN(rss_kb),
        COLUMN(anonymous_kb),
        COLUMN(pss_dirty_kb),
        COLUMN(swap_pss_kb),
    };
#undef COLUMN
    if (whole) {
        entry.path = packed->names[name];
        add_row(smaps, upid, &entry, extra);
    }
    return whole;
}

static void add_packed(struct smaps *smaps, uint32_t upid, const Trace__PackedSmaps *packed)
{
    size_t count = packed->n_counts ? packed->n_counts : packed->n_name_ids;
    for (size_t row = 0; row < count; row++) {
        if (!add_packed_row(smaps, upid, packed, row)) {
            stats_add(&smaps->context->stats, STAT_SMAPS_ERRORS, STAT_NO_INDEX, 1);
            return;
        }
    }
}

void smaps_read(struct smaps *smaps, const struct packet *packet)
{
    Trace__Smaps *message =
        context_unpack(smaps->context, &trace__smaps__descriptor, packet->payload);
    if (!message)
        return;
    struct smaps_range range = {
        .first_id = smaps->rows.next_id,
        .writer = packet_writer(packet),
        .upid = processes_get(smaps->processes, message->pid),
        .ts = smaps->context->ts,
        .dumps_before = smaps->dumps->list.count,
    };
    if (message->packed)
        add_packed(smaps, range.upid, message->packed);
    for (size_t i = 0; !message->packed && i < message->n_entries; i++)
        add_row(smaps, range.upid, message->entries[i], (struct extra){.count = 1});
    range.end_id = smaps->rows.next_id;
    if (range.end_id > range.first_id)
        (void)vec_push(&smaps->ranges, range, smaps->context->err);
    proto_free(message);
}

/* The next graph from the same writer, or else the process's nearest. */
static uint32_t find_dump(const struct dumps *dumps, const struct smaps_range *range)
{
    for (size_t id = range->dumps_before; id < dumps->list.count; id++)
        if (dumps->list.at[id].kind == DUMP_GRAPH && dumps->list.at[id].writer == range->writer)
            return (uint32_t)id;

    uint32_t nearest = NONE;
    for (uint32_t id = 0; id < dumps->list.count; id++) {
        const struct dump_row *dump = &dumps->list.at[id];
        if (dump->kind == DUMP_GRAPH && dump->upid == range->upid &&
            (nearest == NONE ||
             llabs(dump->ts - range->ts) < llabs(dumps->list.at[nearest].ts - range->ts)))
            nearest = id;
    }
    return nearest;
}

void smaps_finish(struct smaps *smaps)
{
    struct rows rows = context_rows(smaps->context, "_smaps_range", "nnn");
    for (size_t i = 0; i < smaps->ranges.count; i++) {
        const struct smaps_range *range = &smaps->ranges.at[i];
        uint32_t dump = find_dump(smaps->dumps, range);
        ROWS_ADD(&rows, range->first_id, range->end_id, cell_index(0, dump));
    }
    rows_close(&rows);
    rows_close(&smaps->rows);
    vec_free(&smaps->ranges);
}
