/* Perfetto's `stats`: counts of what went wrong, under its names. They are for people who know that
 * table. Our own verdict is the audit's. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"
#include "ingest/store/rows.h"
#include "trace/packet.h"

enum stat_id {
    STAT_MALFORMED_MESSAGE,
    STAT_CLOCK_SYNC_FAILURE,
    STAT_PACKAGES_READ_ERRORS,
    STAT_PACKAGES_PARSE_ERRORS,
    STAT_UNKNOWN_PROCESS_COUNTERS,
    STAT_UNKNOWN_MEMINFO,
    STAT_UNKNOWN_VMSTAT,
    STAT_UNKNOWN_PSI,
    STAT_SMAPS_ERRORS,
    STAT_INVALID_STRING,
    STAT_INVALID_MAPPING,
    STAT_INVALID_FRAME,
    STAT_INVALID_CALLSTACK,
    STAT_EMPTY_CALLSTACK,
    STAT_PROFILE_MISSING_PACKET,
    STAT_PROFILE_UNFINISHED,
    STAT_GRAPH_UNFINISHED,
    STAT_CPU_SKIPPED,
    STAT_CPU_DROPPED,

    /* Indexed by pid. */
    STAT_PROFILE_OVERRAN,
    STAT_PROFILE_CLIENT_ERROR,
    STAT_PROFILE_CORRUPTED,
    STAT_PROFILE_GUARDRAIL,
    STAT_PROFILE_REJECTED,
    STAT_PROFILE_DISCONNECTED,
    STAT_PROFILE_INTERVAL_ADJUSTED,
    STAT_PROFILE_UNWIND_TIME,
    STAT_PROFILE_UNWIND_SAMPLES,
    STAT_PROFILE_BLOCKED_TIME,
    STAT_PROFILE_LAST_TIME,

    /* Indexed by CPU. */
    STAT_CPU_LOST,

    /* Indexed by upid. */
    STAT_PROFILE_MALFORMED,
    STAT_GRAPH_MISSING_PACKET,
    STAT_GRAPH_MALFORMED,
    STAT_GRAPH_INVALID_STRING,

    STAT_COUNT,
    STAT_FIRST_INDEXED = STAT_PROFILE_OVERRAN,
};

enum { STAT_NO_INDEX = 0 };

struct stat_value {
    enum stat_id id;
    uint32_t index;
    int64_t value;
};

struct stats {
    struct error *err;
    VEC(struct stat_value) values;
    struct map by_key;
    struct map losses;  /* writer to the losses flagged after its first packet */
    struct buf service; /* traced's latest statistics, undecoded */
    uint32_t service_part;
};

void stats_add(struct stats *stats, enum stat_id id, uint32_t index, int64_t amount);
void stats_set(struct stats *stats, enum stat_id id, uint32_t index, int64_t value);
/* For every packet, and for those with traced's statistics. */
void stats_note_packet(struct stats *stats, const struct packet *packet);
void stats_read(struct stats *stats, const struct packet *packet);
void stats_finish(struct stats *stats, struct store *store);
