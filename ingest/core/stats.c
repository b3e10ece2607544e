#include "ingest/core/stats.h"

#include "base/proto.h"
#include "base/wire.h"
#include "protos/trace.pb-c.h"

struct stat_type {
    const char *name, *severity;
    bool from_analysis; /* found by the reader, and not reported by the device */
};

static const struct stat_type types[STAT_COUNT] = {
    [STAT_MALFORMED_MESSAGE] = {"malformed_message", "error", true},
    [STAT_CLOCK_SYNC_FAILURE] = {"clock_sync_failure", "error", true},
    [STAT_PACKAGES_READ_ERRORS] = {"packages_list_has_read_errors", "error"},
    [STAT_PACKAGES_PARSE_ERRORS] = {"packages_list_has_parse_errors", "error"},
    [STAT_UNKNOWN_PROCESS_COUNTERS] = {"proc_stat_unknown_counters", "error", true},
    [STAT_UNKNOWN_MEMINFO] = {"meminfo_unknown_keys", "error", true},
    [STAT_UNKNOWN_VMSTAT] = {"vmstat_unknown_keys", "error", true},
    [STAT_UNKNOWN_PSI] = {"psi_unknown_resource", "error", true},
    [STAT_SMAPS_ERRORS] = {"smaps_parser_errors", "error"},
    [STAT_INVALID_STRING] = {"stackprofile_invalid_string_id", "error"},
    [STAT_INVALID_MAPPING] = {"stackprofile_invalid_mapping_id", "error"},
    [STAT_INVALID_FRAME] = {"stackprofile_invalid_frame_id", "error"},
    [STAT_INVALID_CALLSTACK] = {"stackprofile_invalid_callstack_id", "error"},
    [STAT_EMPTY_CALLSTACK] = {"stackprofile_empty_callstack", "error"},
    [STAT_PROFILE_MISSING_PACKET] = {"heapprofd_missing_packet", "error"},
    [STAT_PROFILE_UNFINISHED] = {"heapprofd_non_finalized_profile", "error"},
    [STAT_GRAPH_UNFINISHED] = {"heap_graph_non_finalized_graph", "data_loss"},
    [STAT_CPU_SKIPPED] = {"perf_samples_skipped", "error", true},
    [STAT_CPU_DROPPED] = {"perf_samples_skipped_dataloss", "data_loss"},
    [STAT_CPU_LOST] = {"perf_cpu_lost_records", "data_loss"},
    [STAT_PROFILE_OVERRAN] = {"heapprofd_buffer_overran", "data_loss"},
    [STAT_PROFILE_CLIENT_ERROR] = {"heapprofd_client_error", "error"},
    [STAT_PROFILE_CORRUPTED] = {"heapprofd_buffer_corrupted", "error"},
    [STAT_PROFILE_GUARDRAIL] = {"heapprofd_hit_guardrail", "error"},
    [STAT_PROFILE_REJECTED] = {"heapprofd_rejected_concurrent", "error"},
    [STAT_PROFILE_DISCONNECTED] = {"heapprofd_client_disconnected", "info"},
    [STAT_PROFILE_INTERVAL_ADJUSTED] = {"heapprofd_sampling_interval_adjusted", "info"},
    [STAT_PROFILE_UNWIND_TIME] = {"heapprofd_unwind_time_us", "info"},
    [STAT_PROFILE_UNWIND_SAMPLES] = {"heapprofd_unwind_samples", "info"},
    [STAT_PROFILE_BLOCKED_TIME] = {"heapprofd_client_spinlock_blocked", "info"},
    [STAT_PROFILE_LAST_TIME] = {"heapprofd_last_profile_timestamp", "info"},
    [STAT_PROFILE_MALFORMED] = {"heapprofd_malformed_packet", "error"},
    [STAT_GRAPH_MISSING_PACKET] = {"heap_graph_missing_packet", "error"},
    [STAT_GRAPH_MALFORMED] = {"heap_graph_malformed_packet", "error"},
    [STAT_GRAPH_INVALID_STRING] = {"heap_graph_invalid_string_id", "error"},
};

/* traced's own, by field number. */
static const struct stat_type service_types[] = {
    [2] = {"traced_producers_connected", "info"},     [3] = {"traced_producers_seen", "info"},
    [4] = {"traced_data_sources_registered", "info"}, [5] = {"traced_data_sources_seen", "info"},
    [6] = {"traced_tracing_sessions", "info"},        [7] = {"traced_total_buffers", "info"},
    [8] = {"traced_chunks_discarded", "info"},        [9] = {"traced_patches_discarded", "info"},
    [12] = {"traced_flushes_requested", "info"},      [13] = {"traced_flushes_succeeded", "info"},
    [14] = {"traced_flushes_failed", "data_loss"},
};

static const struct stat_type buffer_types[] = {
    [1] = {"traced_buf_bytes_written", "info"},
    [2] = {"traced_buf_chunks_written", "info"},
    [3] = {"traced_buf_chunks_overwritten", "info"},
    [4] = {"traced_buf_write_wrap_count", "info"},
    [5] = {"traced_buf_patches_succeeded", "info"},
    [6] = {"traced_buf_patches_failed", "data_loss"},
    [7] = {"traced_buf_readaheads_succeeded", "info"},
    [8] = {"traced_buf_readaheads_failed", "info"},
    [9] = {"traced_buf_abi_violations", "data_loss"},
    [10] = {"traced_buf_chunks_rewritten", "info"},
    [11] = {"traced_buf_chunks_committed_out_of_order", "info"},
    [12] = {"traced_buf_buffer_size", "info"},
    [13] = {"traced_buf_bytes_overwritten", "info"},
    [14] = {"traced_buf_bytes_read", "info"},
    [15] = {"traced_buf_padding_bytes_written", "info"},
    [16] = {"traced_buf_padding_bytes_cleared", "info"},
    [17] = {"traced_buf_chunks_read", "info"},
    [18] = {"traced_buf_chunks_discarded", "info"},
    [19] = {"traced_buf_trace_writer_packet_loss", "data_loss"},
    [20] = {"traced_buf_chunks_relocated", "info"},
};

static const struct stat_type flush_succeeded = {"traced_final_flush_succeeded", "info"};
static const struct stat_type flush_failed = {"traced_final_flush_failed", "data_loss"};
static const struct stat_type sequence_loss = {"traced_buf_sequence_packet_loss", "data_loss",
                                               true};

static void change(struct stats *stats, struct stat_value change, bool replace)
{
    uint32_t next = (uint32_t)stats->values.count;
    if (!vec_reserve(&stats->values, 1, stats->err))
        return;
    uint32_t at =
        map_get_or_add(&stats->by_key, map_pair(change.id, change.index), next, stats->err);
    if (at == next)
        stats->values.at[stats->values.count++] = change;
    else if (at != NONE)
        stats->values.at[at].value = change.value + (replace ? 0 : stats->values.at[at].value);
}

void stats_add(struct stats *stats, enum stat_id id, uint32_t index, int64_t amount)
{
    if (amount)
        change(stats, (struct stat_value){id, index, amount}, false);
}

void stats_set(struct stats *stats, enum stat_id id, uint32_t index, int64_t value)
{
    change(stats, (struct stat_value){id, index, value}, true);
}

void stats_note_packet(struct stats *stats, const struct packet *packet)
{
    struct map *losses = &stats->losses;
    uint32_t count = map_get(losses, packet_writer(packet));
    if (count == NONE || packet->follows_loss)
        map_set(losses, packet_writer(packet), count == NONE ? 0 : count + 1, stats->err);
}

void stats_read(struct stats *stats, const struct packet *packet)
{
    stats->service.size = 0;
    stats->service_part = packet->part;
    buf_add_bytes(&stats->service, packet->payload);
    buf_check(&stats->service, stats->err);
}

static void add_row(struct rows *rows, const struct stat_type *type, int64_t index, int64_t value)
{
    ROWS_ADD(rows, cell_text(type->name), rows->next_id, index, cell_text(type->severity),
             cell_text(type->from_analysis ? "analysis" : "trace"), value, cell_text(""), 0, 0);
}

/* A row for each field that the table names, present or not. */
static void add_fields(struct rows *rows, struct bytes message, const struct stat_type *table,
                       size_t count, int64_t index)
{
    uint64_t values[COUNT_OF(buffer_types)] = {0};
    struct wire_field field;
    for (struct wire in = wire_open(message); wire_next(&in, &field);)
        if (field.number < count)
            values[field.number] = field.value;
    for (size_t i = 0; i < count; i++)
        if (table[i].name)
            add_row(rows, &table[i], index, (int64_t)values[i]);
}

static int64_t count_losses(const struct stats *stats, const Trace__TraceStats *service,
                            uint32_t buffer)
{
    int64_t total = 0;
    for (size_t i = 0; i < service->n_writers; i++) {
        const Trace__WriterStats *writer = service->writers[i];
        uint32_t count =
            map_get(&stats->losses, map_pair(stats->service_part, (uint32_t)writer->sequence));
        total += writer->buffer == buffer && count != NONE ? count : 0;
    }
    return total;
}

static void add_service_rows(struct stats *stats, struct rows *rows)
{
    enum { FIELD_BUFFER = 1, MAX_BUFFERS = 128 };
    struct bytes message = buf_bytes(&stats->service);
    Trace__TraceStats *service = proto_unpack(&trace__trace_stats__descriptor, message, stats->err);
    stats_add(stats, STAT_MALFORMED_MESSAGE, STAT_NO_INDEX, !service);
    if (!service)
        return;
    add_fields(rows, message, service_types, COUNT_OF(service_types), CELL_NULL);
    add_row(rows, &flush_succeeded, CELL_NULL, service->final_flush_outcome == 1);
    add_row(rows, &flush_failed, CELL_NULL, service->final_flush_outcome == 2);

    struct wire_field field;
    uint32_t buffer = 0;
    for (struct wire in = wire_open(message); buffer < MAX_BUFFERS && wire_next(&in, &field);) {
        if (field.number == FIELD_BUFFER) {
            add_fields(rows, field.bytes, buffer_types, COUNT_OF(buffer_types), buffer);
            add_row(rows, &sequence_loss, buffer, count_losses(stats, service, buffer));
            buffer++;
        }
    }
    proto_free(service);
}

void stats_finish(struct stats *stats, struct store *store)
{
    struct rows rows = rows_open(store, "stats", "#tnnttntnn", stats->err);
    add_service_rows(stats, &rows);
    for (enum stat_id id = 0; id < STAT_FIRST_INDEXED; id++)
        change(stats, (struct stat_value){id, STAT_NO_INDEX, 0}, false);
    for (size_t i = 0; i < stats->values.count; i++) {
        const struct stat_value *stat = &stats->values.at[i];
        add_row(&rows, &types[stat->id], cell_if(stat->id >= STAT_FIRST_INDEXED, stat->index),
                stat->value);
    }
    rows_close(&rows);

    vec_free(&stats->values);
    map_destroy(&stats->by_key);
    map_destroy(&stats->losses);
    buf_destroy(&stats->service);
}
