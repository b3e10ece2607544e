#include "traced/service_state.h"

#include "pb.h"
#include "settings.h"
#include "traced/readout.h"

enum {
    STATE_PRODUCERS = 1,
    STATE_SOURCES,
    STATE_RECORDING_COUNT,
    STATE_STARTED_COUNT,
    STATE_VERSION,
    STATE_RECORDINGS,
    STATE_LISTS_RECORDINGS,
};
enum { PRODUCER_ID = 1, PRODUCER_NAME, PRODUCER_UID };
enum { SOURCE_DESCRIPTOR = 1, SOURCE_PRODUCER = 2, DESCRIPTOR_NAME = 1 };
enum { LISTED_ID = 1, LISTED_UID, LISTED_STATE, LISTED_NAME, LISTED_BUFFER_KB, LISTED_DURATION };
enum { CAN_QUERY = 1, CAN_OBSERVE, CAN_USE_OUTPUT_PATH };

static const char *const producers[] = {"traced", "perfetto.traced_probes"};

void service_state_add_producers(struct buf *out)
{
    for (size_t i = 0; i < COUNT_OF(producers); i++) {
        size_t producer = pb_begin(out, STATE_PRODUCERS);
        pb_add(out, PRODUCER_ID, (int64_t)i + 1);
        pb_add_text(out, PRODUCER_NAME, producers[i]);
        pb_add(out, PRODUCER_UID, 9999);
        pb_end(out, producer);
    }
    for (const struct source_type *const *type = source_types; *type; type++) {
        if (settings.android < (*type)->since_android)
            continue;
        size_t source = pb_begin(out, STATE_SOURCES);
        size_t descriptor = pb_begin(out, SOURCE_DESCRIPTOR);
        pb_add_text(out, DESCRIPTOR_NAME, (*type)->name);
        pb_end(out, descriptor);
        pb_add(out, SOURCE_PRODUCER, same((*type)->producer, producers[0]) ? 1 : 2);
        pb_end(out, source);
    }
}

static void add_recording(struct buf *out, const struct recording *recording)
{
    static const char *const states[] = {"CONFIGURED", "STARTED", "STOP_WAIT", "DISABLED"};
    size_t listed = pb_begin(out, STATE_RECORDINGS);
    pb_add(out, LISTED_ID, recording->id);
    pb_add(out, LISTED_UID, 2000);
    pb_add_text(out, LISTED_STATE, states[recording->state]);
    wire_add_bytes(out, LISTED_NAME, recording->config.name);
    for (size_t i = 0; i < recording->config.buffers.count; i++)
        pb_add(out, LISTED_BUFFER_KB, recording->buffers[i].size / KIB);
    pb_add(out, LISTED_DURATION, recording->config.duration / MILLISECOND);
    pb_end(out, listed);
}

void service_state_add_recordings(struct buf *out)
{
    int64_t started = 0;
    for (size_t i = 0; i < recordings.count; i++) {
        started += recordings.at[i]->state == RECORDING_STARTED;
        if (perfetto_version() >= 24)
            add_recording(out, recordings.at[i]);
    }
    pb_add(out, STATE_RECORDING_COUNT, (int64_t)recordings.count);
    pb_add(out, STATE_STARTED_COUNT, started);
    if (perfetto_version() >= 16)
        pb_add_text(out, STATE_VERSION, service_version().text);
    if (perfetto_version() >= 24)
        pb_add(out, STATE_LISTS_RECORDINGS, true);
}

void service_state_add_capabilities(struct buf *out)
{
    pb_add(out, CAN_QUERY, true);
    pb_add(out, CAN_OBSERVE, 1);
    pb_add(out, CAN_OBSERVE, 2);
    pb_add(out, CAN_USE_OUTPUT_PATH, true);
}
