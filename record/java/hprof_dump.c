#include "record/java/hprof_dump.h"

#include "adb/bridge_lock.h"
#include "adb/sync.h"
#include "base/text.h"
#include "base/thread.h"
#include "record/android/android.h"
#include "record/android/targets.h"
#include "record/traced/session.h"
#include "tracecfg/options.h"

#include <stdio.h>
#include <unistd.h>

#define WATCH_PERIOD SECOND
#define CLEANUP_PATIENCE (5 * SECOND)

enum { FILE_HEADER_SIZE = 31, RECORD_HEADER_SIZE = 9, LENGTH_AT = 5, TAG_HEAP_DUMP_END = 0x2c };

static bool check_release(struct device *device, const struct hprof_request *request,
                          struct error *err)
{
    struct android android;
    bool ok = android_describe(&android, device, request->cancel, err);
    if (ok && android.api_level < (request->has_bitmaps ? ANDROID_15 : ANDROID_10)) {
        bool is_old = android.api_level < ANDROID_10;
        error_set(err, ERROR_DEVICE, "%s needs Android %d, and the device runs %s",
                  is_old ? "'heaplapse dump'" : "--bitmaps", is_old ? 10 : 15,
                  android_release_label(android.api_level).text);
        ok = error_advise(err, is_old ? "Use a newer device or emulator." : "Leave it out.");
    }
    android_destroy(&android);
    return ok;
}

static void refuse_absent(const struct hprof_request *request, const struct process_list *list,
                          struct error *err)
{
    struct buf near = {0};
    if (request->name) {
        add_near_matches(&near, list, request->name);
        error_set(err, ERROR_DEVICE, "no process is named %s", request->name);
    } else {
        error_set(err, ERROR_DEVICE, "no process has pid %lld", (long long)request->pid);
    }
    error_advise(err, "%s%s%sStart the app first; 'heaplapse ps' lists what runs.",
                 near.size ? "Did you mean " : "", buf_text(&near), near.size ? "?\n" : "");
    buf_destroy(&near);
}

static bool find_process(struct device *device, const struct hprof_request *request,
                         struct hprof_result *result, struct error *err)
{
    struct process_list list = {0};
    bool ok = process_list_ask(&list, device, request->cancel, err);
    for (size_t i = 0; ok && i < list.processes.count; i++) {
        const struct process *process = &list.processes.at[i];
        if (!process_is_listed(&list, process) ||
            (request->name ? strcmp(process->name, request->name) != 0
                           : process->pid != request->pid))
            continue;
        if (result->pid) {
            error_set(err, ERROR_USAGE, "%s runs as pid %d and as pid %d, for two users",
                      process->name, result->pid, process->pid);
            ok = error_advise(err, "Choose one with --pid.");
        }
        result->pid = process->pid;
        snprintf(result->name, sizeof result->name, "%s", process->name);
    }
    if (ok && !result->pid)
        refuse_absent(request, &list, err);
    process_list_destroy(&list);
    return !error_is_set(err);
}

/* Writing */

struct am_call {
    struct thread thread;
    struct device *device;
    char command[160];
    int64_t timeout;
    struct shell_result reply;
    struct error failure;
    atomic_bool has_ended;
};

static void run_am(struct thread *thread)
{
    struct am_call *call = CONTAINER_OF(thread, struct am_call, thread);
    android_call(call->device, call->command, (struct bytes){0},
                 wait_for(call->timeout, &thread->stop), &call->reply, &call->failure);
    call->has_ended = true;
}

static bool has_exited(struct device *device, const struct hprof_result *result,
                       const struct cancel *cancel)
{
    struct process_list list = {0};
    bool has_list = process_list_ask(&list, device, cancel, &(struct error){0});
    const struct process *process = process_list_find(&list, result->pid);
    bool is_gone = has_list && (!process || strcmp(process->name, result->name) != 0);
    process_list_destroy(&list);
    return is_gone;
}

/* A refusal is a Java exception, whose message is on the line of its class. */
static bool check_reply(const struct shell_result *reply, const char *name, struct error *err)
{
    struct bytes errors = buf_bytes(&reply->errors);
    if (text_contains(errors, "not debuggable")) {
        error_set(err, ERROR_DEVICE, "%s is not debuggable, which an HPROF dump needs", name);
        return error_advise(err,
                            "Install a debug build. For an app that is only profileable, use "
                            "'heaplapse record %s': its Java dumps lack only the values of fields.",
                            name);
    }
    if (!text_skip_past(&errors, "Exception: ") && !text_skip_past(&errors, "Error: ") &&
        reply->status == 0)
        return true;
    errors = text_trim(errors);
    struct bytes words = errors.size ? bytes_cut(&errors, '\n') : bytes_of_text("am failed");
    error_set(err, ERROR_DEVICE, "Android did not dump %s: %.*s", name,
              (int)MIN_OF(words.size, 256), (const char *)words.data);
    return error_advise(err, "Only a running app has a Java heap; 'heaplapse ps' lists them.");
}

/* -g collects garbage first. Behind the bridge nothing else may be asked until am has ended. */
static bool write_on_device(struct device *device, const struct hprof_request *request,
                            const struct hprof_result *result, const char *path, struct error *err)
{
    struct am_call call = {.device = device, .timeout = request->timeout};
    snprintf(call.command, sizeof call.command, "am dumpheap -g %s%d %s",
             request->has_bitmaps ? "-b png " : "", result->pid, path);
    if (!thread_start(&call.thread, run_am, err))
        return false;
    bool is_gone = false;
    int64_t next_look = bridge_is_used(device) ? INT64_MAX : clock_now() + WATCH_PERIOD;
    while (!call.has_ended && !is_gone &&
           wait_out(wait_for(10 * MILLISECOND, request->cancel), err)) {
        if (clock_now() >= next_look) {
            is_gone = has_exited(device, result, request->cancel);
            next_look = clock_now() + WATCH_PERIOD;
        }
    }
    thread_stop(&call.thread);

    bool is_late = call.failure.kind == ERROR_TIMEOUT;
    if (!error_is_set(&call.failure)) {
        check_reply(&call.reply, result->name, err);
    } else if (is_gone || (is_late && has_exited(device, result, request->cancel))) {
        error_set(err, ERROR_DEVICE, "%s exited before it had written its heap", result->name);
        error_advise(err, "'adb shell dumpsys activity exit-info' tells why. 'heaplapse record' "
                          "takes dumps without stopping the app for long.");
    } else if (is_late) {
        error_set(err, ERROR_DEVICE, "%s has not written its heap in %s", result->name,
                  duration_label(request->timeout).text);
        error_advise(err, "Resume it if a debugger has paused it, or give a longer --timeout.");
    } else {
        error_copy(err, &call.failure);
    }
    shell_result_destroy(&call.reply);
    return !error_is_set(err);
}

/* Fetching */

/* Follows the file from record to record as it passes through. */
struct hprof_copy {
    struct buf piece, *out;
    int64_t size, next_record;
    uint8_t header[RECORD_HEADER_SIZE]; /* the last one, or as much of the next as has come */
};

static void pass_on(struct buf *piece)
{
    struct hprof_copy *copy = CONTAINER_OF(piece, struct hprof_copy, piece);
    int64_t start = copy->size;
    copy->size += (int64_t)piece->size;
    for (int64_t at = MAX_OF(start, copy->next_record); at < copy->size;) {
        copy->header[at - copy->next_record] = (uint8_t)piece->data[at - start];
        if (++at < copy->next_record + RECORD_HEADER_SIZE)
            continue;
        const uint8_t *length = copy->header + LENGTH_AT;
        at += (int64_t)length[0] << 24 | length[1] << 16 | length[2] << 8 | length[3];
        copy->next_record = at;
    }
    buf_add_bytes(copy->out, buf_bytes(piece));
    piece->size = 0;
    piece->failed |= copy->out->failed;
}

static bool fetch(struct device *device, const char *path, const struct cancel *cancel,
                  struct buf *out, struct hprof_result *result, struct error *err)
{
    struct hprof_copy copy = {{.spill = pass_on}, out, .next_record = FILE_HEADER_SIZE};
    bridge_lock(device);
    bool ok = sync_pull(device, path, &copy.piece, cancel, err);
    bridge_unlock_after_close(device);
    pass_on(&copy.piece);
    buf_destroy(&copy.piece);
    result->size = copy.size;
    if (!ok || (copy.size == copy.next_record && copy.header[0] == TAG_HEAP_DUMP_END))
        return ok;
    error_set(err, ERROR_DEVICE, "the dump of %s is incomplete: it ends after %s", result->name,
              size_label(copy.size).text);
    return error_advise(err, "The device's storage may be full: see 'adb shell df -h /data'.");
}

/* Ctrl-C does not stop this. Even a refusal leaves an empty file. */
static void remove_copy(struct device *device, const char *path, struct error *leftover)
{
    struct buf output = {0};
    struct error failure = {0};
    if (!android_run_on(device, "rm -f", path, NULL, &output, &failure) &&
        !(error_is_link_loss(&failure) &&
          device_reopen(device, wait_for(CLEANUP_PATIENCE, NULL), &(struct error){0}) &&
          android_run_on(device, "rm -f", path, NULL, &output, &(struct error){0}))) {
        error_set(leftover, ERROR_DEVICE, "a copy of the heap may be left on the device");
        error_advise(leftover, "Remove it with 'adb shell rm -f %s'.", path);
    }
    buf_destroy(&output);
}

bool hprof_dump_take(struct device *device, const struct hprof_request *request, struct buf *out,
                     struct hprof_result *result, struct error *err)
{
    *result = (struct hprof_result){0};
    if (!check_release(device, request, err) || !find_process(device, request, result, err))
        return false;
    char path[80];
    snprintf(path, sizeof path, "/data/local/tmp/heaplapse-dump-%d-%ld.hprof", result->pid,
             (long)getpid());
    bool ok = write_on_device(device, request, result, path, err) &&
              fetch(device, path, request->cancel, out, result, err);
    remove_copy(device, path, &result->leftover);
    return ok;
}
