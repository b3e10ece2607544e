/* A recording that goes to a file on the device, and is pulled at its end. Marks, exits and Java
 * dumps from the meantime wait in a file of their own, and follow it in the trace. */
#include "base/file.h"
#include "base/proto.h"
#include "protos/note.pb-c.h"
#include "record/android/remote.h"
#include "record/recorder.h"

#include <stdio.h>
#include <unistd.h>

#define ARMING_TIME (3 * SECOND)
#define REFRESH_PERIOD SECOND

/* traced stops at its limit with no final dumps. While we watch, we stop in order before that. */
static int64_t size_limit(const struct recorder *recorder)
{
    int64_t limit = MIN_OF(recorder->options->max_size.value, INT64_MAX / 2);
    for (size_t i = 0;
         limit && !recorder->options->detaches && i < recorder->summary->buffers.count; i++)
        limit += recorder->summary->buffers.at[i].size;
    return limit;
}

/* traced empties the buffers into the file, and Perfetto's tools count a buffer that discards as an
 * error there. The targets may point into the config, so this changes a copy. */
static bool adapt_config(struct recorder *recorder)
{
    const struct preflight *preflight = &recorder->preflight;
    const struct tracecfg_options *options = &recorder->options->config;
    struct buf bytes = {0};
    if (options->config_path || options->buffer_policy == TRACECFG_DISCARD) {
        buf_add_bytes(&bytes, buf_bytes(&preflight->config.bytes));
    } else {
        Cfg__TraceConfig *message = preflight->config.message;
        for (size_t i = 0; i < message->n_buffers; i++)
            message->buffers[i]->fill_policy = CFG__BUFFER__POLICY__RING_BUFFER;
        proto_pack(&bytes, &message->base);
    }
    bool ok =
        buf_check(&bytes, recorder->err) &&
        tracecfg_read(&recorder->adapted, buf_bytes(&bytes), &preflight->traits, recorder->err) &&
        tracecfg_write_into_file(&recorder->adapted, size_limit(recorder), &preflight->traits,
                                 recorder->err);
    buf_destroy(&bytes);
    return ok;
}

static bool start_remote(struct recorder *recorder, struct remote *remote)
{
    struct preflight *preflight = &recorder->preflight;
    struct targets *targets = &preflight->targets;
    Note__Handover handover = NOTE__HANDOVER__INIT;
    PROTO_SET(&handover, config, proto_borrow(buf_bytes(&preflight->config.bytes)));
    PROTO_SET(&handover, start_ts, (uint64_t)recorder->clock.boot);
    PROTO_SET(&handover, start_wall, (uint64_t)recorder->clock.wall);
    handover.names = (char **)targets->names.at;
    handover.n_names = targets->names.count;
    handover.packages = (char **)targets->packages.at;
    handover.n_packages = targets->packages.count;
    handover.pids = targets->pids.at;
    handover.n_pids = targets->pids.count;
    struct buf packed = {0};
    proto_pack(&packed, &handover.base);
    if (recorder->options->detaches && recorder->options->max_size.given)
        news_post(&recorder->news, &(struct recording_event){EVENT_WARNING},
                  "with --detach, traced stops at --max-size at once, with no final dump");

    bool ok = buf_check(&packed, recorder->err) && adapt_config(recorder) &&
              remote_start(remote, recorder->device, recorder->clock.wall,
                           buf_bytes(&recorder->adapted.bytes), buf_bytes(&packed),
                           recorder->control.cancel, recorder->err);
    recorder->start_ts = recorder->clock.boot;
    buf_destroy(&packed);
    return ok;
}

/* heapprofd sets a property for each name that it waits for. */
static void await_armed(struct recorder *recorder)
{
    const struct tracecfg_profiler *native = &recorder->summary->native;
    if (!native->names.count)
        return;
    struct buf name = {0}, properties = {0};
    struct error failure = {0};
    buf_printf(&name, "heapprofd.enable.%s", native->names.at[0]);
    for (int64_t deadline = clock_now() + ARMING_TIME; clock_now() < deadline;) {
        properties.size = 0;
        if (!android_run(recorder->device, "getprop", recorder->control.stop, &properties,
                         &failure) ||
            android_property(buf_bytes(&properties), buf_text(&name)).size)
            break;
        nap(100 * MILLISECOND, recorder->control.stop);
    }
    buf_destroy(&name);
    buf_destroy(&properties);
}

/* Whether to try again, once the device is back. Otherwise the failure ends the recording. */
static bool ride_out(struct recorder *recorder, const struct error *failure)
{
    if (!error_is_link_loss(failure) || recorder->options->collects)
        return error_copy(recorder->err, failure);
    enum recording_state state = news_lock(&recorder->news)->state;
    news_unlock(&recorder->news);
    if (!recorder_reconnect(recorder, failure))
        return false;
    news_state(&recorder->news, state, "the device is back, and has recorded all the while");
    return true;
}

static void supervise(struct recorder *recorder, struct remote *remote)
{
    int64_t next_refresh = 0, next_report = 0;
    while (attend(recorder)) {
        if (clock_now() < next_refresh)
            continue;
        struct error failure = {0};
        if (!remote_refresh(remote, recorder->device, recorder->control.cancel, &failure)) {
            if (!ride_out(recorder, &failure))
                return;
        } else if (!remote->pid) {
            return;
        }
        news_set_size(&recorder->news, remote->size);
        outlook_check_size(recorder, remote->size);
        next_refresh = clock_now() + REFRESH_PERIOD;
        if (clock_now() >= next_report) {
            next_report = clock_now() + recorder_poll_period(recorder);
            news_lock(&recorder->news)->poll_count++;
            news_unlock(&recorder->news);
        }
    }
}

static bool take_records(void *splice, struct buf *records, struct error *err)
{
    return splice_records(splice, records, err);
}

static bool append_file(struct splice *splice, const char *path, struct error *err)
{
    enum { PIECE = 256 * 1024 };
    struct buf records = {0};
    int fd = file_open(path, err);
    for (ssize_t size = fd >= 0; size > 0;) {
        char *room = buf_reserve(&records, PIECE);
        size = room ? file_read(fd, room, PIECE, path, err) : error_out_of_memory(err);
        records.size += size > 0 ? (size_t)size : 0;
        if (!splice_records(splice, &records, err))
            break;
    }
    if (fd >= 0)
        close(fd);
    buf_destroy(&records);
    return !error_is_set(err);
}

static bool check_size(struct recorder *recorder, const struct remote *remote, size_t left)
{
    if (left)
        recorder_report(
            recorder,
            (struct problem){SEVERITY_LOSS, "file_cut_off",
                             .remedy = "The device's disk may be full, or it rebooted."},
            "the file on the device ends inside a packet");
    if (remote->size > 0 || recorder->summary->has_triggers)
        return true;
    error_set(recorder->err, ERROR_DEVICE, "the device recorded nothing");
    return error_advise(recorder->err,
                        "traced may have refused the config, or found no room for the file: 'adb "
                        "logcat -s perfetto' has the reason. 'heaplapse collect %s --discard' "
                        "removes the empty file.",
                        remote->name);
}

/* The trace appears only when all of it has come, and matches the device's. */
static bool fetch(struct recorder *recorder, const struct remote *remote)
{
    struct splice splice = {&recorder->trace, SPLICE_MAIN, recorder_compresses(recorder),
                            .may_be_slow = true};
    size_t left = 0;
    news_note(&recorder->news, "pulling %s from the device", size_label(remote->size).text);
    bool ok = remote_pull(remote, recorder->device, take_records, &splice, &left,
                          recorder->control.cancel, recorder->err) &&
              check_size(recorder, remote, left);
    recorder->has_device_data = remote->size > 0;
    if (splice.last_ts > recorder->start_ts)
        recorder->end_ts = splice.last_ts;
    ok = ok && recorder_commit(recorder) &&
         append_file(&splice, spool_path(recorder->target), recorder->err) &&
         splice_flush(&splice, recorder->err) && spool_sync(&recorder->trace, recorder->err) &&
         spool_publish(&recorder->trace, recorder->err);
    splice_destroy(&splice);
    recorder->is_complete = ok;
    recorder->target = &recorder->trace;
    news_set_size(&recorder->news, recorder->trace.size);
    return ok;
}

/* `can_look_back` is false after a reboot, when the device's log and clock are another run's. */
static void finish(struct recorder *recorder, struct remote *remote, bool can_look_back)
{
    const struct tracecfg_summary *summary = recorder->summary;
    const struct cancel *cancel = recorder->control.cancel;
    if (remote->pid || !recorder->options->collects)
        attend_end(recorder, &(struct error){0});
    for (bool has_stopped = false; !has_stopped && recorder_is_sound(recorder);) {
        struct error failure = {0};
        has_stopped = remote_stop(remote, recorder->device,
                                  summary->flush_timeout + summary->stop_timeout + DEVICE_PATIENCE,
                                  cancel, &failure);
        if (!has_stopped)
            ride_out(recorder, &failure);
    }
    if (!recorder_is_sound(recorder) || !fetch(recorder, remote) ||
        !follower_start(&recorder->follower, &recorder->trace, &recorder->news,
                        &recorder->result->verdict, cancel, recorder->err))
        return;
    if (can_look_back)
        lives_poll(recorder, POLL_LAST);
    late_report_uncovered(recorder);

    follower_catch_up(&recorder->follower);
    struct error failure = {0};
    if (!recorder_is_sound(recorder) || error_is_set(&recorder->follower.failure))
        return;
    if (remote_delete(remote, recorder->device, cancel, &failure))
        recorder->result->name_on_device[0] = '\0';
    else
        news_warn(&recorder->news, &failure);
}

/* Nobody will come back for a recording that was cancelled, so it must not run on. */
static void stop_cancelled(struct recorder *recorder, struct remote *remote)
{
    struct error ignored = {0};
    if (recorder->err->kind == ERROR_CANCELLED && remote->pid)
        remote_interrupt(remote, recorder->device, wait_for(SECOND, NULL), &ignored);
}

static void own_remote(struct recorder *recorder, const struct remote *remote)
{
    snprintf(recorder->result->name_on_device, sizeof recorder->result->name_on_device, "%s",
             remote->name);
}

void record_on_device(struct recorder *recorder)
{
    struct spool aside;
    struct remote remote;
    recorder->target = &aside;
    if (spool_open(&aside, recorder->options->path, recorder->err) && attend_prepare(recorder) &&
        start_remote(recorder, &remote)) {
        own_remote(recorder, &remote);
        struct error failure = {0};
        remote_refresh(&remote, recorder->device, recorder->control.cancel, &failure);
        if (attend_begin(recorder, await_armed) && !recorder->options->detaches)
            supervise(recorder, &remote);
        if (recorder_is_sound(recorder) && !recorder->options->detaches)
            finish(recorder, &remote, true);
        else if (recorder_is_sound(recorder) && !remote.pid && !remote.size)
            check_size(recorder, &remote, 0);
        stop_cancelled(recorder, &remote);
    }
    recorder->target = &recorder->trace;
    spool_close(&aside);
}

static bool borrow_texts(text_vec *to, struct intern *keep, char **texts, size_t count,
                         struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!vec_push(to, intern_keep(keep, texts[i], err), err))
            return false;
    return !error_is_set(err);
}

/* Without a handover the file can still be fetched: only what was expected of it is unknown. */
static bool take_over(struct recorder *recorder, const struct remote *remote)
{
    struct preflight *preflight = &recorder->preflight;
    struct targets *targets = &preflight->targets;
    struct error *err = recorder->err, unusable = {0};
    struct buf packed = {0};
    Note__Handover *handover =
        remote_read_handover(remote, recorder->device, recorder->control.stop, &packed, err)
            ? proto_unpack(&note__handover__descriptor, buf_bytes(&packed), err)
            : NULL;
    if (handover && handover->start_ts < INT64_MAX / 2 && handover->start_wall < INT64_MAX / 2 &&
        tracecfg_read(&preflight->config, proto_bytes(handover->config), &preflight->traits,
                      &unusable)) {
        recorder->start_ts = (int64_t)handover->start_ts;
        recorder->log_wall = (int64_t)handover->start_wall;
        borrow_texts(&targets->names, &recorder->names, handover->names, handover->n_names, err);
        borrow_texts(&targets->packages, &recorder->names, handover->packages, handover->n_packages,
                     err);
        for (size_t i = 0; i < handover->n_pids; i++)
            (void)vec_push(&targets->pids, handover->pids[i], err);
    }
    proto_free(handover);
    buf_destroy(&packed);
    return !error_is_set(err);
}

void collect_from_device(struct recorder *recorder)
{
    struct spool aside;
    struct remote remote = {0};
    const struct cancel *stop = recorder->control.stop;
    snprintf(remote.name, sizeof remote.name, "%s", recorder->options->collects);
    recorder->target = &aside;
    if (spool_open(&aside, recorder->options->path, recorder->err) &&
        remote_refresh(&remote, recorder->device, stop, recorder->err) &&
        take_over(recorder, &remote) &&
        android_read_clock(&recorder->clock, recorder->device, stop, recorder->err)) {
        own_remote(recorder, &remote);
        account_open(recorder);
        news_start_clock(&recorder->news, recorder->start_ts);
        bool same_boot = recorder->clock.wall - recorder->clock.boot < recorder->log_wall;
        finish(recorder, &remote, same_boot);
    }
    recorder->target = &recorder->trace;
    spool_close(&aside);
}
