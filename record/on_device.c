#include "record/on_device.h"

#include "base/file.h"
#include "base/proto.h"
#include "protos/note.pb-c.h"
#include "record/android/remote.h"
#include "record/expected_dumps.h"
#include "record/late_processes.h"
#include "record/sources/java.h"

#include <stdio.h>
#include <unistd.h>

#define ARMING_TIME (3 * SECOND)
#define REFRESH_PERIOD SECOND
#define QUIET_TIME MINUTE
#define DUMPER_LIFETIME (120 * SECOND) /* ART's watchdog */
#define LARGEST_PACKET MIB

struct device_recording {
    struct recorder *recorder;
    struct poll_loop *loop;
    struct tracecfg config; /* of the main session */
    struct remote remote;
    struct trace_writer aside;
    int64_t size_limit; /* at which traced stops with no final dumps; or 0 */
    int64_t next_refresh, next_report, last_sign; /* on our clock */
};

static int64_t stop_patience(const struct recorder *recorder)
{
    const struct tracecfg_summary *summary = recorder->summary;
    return summary->flush_timeout + summary->stop_timeout + DEVICE_PATIENCE;
}

/* While we watch, we stop in order before traced does. */
static int64_t choose_size_limit(const struct recorder *recorder)
{
    int64_t limit = MIN_OF(recorder->options->max_size.value, INT64_MAX / 2);
    for (size_t i = 0;
         limit && !recorder->options->detaches && i < recorder->summary->buffers.count; i++)
        limit += recorder->summary->buffers.at[i].size;
    return limit ? limit : recorder->summary->max_file_size;
}

/* traced empties the buffers into the file, and Perfetto's tools count a buffer that discards as an
 * error there. */
static bool make_detached(const struct device_recording *recording, struct tracecfg *out,
                          const struct tracecfg *config, const struct java_targets *java_targets,
                          struct error *err)
{
    const struct recorder *recorder = recording->recorder;
    const struct tracecfg_options *options = &recorder->options->config;
    struct detached_request request = {java_targets, .max_size = recording->size_limit,
                                       .makes_rings = !options->config_path &&
                                                      options->buffer_policy != TRACECFG_DISCARD};
    return tracecfg_detached(out, config, &request, &recorder->preflight.traits, err);
}

/* A stop on Android 11 cuts off a Java dump that is being written, so it waits for the writer. */
static bool stop_sessions(struct device_recording *recording, enum remote_scope scope,
                          struct error *err)
{
    struct recorder *recorder = recording->recorder;
    const struct cancel *cancel = recorder->control.cancel;
    bool waits = recorder->preflight.android.api_level == ANDROID_11 && recorder->summary->java.on;
    for (int64_t deadline = clock_now() + DUMPER_LIFETIME; waits && clock_now() < deadline;) {
        struct process_list list = {0};
        waits = process_list_ask(&list, recorder->device, cancel, err) &&
                targets_are_being_dumped(&recorder->preflight.targets, &list) &&
                nap(50 * MILLISECOND, cancel);
        process_list_destroy(&list);
    }
    return !error_is_set(err) && remote_stop(&recording->remote, scope, recorder->device,
                                             stop_patience(recorder), cancel, err);
}

static bool start_java(void *context, const struct tracecfg *config, struct error *err)
{
    struct device_recording *recording = context;
    struct tracecfg detached;
    bool ok =
        make_detached(recording, &detached, config, NULL, err) &&
        remote_start_java(&recording->remote, recording->recorder->device,
                          buf_bytes(&detached.bytes), recording->recorder->control.cancel, err);
    tracecfg_destroy(&detached);
    return ok;
}

static bool stop_java(void *context, struct error *err)
{
    struct device_recording *recording = context;
    return !recording->remote.java_files || stop_sessions(recording, REMOTE_JAVA, err);
}

static bool make_main_config(struct device_recording *recording)
{
    struct recorder *recorder = recording->recorder;
    const struct tracecfg *config = &recorder->preflight.config;
    struct error *err = recorder->err;
    struct tracecfg rest = {0};
    struct java_targets targets = {0};
    process_vec running = java_source_first_targets(recorder);
    bool ok = recorder->java.plan.in_main_session
                  ? java_dumps_list_targets(&recorder->java, &running, &targets, err) &&
                        make_detached(recording, &recording->config, config, &targets, err)
                  : tracecfg_without_java(&rest, config, err) &&
                        make_detached(recording, &recording->config, &rest, NULL, err);
    vec_free(&running);
    vec_free(&targets.names);
    vec_free(&targets.pids);
    tracecfg_destroy(&rest);
    return ok;
}

static bool start_remote(struct device_recording *recording)
{
    struct recorder *recorder = recording->recorder;
    const struct targets *targets = &recorder->preflight.targets;
    /* traced may stop at its size limit before it has written the targets' names. */
    struct buf names = {0};
    process_vec running = java_source_first_targets(recorder);
    for (size_t i = 0; i < running.count; i++)
        note_add_process(&names, &running.at[i], recorder->clock.boot);
    vec_free(&running);

    Note__Handover handover = NOTE__HANDOVER__INIT;
    PROTO_SET(&handover, config, proto_borrow(buf_bytes(&recorder->preflight.config.bytes)));
    PROTO_SET(&handover, start_ts, (uint64_t)recorder->clock.boot);
    PROTO_SET(&handover, start_wall, (uint64_t)recorder->clock.wall);
    PROTO_SET(&handover, size_limit, (uint64_t)recording->size_limit);
    PROTO_SET(&handover, notes, proto_borrow(buf_bytes(&names)));
    handover.names = (char **)targets->names.at;
    handover.n_names = targets->names.count;
    handover.packages = (char **)targets->packages.at;
    handover.n_packages = targets->packages.count;
    handover.pids = targets->pids.at;
    handover.n_pids = targets->pids.count;
    struct buf packed = {0};
    proto_pack(&packed, &handover.base);
    packed.failed |= names.failed;
    buf_destroy(&names);
    if (recorder->options->detaches && recorder->options->max_size.given)
        events_post(&recorder->events, &(struct recording_event){EVENT_WARNING},
                    "with --detach, traced stops at --max-size at once, with no final dump");
    if (!recorder->summary->duration)
        events_note(&recorder->events, "a recording on the device ends by itself after %s",
                    duration_label(MAX_DURATION).text);

    bool ok = buf_check(&packed, recorder->err) && make_main_config(recording) &&
              remote_start(&recording->remote, recorder->device, recorder->clock.wall,
                           buf_bytes(&recording->config.bytes), buf_bytes(&packed),
                           recorder->control.cancel, recorder->err);
    recorder->start_ts = recorder->clock.boot;
    buf_destroy(&packed);
    return ok;
}

/* heapprofd sets a property for each name that it waits for. */
static void await_armed(struct recorder *recorder)
{
    const struct tracecfg_profiler *native = &recorder->summary->native;
    if (!native->names.count || !recorder_expects_launch(recorder))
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
static bool await_device(struct recorder *recorder, const struct error *failure)
{
    if (!error_is_link_loss(failure) || recorder->options->collects)
        return error_copy(recorder->err, failure);
    enum recording_state state = events_lock(&recorder->events)->state;
    events_unlock(&recorder->events);
    if (!recorder_reconnect(recorder, failure))
        return false;
    events_state(&recorder->events, state, "the device is back, and has recorded all the while");
    return true;
}

/* Asking whether it still records is a small risk before Android 13 (see remote.h). There it is
 * done only once it may have ended: when its time is up, or its file has stood still. */
static bool goes_on(void *context)
{
    struct device_recording *recording = context;
    struct recorder *recorder = recording->recorder;
    struct remote *remote = &recording->remote;
    if (clock_now() < recording->next_refresh)
        return true;
    struct error failure = {0};
    int64_t size = remote->size, bound = recording->config.summary.duration;
    bool asks = recorder->preflight.android.api_level >= ANDROID_13 ||
                (bound && recorder_time(recorder) >= recorder->start_ts + bound) ||
                clock_now() > recording->last_sign + QUIET_TIME;
    if (!(asks ? remote_refresh : remote_measure)(remote, recorder->device,
                                                  recorder->control.cancel, &failure))
        return await_device(recorder, &failure);
    if (!remote->is_recording)
        return false;
    if (asks || remote->size > size)
        recording->last_sign = clock_now();
    events_set_size(&recorder->events, remote->size + remote->java_size);
    recorder_check_size(recorder, remote->size + remote->java_size);
    recording->next_refresh = clock_now() + REFRESH_PERIOD;
    if (clock_now() >= recording->next_report) {
        recording->next_report = clock_now() + recorder_poll_period(recorder);
        events_lock(&recorder->events)->poll_count++;
        events_unlock(&recorder->events);
    }
    return true;
}

static bool take_records(void *merger, struct buf *records, struct error *err)
{
    return packet_merger_add_records(merger, records, err);
}

static bool append_file(struct packet_merger *merger, const char *path, struct error *err)
{
    enum { PIECE = 256 * 1024 };
    struct buf records = {0};
    int fd = file_open(path, err);
    for (ssize_t size = fd >= 0; size > 0;) {
        char *room = buf_reserve(&records, PIECE);
        size = room ? file_read(fd, room, PIECE, path, err) : error_out_of_memory(err);
        records.size += size > 0 ? (size_t)size : 0;
        if (!packet_merger_add_records(merger, &records, err))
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

/* traced closes the file before the packet that would pass the limit, and says nothing of it. */
static void check_size_limit(const struct device_recording *recording,
                             const struct packet_merger *main)
{
    struct recorder *recorder = recording->recorder;
    if (recording->size_limit && !main->has_ended && !recorder->ending.over_size &&
        recording->remote.size + LARGEST_PACKET > recording->size_limit) {
        recorder->ending.over_size = true;
        recorder_report(recorder, (struct problem){SEVERITY_NOTE, "max_size"},
                        "the recording stopped after %s, at its --max-size of %s",
                        duration_label(MAX_OF(main->last_ts - recorder->start_ts, 0)).text,
                        size_label(recording->size_limit).text);
    }
}

static bool pull_java(const struct device_recording *recording)
{
    struct recorder *recorder = recording->recorder;
    bool ok = true;
    for (int number = 1; ok && number <= recording->remote.java_files; number++) {
        struct packet_merger merger = {&recorder->trace, MERGE_SIDE, recorder_compresses(recorder),
                                       .may_be_slow = true};
        size_t left = 0;
        ok = remote_pull(&recording->remote, number, recorder->device, take_records, &merger, &left,
                         recorder->control.cancel, recorder->err) &&
             packet_merger_flush(&merger, recorder->err) &&
             check_size(recorder, &recording->remote, left);
        packet_merger_destroy(&merger);
    }
    return ok;
}

/* The trace appears only when all of it has come, and matches the device's. */
static bool fetch(struct device_recording *recording)
{
    struct recorder *recorder = recording->recorder;
    const struct remote *remote = &recording->remote;
    struct packet_merger merger = {&recorder->trace, MERGE_MAIN, recorder_compresses(recorder),
                                   .may_be_slow = true};
    size_t left = 0;
    events_note(&recorder->events, "pulling %s from the device",
                size_label(remote->size + remote->java_size).text);
    bool ok = remote_pull(remote, 0, recorder->device, take_records, &merger, &left,
                          recorder->control.cancel, recorder->err) &&
              check_size(recorder, remote, left) && packet_merger_flush(&merger, recorder->err) &&
              pull_java(recording);
    recorder->ending.has_device_data = remote->size > 0;
    if (merger.last_ts > recorder->start_ts)
        recorder->end_ts = merger.last_ts;
    check_size_limit(recording, &merger);
    ok = ok && recorder_commit(recorder) &&
         append_file(&merger, trace_writer_path(&recording->aside), recorder->err) &&
         packet_merger_flush(&merger, recorder->err) &&
         trace_writer_sync(&recorder->trace, recorder->err) &&
         trace_writer_publish(&recorder->trace, recorder->err);
    packet_merger_destroy(&merger);
    recorder->ending.is_complete = ok;
    recorder->target = &recorder->trace;
    events_set_size(&recorder->events, recorder->trace.size);
    return ok;
}

/* `can_look_back` is false after a reboot, when the device's log and clock are another run's. */
static void finish(struct device_recording *recording, bool can_look_back)
{
    struct recorder *recorder = recording->recorder;
    struct remote *remote = &recording->remote;
    const struct cancel *cancel = recorder->control.cancel;
    bool ends_now = remote->is_recording || !recorder->options->collects;
    if (ends_now)
        poll_loop_stop(recording->loop);
    for (bool has_stopped = false; !has_stopped && recorder_is_ok(recorder);) {
        struct error failure = {0};
        has_stopped = stop_sessions(recording, REMOTE_ALL, &failure);
        if (!has_stopped)
            await_device(recorder, &failure);
    }
    if (ends_now && recorder_is_ok(recorder) && !recorder->preflight.socket_refused)
        java_source_take_final(recorder, &(struct error){0});
    java_source_finish(recorder);
    if (!recorder_is_ok(recorder) || !fetch(recording) ||
        !trace_tailer_start(&recorder->tailer, &recorder->trace, &recorder->events,
                            &recorder->result->verdict, cancel, recorder->err))
        return;
    if (can_look_back)
        poll_loop_poll(recording->loop, POLL_LAST);
    late_report_uncovered(recorder);

    trace_tailer_catch_up(&recorder->tailer);
    struct error failure = {0};
    if (!recorder_is_ok(recorder) || error_is_set(&recorder->tailer.failure))
        return;
    if (remote_delete(remote, recorder->device, cancel, &failure))
        recorder->result->name_on_device[0] = '\0';
    else
        events_warn(&recorder->events, &failure);
}

/* Nobody will come back for a recording that was cancelled, so it must not run on. */
static void stop_cancelled(struct recorder *recorder, struct remote *remote)
{
    struct error ignored = {0};
    if (recorder->err->kind == ERROR_CANCELLED)
        remote_interrupt(remote, recorder->device, wait_for(2 * SECOND, NULL), &ignored);
}

static void own_remote(struct recorder *recorder, const struct remote *remote)
{
    snprintf(recorder->result->name_on_device, sizeof recorder->result->name_on_device, "%s",
             remote->name);
}

/* Call close_recording() after a failure too. */
static bool open_recording(struct device_recording *recording, struct poll_loop *loop)
{
    struct recorder *recorder = loop->recorder;
    *recording = (struct device_recording){recorder, loop, .last_sign = clock_now()};
    recorder->target = &recording->aside;
    return trace_writer_open(&recording->aside, recorder->options->path, recorder->err);
}

static void close_recording(struct device_recording *recording)
{
    struct recorder *recorder = recording->recorder;
    java_dumps_stop(&recorder->java, recorder->err);
    recorder->target = &recorder->trace;
    trace_writer_close(&recording->aside);
    tracecfg_destroy(&recording->config);
}

void record_on_device(struct poll_loop *loop)
{
    struct recorder *recorder = loop->recorder;
    struct device_recording recording;
    struct remote *remote = &recording.remote;
    bool detaches = recorder->options->detaches, is_open = open_recording(&recording, loop);
    recording.size_limit = choose_size_limit(recorder);
    /* Java dumps need a session of their own only if it may have to make way for one on demand. */
    java_source_init(
        recorder, detaches || recorder->preflight.socket_refused || recorder->summary->has_triggers,
        &(struct java_on_device){&recording, start_java, stop_java});
    if (is_open && poll_loop_prepare(loop) && start_remote(&recording)) {
        own_remote(recorder, remote);
        bool has_begun = java_source_start(recorder);
        remote_refresh(remote, recorder->device, recorder->control.cancel, &(struct error){0});
        if (has_begun)
            await_armed(recorder);
        if (has_begun && poll_loop_begin(loop) && !detaches && remote->is_recording)
            poll_loop_run(loop, goes_on, &recording);
        if (recorder_is_ok(recorder) && !detaches)
            finish(&recording, true);
        else if (recorder_is_ok(recorder) && !remote->is_recording && !remote->size)
            check_size(recorder, remote, 0);
        stop_cancelled(recorder, remote);
    }
    close_recording(&recording);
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
static bool take_over(struct device_recording *recording)
{
    struct recorder *recorder = recording->recorder;
    const struct remote *remote = &recording->remote;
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
        recorder->start_wall = (int64_t)handover->start_wall;
        recording->size_limit = (int64_t)MIN_OF(handover->size_limit, INT64_MAX);
        buf_add_bytes(&recorder->notes, proto_bytes(handover->notes));
        borrow_texts(&targets->names, &recorder->texts, handover->names, handover->n_names, err);
        borrow_texts(&targets->packages, &recorder->texts, handover->packages, handover->n_packages,
                     err);
        for (size_t i = 0; i < handover->n_pids; i++)
            (void)vec_push(&targets->pids, handover->pids[i], err);
    }
    proto_free(handover);
    buf_destroy(&packed);
    return !error_is_set(err);
}

void collect_from_device(struct poll_loop *loop)
{
    struct recorder *recorder = loop->recorder;
    struct device_recording recording;
    struct remote *remote = &recording.remote;
    const struct cancel *stop = recorder->control.stop;
    bool is_open = open_recording(&recording, loop);
    snprintf(remote->name, sizeof remote->name, "%s", recorder->options->collects);
    if (is_open && remote_refresh(remote, recorder->device, stop, recorder->err) &&
        take_over(&recording) &&
        android_read_clock(&recorder->clock, recorder->device, stop, recorder->err)) {
        own_remote(recorder, remote);
        expected_dumps_open(recorder);
        events_start_clock(&recorder->events, recorder->start_ts);
        java_source_init(recorder, true, NULL);
        if (remote->is_recording)
            java_source_start(recorder);
        bool same_boot = recorder->clock.wall - recorder->clock.boot < recorder->start_wall;
        finish(&recording, same_boot);
    }
    close_recording(&recording);
}
