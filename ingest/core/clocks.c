#include "ingest/core/clocks.h"

#include "base/units.h"
#include "protos/trace.pb-c.h"

/* Less drift than this between BOOTTIME and MONOTONIC is not reported as a suspend. */
#define SHORTEST_SUSPEND (100 * MILLISECOND)

uint32_t clocks_trace_clock(const struct clocks *clocks)
{
    return clocks->primary ? clocks->primary : CLOCK_ID_BOOT;
}

static bool has_both(const struct snapshot *snapshot, uint32_t a, uint32_t b)
{
    return (snapshot->present >> a & 1) && (snapshot->present >> b & 1);
}

void clocks_read_snapshot(struct clocks *clocks, const struct packet *packet)
{
    Trace__ClockSnapshot *message =
        context_unpack(clocks->context, &trace__clock_snapshot__descriptor, packet->payload);
    if (!message)
        return;
    if (message->primary_clock && message->primary_clock < CLOCK_IDS)
        clocks->primary = message->primary_clock;

    struct snapshot snapshot = {.part = packet->part};
    for (size_t i = 0; i < message->n_clocks; i++) {
        const Trace__Clock *clock = message->clocks[i];
        if (clock->id < CLOCK_IDS) {
            snapshot.present |= 1U << clock->id;
            snapshot.time[clock->id] = (int64_t)(clock->timestamp * MAX_OF(clock->unit_ns, 1));
        }
    }
    if (snapshot.present & (snapshot.present - 1))
        (void)vec_push(&clocks->snapshots, snapshot, clocks->context->err);
    proto_free(message);
}

/* Uses the last snapshot that is not later than the time, or else the first. A NONE part is any. */
static bool convert_directly(const struct clocks *clocks, uint32_t part, uint32_t from, uint32_t to,
                             int64_t *time)
{
    const struct snapshot *best = NULL;
    for (size_t i = clocks->snapshots.count; i-- > 0 && !(best && best->time[from] <= *time);) {
        const struct snapshot *snapshot = &clocks->snapshots.at[i];
        if ((part == NONE || snapshot->part == part) && has_both(snapshot, from, to))
            best = snapshot;
    }
    if (best)
        *time += best->time[to] - best->time[from];
    return best != NULL;
}

bool clocks_convert(const struct clocks *clocks, uint32_t part, uint32_t clock, int64_t time,
                    int64_t *ts)
{
    uint32_t to = clocks_trace_clock(clocks);
    *ts = time;
    if (clock >= CLOCK_IDS)
        return false;
    if (clock == to || convert_directly(clocks, part, clock, to, ts) ||
        convert_directly(clocks, NONE, clock, to, ts))
        return true;
    for (uint32_t between = 1; between < CLOCK_IDS; between++) {
        int64_t converted = time;
        if (convert_directly(clocks, NONE, clock, between, &converted) &&
            convert_directly(clocks, NONE, between, to, &converted)) {
            *ts = converted;
            return true;
        }
    }
    return false;
}

int64_t clocks_from_boot(struct clocks *clocks, const struct packet *packet, uint64_t time)
{
    int64_t ts;
    clocks_convert(clocks, packet->part, CLOCK_ID_BOOT, (int64_t)(time & INT64_MAX), &ts);
    return MAX_OF(ts, 0);
}

static uint32_t default_clock(struct clocks *clocks, const struct packet *packet)
{
    struct map *defaults = &clocks->defaults;
    uint64_t writer = packet_writer(packet);
    if (packet->defaults.size) {
        Trace__PacketDefaults *message =
            context_unpack(clocks->context, &trace__packet_defaults__descriptor, packet->defaults);
        map_set(defaults, writer, message ? MIN_OF(message->clock, NONE - 1) : 0,
                clocks->context->err);
        proto_free(message);
    } else if (packet->clears_state && map_get(defaults, writer) != NONE) {
        map_set(defaults, writer, 0, clocks->context->err);
    }
    uint32_t clock = map_get(defaults, writer);
    return clock == NONE ? 0 : clock;
}

int64_t clocks_place_packet(struct clocks *clocks, const struct packet *packet)
{
    /* A joined trace opens with its snapshots, before anything shows that it has begun. */
    if (packet->kind != PACKET_CLOCK_SNAPSHOT && packet->kind != PACKET_SERVICE_EVENT &&
        packet->kind != PACKET_OTHER)
        while (clocks->settled < clocks->snapshots.count)
            clocks->snapshots.at[clocks->settled++].part = packet->part;

    uint32_t fallback = default_clock(clocks, packet);
    uint32_t clock = packet->clock ? packet->clock : fallback;
    int64_t ts = (int64_t)packet->timestamp;
    if (!packet->has_timestamp ||
        (clock && !clocks_convert(clocks, packet->part, clock, ts, &ts)) || ts < 0)
        return clocks->latest;
    clocks->latest = MAX_OF(clocks->latest, ts);
    return ts;
}

/* traced notices a suspend within ten seconds of waking, so the gap is placed that much late at
 * most. Its length is exact. */
static void find_suspend(struct context *context, const struct snapshot *before,
                         const struct snapshot *after, int64_t after_ts)
{
    enum { BOOT = CLOCK_ID_BOOT, AWAKE = CLOCK_ID_MONOTONIC };
    if (!has_both(before, BOOT, AWAKE) || !has_both(after, BOOT, AWAKE) ||
        before->part != after->part)
        return;
    int64_t awake = after->time[AWAKE] - before->time[AWAKE];
    int64_t slept = after->time[BOOT] - before->time[BOOT] - awake;
    if (awake >= 0 && slept >= SHORTEST_SUSPEND)
        context_add_gap(context, after_ts - slept, after_ts, "suspend");
}

void clocks_finish(struct clocks *clocks)
{
    static const char *const names[CLOCK_IDS] = {
        NULL,         "REALTIME",         "REALTIME_COARSE",
        "MONOTONIC",  "MONOTONIC_COARSE", "MONOTONIC_RAW",
        "BOOTTIME",   [9] = "TSC",        "PERF",
        "TRACE_FILE",
    };
    struct rows rows = context_rows(clocks->context, "clock_snapshot", "#nntnnn");
    for (uint32_t id = 0; id < clocks->snapshots.count; id++) {
        const struct snapshot *snapshot = &clocks->snapshots.at[id];
        bool placed = snapshot->present >> clocks_trace_clock(clocks) & 1;
        int64_t ts = snapshot->time[clocks_trace_clock(clocks)];
        for (uint32_t clock = 0; clock < CLOCK_IDS; clock++)
            if (snapshot->present >> clock & 1)
                ROWS_ADD(&rows, cell_if(placed, ts), clock, cell_text(names[clock]),
                         snapshot->time[clock], id, 0);
        if (id > 0 && placed)
            find_suspend(clocks->context, snapshot - 1, snapshot, ts);
    }
    rows_close(&rows);
    vec_free(&clocks->snapshots);
    map_destroy(&clocks->defaults);
}
