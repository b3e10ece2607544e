/* adbd's "sync:" service. A message starts with four letters and a binary 32-bit number. */
#include "adb/sync.h"

enum { HEADER_SIZE = 8, PATH_LIMIT = 1024, DATA_LIMIT = 64 * 1024 };

static struct stream *sync_request(struct device *device, const char id[4], const char *path,
                                   struct wait wait, struct error *err)
{
    size_t size = strlen(path);
    if (size > PATH_LIMIT) {
        error_set(err, ERROR_USAGE, "the path is too long for adb");
        return NULL;
    }
    uint8_t request[HEADER_SIZE + PATH_LIMIT + 1];
    memcpy(request, id, 4);
    le32_store(request + 4, (uint32_t)size);
    memcpy(request + HEADER_SIZE, path, size + 1);
    struct stream *stream = device_open_service(device, "sync:", wait, err);
    if (stream && stream_write(stream, bytes_of(request, HEADER_SIZE + size), wait, err))
        return stream;
    stream_close(stream);
    return NULL;
}

static bool sync_finish(struct stream *stream, bool ok, const char *path, struct error *err)
{
    struct error ignored = {0}; /* QUIT only spares adbd a complaint in its log */
    if (ok)
        stream_write(stream, bytes_of("QUIT\0\0\0", HEADER_SIZE), wait_for(SECOND, NULL), &ignored);
    stream_close(stream);
    if (ok || err->kind == ERROR_CANCELLED)
        return ok;
    error_prefix(err, "cannot fetch %.200s from the device", path);
    return error_advise(err, "Check the cable, and that the file is there, then try again.");
}

static bool is_message(const uint8_t *message, const char id[4], struct error *err)
{
    return memcmp(message, id, 4) == 0 ||
           error_set(err, ERROR_DEVICE, "its answer is not adb's protocol");
}

static uint64_t le64_load(const uint8_t *from)
{
    return le32_load(from) | (uint64_t)le32_load(from + 4) << 32;
}

static bool status_receive(struct stream *stream, struct wait wait, struct sync_status *status,
                           struct error *err)
{
    uint8_t answer[16];
    if (!stream_read_all(stream, answer, sizeof answer, wait, err) ||
        !is_message(answer, "STAT", err))
        return false;
    uint32_t mode = le32_load(answer + 4);
    *status = (struct sync_status){mode != 0, mode, le32_load(answer + 8), le32_load(answer + 12)};
    return true;
}

static bool wide_status_receive(struct stream *stream, struct wait wait, struct sync_status *status,
                                struct error *err)
{
    enum { ERRNO_AT = 4, MODE_AT = 24, SIZE_AT = 40, MODIFIED_AT = 56, ANSWER_SIZE = 72 };
    uint8_t answer[ANSWER_SIZE];
    if (!stream_read_all(stream, answer, sizeof answer, wait, err) ||
        !is_message(answer, "STA2", err))
        return false;
    if (le32_load(answer + ERRNO_AT) == 0)
        *status =
            (struct sync_status){true, le32_load(answer + MODE_AT), le64_load(answer + SIZE_AT),
                                 (int64_t)le64_load(answer + MODIFIED_AT)};
    return true;
}

bool sync_stat(struct device *device, const char *path, struct wait wait,
               struct sync_status *status, struct error *err)
{
    *status = (struct sync_status){0};
    bool wide = device_has_feature(device, "stat_v2");
    struct stream *stream = sync_request(device, wide ? "STA2" : "STAT", path, wait, err);
    bool ok = stream && (wide ? wide_status_receive : status_receive)(stream, wait, status, err);
    return sync_finish(stream, ok, path, err);
}

static bool file_receive(struct stream *stream, struct buf *out, const struct cancel *cancel,
                         struct error *err)
{
    for (;;) {
        uint8_t header[HEADER_SIZE], data[DATA_LIMIT];
        struct wait wait = wait_for(DEVICE_PATIENCE, cancel);
        if (!stream_read_all(stream, header, sizeof header, wait, err))
            return false;
        if (memcmp(header, "DONE", 4) == 0)
            return true;
        uint32_t size = le32_load(header + 4);
        bool refused = memcmp(header, "FAIL", 4) == 0;
        if (!refused && !is_message(header, "DATA", err))
            return false;
        if (size > sizeof data)
            return error_set(err, ERROR_DEVICE, "it sent a block that is too large");
        if (!stream_read_all(stream, data, size, wait, err))
            return false;
        if (refused)
            return error_set(err, ERROR_DEVICE, "%.*s", (int)size, data);
        buf_add(out, data, size);
        if (out->failed) {
            error_set(err, ERROR_OUTPUT, "its copy cannot be written");
            return error_advise(err, "Make room on the disk, then try again.");
        }
    }
}

bool sync_pull(struct device *device, const char *path, struct buf *out,
               const struct cancel *cancel, struct error *err)
{
    struct stream *stream =
        sync_request(device, "RECV", path, wait_for(DEVICE_PATIENCE, cancel), err);
    return sync_finish(stream, stream && file_receive(stream, out, cancel, err), path, err);
}
