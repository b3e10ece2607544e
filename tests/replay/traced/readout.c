#include "traced/readout.h"

#include "pb.h"
#include "phone/clock.h"
#include "phone/storage.h"
#include "settings.h"
#include "traced/fields.h"

#include <stdio.h>

enum { BATCH_SIZE = 32 * 1024, SERVICE_SEQUENCE = 1, SERVICE_UID = 9999 };
enum { SNAPSHOT_CLOCKS = 1, SNAPSHOT_PRIMARY = 2 };
enum { REALTIME = 1, REALTIME_COARSE, MONOTONIC, MONOTONIC_COARSE, MONOTONIC_RAW, BOOTTIME };
enum { INFO_UTSNAME = 1, INFO_FINGERPRINT = 2, INFO_VERSION = 4, INFO_SDK = 5, INFO_ZONE = 7 };
enum { UTS_SYSTEM = 1, UTS_VERSION, UTS_RELEASE, UTS_MACHINE };
enum { TRIGGER_NAME = 1 };
enum {
    STATS_BUFFERS = 1,
    STATS_RECORDINGS = 6,
    STATS_TOTAL_BUFFERS = 7,
    STATS_FLUSHES = 12,
    STATS_FLUSHES_SUCCEEDED = 13,
    STATS_FLUSHES_FAILED = 14,
};

/* An open packet of traced's own, and its one payload. */
struct notice {
    struct buf *out;
    size_t record, payload;
};

static struct notice notice_begin(struct recording *recording, uint32_t field, int64_t time)
{
    struct notice notice = {&recording->notices, pb_begin(&recording->notices, TRACE_PACKET)};
    if (time)
        pb_add(notice.out, PACKET_TIMESTAMP, time);
    pb_add(notice.out, PACKET_UID, SERVICE_UID);
    pb_add(notice.out, PACKET_SEQUENCE, SERVICE_SEQUENCE);
    notice.payload = pb_begin(notice.out, field);
    return notice;
}

static void notice_end(struct notice notice)
{
    pb_end(notice.out, notice.payload);
    pb_end(notice.out, notice.record);
}

struct label service_version(void)
{
    struct label label;
    snprintf(label.text, sizeof label.text, "Perfetto v%d.0 (N/A)", perfetto_version());
    return label;
}

void notice_event(struct recording *recording, enum service_event event)
{
    int since = event == SERVICE_FLUSH_STARTED ? 48 : event == SERVICE_ALL_STARTED ? 4 : 6;
    if (perfetto_version() < since)
        return;
    struct notice notice = notice_begin(recording, PACKET_SERVICE_EVENT, boot_time());
    pb_add(notice.out, event, true);
    notice_end(notice);
}

void notice_clocks(struct recording *recording)
{
    struct notice notice = notice_begin(recording, PACKET_CLOCK_SNAPSHOT, 0);
    pb_add(notice.out, SNAPSHOT_PRIMARY, BOOTTIME);
    pb_add_pair(notice.out, SNAPSHOT_CLOCKS, BOOTTIME, boot_time());
    for (int clock = REALTIME; clock < BOOTTIME; clock++)
        pb_add_pair(notice.out, SNAPSHOT_CLOCKS, clock,
                    clock < MONOTONIC ? wall_time(boot_time()) : awake_time());
    notice_end(notice);
}

void notice_trigger(struct recording *recording, const char *name)
{
    struct notice notice = notice_begin(recording, PACKET_TRIGGER, boot_time());
    pb_add_text(notice.out, TRIGGER_NAME, name);
    notice_end(notice);
}

static void notice_system(struct recording *recording)
{
    struct notice notice = notice_begin(recording, PACKET_SYSTEM_INFO, 0);
    size_t utsname = pb_begin(notice.out, INFO_UTSNAME);
    pb_add_text(notice.out, UTS_SYSTEM, "Linux");
    pb_add_text(notice.out, UTS_VERSION, "#1 SMP PREEMPT");
    pb_add_text(notice.out, UTS_RELEASE, "6.1.0-replay");
    pb_add_text(notice.out, UTS_MACHINE, same(settings.abi, "x86_64") ? "x86_64" : "aarch64");
    pb_end(notice.out, utsname);
    if (settings.android >= 11)
        pb_add_text(notice.out, INFO_FINGERPRINT, property_get("ro.build.fingerprint"));
    if (settings.android >= 12)
        pb_add_text(notice.out, INFO_VERSION, service_version().text);
    if (settings.android >= 13)
        pb_add(notice.out, INFO_SDK, android_api_level());
    if (settings.android >= 15)
        pb_add(notice.out, INFO_ZONE, ZONE_OFFSET / MINUTE);
    notice_end(notice);
}

void notice_start(struct recording *recording)
{
    notice_clocks(recording);
    struct notice notice = notice_begin(recording, PACKET_CONFIG, 0);
    buf_add_bytes(notice.out, buf_bytes(&recording->config_bytes));
    notice_end(notice);
    if (perfetto_version() >= 32) {
        notice = notice_begin(recording, PACKET_UUID, 0);
        for (uint32_t half = 1; half <= 2; half++)
            pb_add(notice.out, half, (int64_t)random_below(INT64_MAX));
        notice_end(notice);
    }
    notice_system(recording);
    notice_event(recording, SERVICE_STARTED);
}

void readout_add_stats(const struct recording *recording, struct buf *out)
{
    for (size_t i = 0; i < recording->config.buffers.count; i++) {
        size_t buffer = pb_begin(out, STATS_BUFFERS);
        buffer_add_stats(&recording->buffers[i], out);
        pb_end(out, buffer);
    }
    pb_add(out, STATS_RECORDINGS, (int64_t)recordings.count);
    pb_add(out, STATS_TOTAL_BUFFERS, (int64_t)recording->config.buffers.count);
    if (perfetto_version() >= 25) {
        pb_add(out, STATS_FLUSHES, recording->flushes);
        pb_add(out, STATS_FLUSHES_SUCCEEDED, recording->flushes - recording->failed_flushes);
        pb_add(out, STATS_FLUSHES_FAILED, recording->failed_flushes);
    }
}

static void notice_end_of_read(struct recording *recording)
{
    notice_event(recording, SERVICE_READ);
    if (recording->stats_due) {
        struct notice notice = notice_begin(recording, PACKET_STATS, 0);
        readout_add_stats(recording, notice.out);
        notice_end(notice);
        recording->stats_due = false;
    }
}

/* Before v35 only the perfetto command compresses, and only what passes through it. */
static enum codec codec_of(const struct recording *recording)
{
    bool through_tool = recording->owner == OWNER_TOOL && !recording->config.write_period;
    return perfetto_version() >= 35 || through_tool ? recording->config.codec : CODEC_NONE;
}

bool readout_next(struct recording *recording, struct buf *records)
{
    if (recording->config.trigger_mode != TRIGGER_NONE && !recording->triggered)
        return false;
    struct buf *batch = &recording->notices;
    bool more = false;
    for (size_t i = 0; !more && i < recording->config.buffers.count; i++)
        while (!more && buffer_read(&recording->buffers[i], batch))
            more = batch->size >= BATCH_SIZE;
    if (!more)
        notice_end_of_read(recording);
    codec_compress(codec_of(recording), buf_bytes(batch), records);
    batch->size = 0;
    return more;
}

bool readout_to_file(struct recording *recording)
{
    struct buf batch = {0};
    struct buf *file = store_find(&files, recording->path); /* NULL once it has been deleted */
    int64_t limit = recording->config.max_file_size;
    bool fits = true;
    for (bool more = true; more; batch.size = 0) {
        more = readout_next(recording, &batch);
        fits &= (int64_t)batch.size <= storage_free_space() &&
                (!limit || !file || (int64_t)(file->size + batch.size) <= limit);
        if (file && fits)
            buf_add_bytes(file, buf_bytes(&batch));
    }
    buf_destroy(&batch);
    if (!fits)
        recording->path[0] = '\0'; /* traced closes the file */
    return fits;
}
