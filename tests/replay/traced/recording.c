#include "traced/recording.h"

#include "base/text.h"
#include "events.h"
#include "loop.h"
#include "pb.h"
#include "phone/clock.h"
#include "phone/storage.h"
#include "settings.h"
#include "traced/flood.h"
#include "traced/readout.h"

enum { RECORDING_LIMIT = 5, SHELL_UID = 2000 };
enum { OBSERVED_CHANGE = 1, OBSERVED_ALL_STARTED = 2 };
enum { CHANGE_PRODUCER = 1, CHANGE_SOURCE = 2, CHANGE_STATE = 3, STOPPED = 1, STARTED = 2 };

#define SNAPSHOT_PERIOD (10 * SECOND)

recording_list recordings;

static int64_t first_profile = NEVER;

static int64_t after(int64_t delay)
{
    return delay ? awake_time() + delay : NEVER;
}

static void note(const struct recording *recording, const char *kind)
{
    event_add(kind, "{sisbso}", "id", recording->id, "heaps", recording->profiles_heap, "name",
              json_of_bytes(recording->config.name));
}

static void destroy(struct recording *recording)
{
    for (size_t i = 0; i < recording->sources.count; i++) {
        struct source *source = &recording->sources.at[i];
        if (source->type->release)
            source->type->release(source);
        writer_destroy(&source->writer);
        free(source->state);
    }
    for (size_t i = 0; recording->buffers && i < recording->config.buffers.count; i++)
        buffer_destroy(&recording->buffers[i]);
    free(recording->buffers);
    free(recording->key);
    free(recording->path);
    vec_free(&recording->sources);
    config_destroy(&recording->config);
    buf_destroy(&recording->config_bytes);
    buf_destroy(&recording->notices);
    buf_destroy(&recording->changes);
    free(recording);
}

/* A name that nobody has registered is no error. */
static void add_source(struct recording *recording, const struct config_source *config)
{
    for (const struct source_type *const *type = source_types; *type; type++) {
        if (!bytes_is(config->name, (*type)->name) || settings.android < (*type)->since_android)
            continue;
        recording->profiles_heap |= (*type)->profiles_heap;
        if (config->is_filtered_out)
            continue;
        struct source source = {
            .type = *type,
            .recording = recording,
            .config = pb_bytes(config->fields, (*type)->config_field),
            .writer = {&recording->buffers[config->buffer], ++recording->last_sequence},
            .state = must_new(1, (*type)->state_size),
        };
        PUSH(&recording->sources, source);
    }
}

static void set_up(struct recording *recording)
{
    const struct config *config = &recording->config;
    recording->buffers = must_new(config->buffers.count, sizeof *recording->buffers);
    for (size_t i = 0; i < config->buffers.count; i++)
        recording->buffers[i] =
            (struct buffer){config->buffers.at[i].size, config->buffers.at[i].discards};
    for (size_t i = 0; i < config->sources.count; i++)
        add_source(recording, &config->sources.at[i]);
}

static bool admit(const struct recording *recording, struct error *err)
{
    struct bytes name = recording->config.name;
    if (settings.refuse && recording->profiles_heap)
        return error_set(err, ERROR_DEVICE, "%s", settings.refuse);
    for (size_t i = 0; name.size && i < recordings.count; i++)
        if (bytes_equal(recordings.at[i]->config.name, name))
            return error_set(err, ERROR_DEVICE,
                             "A trace with this unique session name (%.*s) already exists",
                             (int)name.size, name.data);
    return recordings.count < RECORDING_LIMIT ||
           error_set(err, ERROR_DEVICE,
                     "Too many concurrent tracing sesions (%zu) for uid %d limit is %d",
                     recordings.count, SHELL_UID, RECORDING_LIMIT);
}

static bool open_file(struct recording *recording, const char *path, struct error *err)
{
    const struct config *config = &recording->config;
    if (path) {
        recording->path = must_copy(bytes_of_text(path));
        store_open(&files, path)->size = 0;
    } else if (config->write_period) {
        if (!config->output_path.size)
            return error_set(err, ERROR_DEVICE,
                             "When write_into_file==true either a FD needs to be passed or "
                             "output_path must be populated (but not both)");
        path = recording->path = must_copy(config->output_path);
        if (!text_starts_with(path, TRACE_FOLDER) || store_find(&files, path))
            return error_set(err, ERROR_DEVICE, "Failed to create the trace file %s", path);
        store_open(&files, path);
    }
    return true;
}

struct recording *recording_enable(struct bytes config, enum recording_owner owner,
                                   const char *path, struct error *err)
{
    static int last_id;
    struct recording *recording = NEW(struct recording);
    *recording = (struct recording){.owner = owner, .last_sequence = 1};
    buf_add_bytes(&recording->config_bytes, config);
    if (owner != OWNER_RIVAL)
        event_add("config", "{so}", "hex", json_of_hex(config));
    if (config_decode(&recording->config, buf_bytes(&recording->config_bytes), err))
        set_up(recording);
    if (error_is_set(err) || !admit(recording, err) || !open_file(recording, path, err)) {
        event_add("refused", "{so}", "reason", json_of_text(err->cause));
        destroy(recording);
        return NULL;
    }
    recording->id = ++last_id;
    recording->end = after(recording->config.trigger_timeout);
    recording->next_write = NEVER;
    PUSH(&recordings, recording);
    for (size_t i = 0; i < recording->sources.count; i++)
        recording_announce(&recording->sources.at[i], recording->sources.at[i].type->producer,
                           false);
    if (!recording->config.deferred && recording->config.trigger_mode != TRIGGER_STARTS)
        recording_start(recording);
    return recording;
}

void recording_start(struct recording *recording)
{
    const struct config *config = &recording->config;
    if (recording->state != RECORDING_CONFIGURED)
        return;
    recording->state = RECORDING_STARTED;
    if (config->duration)
        recording->end = after(config->duration);
    recording->next_flush = after(config->flush_period);
    recording->next_write = after(config->write_period);
    recording->next_tick = after(SNAPSHOT_PERIOD);
    recording->stats_due = true;
    if (recording->profiles_heap && recording->owner != OWNER_RIVAL)
        first_profile = MIN_OF(first_profile, awake_time());
    note(recording, "started");
    notice_start(recording);
    for (size_t i = 0; i < recording->sources.count; i++) {
        struct source *source = &recording->sources.at[i];
        recording_announce(source, source->type->producer, true);
        source->type->start(source);
    }
    pb_add(&recording->changes, OBSERVED_ALL_STARTED, true);
    notice_event(recording, SERVICE_ALL_STARTED);
}

bool recording_flush(struct recording *recording)
{
    if (recording->state != RECORDING_STARTED)
        return false;
    bool acknowledged = true;
    notice_event(recording, SERVICE_FLUSH_STARTED);
    for (size_t i = 0; i < recording->sources.count; i++) {
        struct source *source = &recording->sources.at[i];
        if (source->type->flush)
            acknowledged &= source->type->flush(source);
        else
            writer_commit(&source->writer);
    }
    notice_event(recording, SERVICE_ALL_FLUSHED);
    recording->flushes++;
    recording->failed_flushes += !acknowledged;
    return acknowledged;
}

void recording_disable(struct recording *recording)
{
    if (recording->state >= RECORDING_STOPPING)
        return;
    bool started = recording->state == RECORDING_STARTED;
    recording->state = RECORDING_STOPPING;
    recording->stop_deadline = started ? after(recording->config.stop_timeout) : 0;
    for (size_t i = 0; started && i < recording->sources.count; i++) {
        struct source *source = &recording->sources.at[i];
        if (source->type->stop)
            source->type->stop(source);
        else
            writer_commit(&source->writer);
    }
    loop_wake();
}

void recording_free(struct recording *recording)
{
    size_t index = 0;
    while (recordings.at[index] != recording)
        index++;
    REMOVE(&recordings, index);
    note(recording, "freed");
    process_end(recording->tool_pid);
    destroy(recording);
    loop_wake();
}

struct recording *recording_of_tool(int pid)
{
    for (size_t i = 0; pid && i < recordings.count; i++)
        if (recordings.at[i]->tool_pid == pid)
            return recordings.at[i];
    return NULL;
}

struct recording *recording_detached_as(struct bytes key)
{
    for (size_t i = 0; i < recordings.count; i++)
        if (recordings.at[i]->owner == OWNER_NOBODY && bytes_is(key, recordings.at[i]->key))
            return recordings.at[i];
    return NULL;
}

struct writer recording_new_writer(struct source *source)
{
    return (struct writer){source->writer.buffer, ++source->recording->last_sequence};
}

void recording_announce(struct source *source, const char *producer, bool started)
{
    struct recording *recording = source->recording;
    if (recording->owner != OWNER_CONSUMER)
        return;
    size_t change = pb_begin(&recording->changes, OBSERVED_CHANGE);
    pb_add_text(&recording->changes, CHANGE_PRODUCER, producer);
    pb_add_text(&recording->changes, CHANGE_SOURCE, source->type->name);
    pb_add(&recording->changes, CHANGE_STATE, started ? STARTED : STOPPED);
    pb_end(&recording->changes, change);
    loop_wake();
}

static void finish_stop(struct recording *recording)
{
    recording->state = RECORDING_STOPPED;
    for (size_t i = 0; i < recording->sources.count; i++)
        recording_announce(&recording->sources.at[i], recording->sources.at[i].type->producer,
                           false);
    notice_event(recording, SERVICE_DISABLED);
    if (recording->path) {
        recording->stats_due = true;
        readout_to_file(recording);
    }
    note(recording, "stopped");
    loop_wake();
}

static bool run_sources(struct recording *recording)
{
    bool busy = false;
    for (size_t i = 0; i < recording->sources.count; i++) {
        struct source *source = &recording->sources.at[i];
        busy |= source->type->run && source->type->run(source);
    }
    return busy;
}

static void run_started(struct recording *recording)
{
    run_sources(recording);
    if (is_due(&recording->next_flush, recording->config.flush_period))
        recording_flush(recording);
    if (is_due(&recording->next_tick, SNAPSHOT_PERIOD))
        recording->stats_due = true;
    if (is_due(&recording->next_write, recording->config.write_period) &&
        !readout_to_file(recording))
        recording_disable(recording);
}

/* Returns whether the recording lives on. */
static bool run(struct recording *recording)
{
    if (recording->state < RECORDING_STOPPING && has_come(recording->end)) {
        recording_flush(recording);
        if (recording->owner == OWNER_NOBODY &&
            recording->state == RECORDING_STARTED) { /* freed at once, so with no final dump */
            finish_stop(recording);
            return false;
        }
        recording_disable(recording);
    }
    if (recording->state == RECORDING_STARTED)
        run_started(recording);
    if (recording->state == RECORDING_STOPPING &&
        (has_come(recording->stop_deadline) || !run_sources(recording)))
        finish_stop(recording);
    return recording->state != RECORDING_STOPPED || recording->owner != OWNER_TOOL ||
           recording->tool_hangs;
}

bool recordings_run(void)
{
    bool may_go_on = true;
    for (size_t i = 0; i < recordings.count; i++) {
        if (!run(recordings.at[i]))
            recording_free(recordings.at[i--]);
        else if (flood_holds_time(recordings.at[i]))
            may_go_on = false;
    }
    return may_go_on;
}

void recordings_trigger_out_of_memory(int pid)
{
    for (size_t i = 0; settings.android >= 14 && i < recordings.count; i++) {
        struct recording *recording = recordings.at[i];
        struct amount delay = recording->config.stop_delay_after_oom;
        if (delay.given && !recording->triggered && recording->state < RECORDING_STOPPING) {
            recording->triggered = true;
            recording_start(recording);
            recording->end = awake_time() + delay.value;
            notice_trigger(recording, OOM_TRIGGER);
        }
        for (size_t j = 0; recording->state == RECORDING_STARTED && j < recording->sources.count;
             j++)
            if (recording->sources.at[j].type->out_of_memory)
                recording->sources.at[j].type->out_of_memory(&recording->sources.at[j], pid);
    }
}

void recordings_kill_tools(void)
{
    for (size_t i = recordings.count; i-- > 0;)
        if (recordings.at[i]->owner == OWNER_TOOL)
            recording_free(recordings.at[i]);
}

void recordings_note_sleep(int64_t duration)
{
    for (size_t i = 0; i < recordings.count; i++) {
        struct recording *recording = recordings.at[i];
        if (recording->state != RECORDING_STARTED)
            continue;
        notice_clocks(recording);
        if (recording->config.counts_sleep && recording->config.duration)
            recording->end -= duration;
    }
}

int64_t recordings_first_profile(void)
{
    return first_profile;
}

void recordings_destroy(void)
{
    while (recordings.count)
        recording_free(vec_last(&recordings));
    vec_free(&recordings);
}
