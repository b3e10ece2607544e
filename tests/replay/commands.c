#include "commands.h"

#include "adbd/adbd.h"
#include "adbd/keys.h"
#include "base/file.h"
#include "events.h"
#include "phone/cable.h"
#include "phone/clock.h"
#include "phone/storage.h"
#include "settings.h"
#include "traced/recording.h"
#include "traced/rival.h"

#include <stdio.h>

struct call {
    json_t *words, *result;
    struct error *err;
};

struct appointment {
    int64_t time;
    json_t *words;
};

static VEC(struct appointment) appointments;

/* NULL past the last. */
static const char *word(const struct call *call, size_t index)
{
    return json_string_value(json_array_get(call->words, index));
}

static bool has_word(const struct call *call, const char *wanted)
{
    for (size_t i = 2; word(call, i); i++)
        if (same(word(call, i), wanted))
            return true;
    return false;
}

static void fail(struct call *call, const char *why)
{
    error_set(call->err, ERROR_USAGE, "%s %s: %s", word(call, 0), word(call, 1), why);
}

static void install(struct call *call)
{
    package_install(word(call, 1), has_word(call, "profileable"), has_word(call, "debuggable"));
}

static void uninstall(struct call *call)
{
    package_uninstall(word(call, 1));
}

static void launch(struct call *call)
{
    struct process *process = process_launch(word(call, 1));
    if (process && has_word(call, "isolated"))
        process->uid = FIRST_ISOLATED_UID + process->pid % 1000;
    if (process)
        call->result = json_integer(process->pid);
    else
        fail(call, "not installed");
}

static void kill_process(struct call *call)
{
    const struct process *process = process_find_named(word(call, 1));
    const char *reason = word(call, 2) ? word(call, 2) : "stop";
    if (!process)
        fail(call, "not running");
    else if (same(reason, "stop") && package_find(process->name))
        package_force_stop(word(call, 1));
    else if (!process_kill(process->pid, reason))
        fail(call, "no such reason");
}

static void log_line(struct call *call)
{
    const struct process *app = process_find_named(settings.app);
    log_add(app ? app->pid : 1, 'I', word(call, 1), "%s", word(call, 2));
}

static void suspend(struct call *call)
{
    int64_t duration;
    if (duration_parse(word(call, 1), &duration, call->err)) {
        time_sleep(duration);
        recordings_note_sleep(duration);
    }
}

static void advance(struct call *call)
{
    int64_t duration;
    if (duration_parse(word(call, 1), &duration, call->err))
        time_advance(duration);
}

static void reboot(void)
{
    cable_unplug(); /* which ends those of consumers */
    for (size_t i = recordings.count; i-- > 0;)
        if (recordings.at[i]->owner != OWNER_CONSUMER)
            recording_free(recordings.at[i]);
    package_force_stop(settings.app);
    time_reboot();
}

static void rival(struct call *call)
{
    rival_start(word(call, 1), call->err);
}

static void trust(struct call *call)
{
    struct buf key = {0};
    if (file_load(word(call, 1), 4 * KIB, &key, call->err) && !keys_trust(buf_bytes(&key)))
        fail(call, "not one of adb's public keys");
    buf_destroy(&key);
}

static void at(struct call *call)
{
    struct appointment appointment = {0};
    if (!duration_parse(word(call, 1), &appointment.time, call->err))
        return;
    appointment.words = json_array();
    for (size_t i = 2; word(call, i); i++)
        json_array_append(appointment.words, json_array_get(call->words, i));
    PUSH(&appointments, appointment);
}

static void set(struct call *call)
{
    for (size_t i = 1; word(call, i); i++)
        settings_assign(word(call, i), call->err);
}

static void property(struct call *call)
{
    property_set(word(call, 1), word(call, 2));
}

static void events(struct call *call)
{
    call->result = events_list(word(call, 1));
}

static void file(struct call *call)
{
    const struct buf *content = store_find(&files, word(call, 1));
    if (content)
        call->result = json_of_hex(buf_bytes(content));
    else
        fail(call, "no such file");
}

static json_t *describe_recording(const struct recording *recording)
{
    static const char *const states[] = {"configured", "started", "stopping", "stopped"};
    static const char *const owners[] = {"consumer", "detached", "perfetto", "rival"};
    json_t *buffers = json_array();
    for (size_t i = 0; i < recording->config.buffers.count; i++) {
        const struct buffer *buffer = &recording->buffers[i];
        json_array_append_new(
            buffers, json_pack("{sIsIsIsI}", "size_bytes", (json_int_t)buffer->size, "used_bytes",
                               (json_int_t)buffer->queue.size, "written_bytes",
                               (json_int_t)buffer->bytes_written, "lost_chunks",
                               (json_int_t)buffer->chunks_overwritten + buffer->chunks_discarded));
    }
    return json_pack("{sisssssosbso}", "id", recording->id, "state", states[recording->state],
                     "owner", owners[recording->owner], "name",
                     json_of_bytes(recording->config.name), "heaps", recording->profiles_heap,
                     "buffers", buffers);
}

static void state(struct call *call)
{
    json_t *processes = json_array(), *listed = json_array(), *sizes = json_object();
    for (size_t i = 0; i < android.processes.count; i++) {
        const struct process *process = &android.processes.at[i];
        json_array_append_new(processes,
                              json_pack("{sisisiso}", "pid", process->pid, "ppid", process->ppid,
                                        "uid", process->uid, "name", json_of_text(process->name)));
    }
    for (size_t i = 0; i < recordings.count; i++)
        json_array_append_new(listed, describe_recording(recordings.at[i]));
    for (size_t i = 0; i < files.count; i++)
        json_object_set_new(sizes, files.at[i].name,
                            json_integer((json_int_t)files.at[i].content.size));
    call->result = json_pack("{sIsIsbsososo}", "now", (json_int_t)boot_time(), "steps",
                             (json_int_t)cable_step_count(), "plugged", cable_is_plugged(),
                             "processes", processes, "recordings", listed, "files", sizes);
}

static const struct command {
    const char *name;
    size_t least_arguments;
    void (*run)(struct call *call);
    void (*act)(void); /* instead, for one with no arguments and no result */
} commands[] = {
    {"install", 1, install},
    {"uninstall", 1, uninstall},
    {"launch", 1, launch},
    {"kill", 1, kill_process},
    {"log", 2, log_line},
    {"suspend", 1, suspend},
    {"advance", 1, advance},
    {"rival", 0, rival},
    {"end_rivals", .act = rivals_end},
    {"unplug", .act = cable_unplug},
    {"plug", .act = cable_plug},
    {"reboot", .act = reboot},
    {"accept", .act = adbd_accept_dialogs},
    {"trust", 1, trust},
    {"at", 2, at},
    {"set", 0, set},
    {"property", 2, property},
    {"state", 0, state},
    {"events", 0, events},
    {"file", 1, file},
};

json_t *command_run(json_t *words, struct error *err)
{
    struct call call = {words, json_null(), err};
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++) {
        if (!word(&call, command->least_arguments) || !word(&call, 0) ||
            !same(word(&call, 0), command->name))
            continue;
        if (command->act)
            command->act();
        else
            command->run(&call);
        return error_is_set(err) ? NULL : call.result;
    }
    error_set(err, ERROR_USAGE, "no such command, or too few arguments");
    return NULL;
}

void commands_run_due(void)
{
    int64_t origin = recordings_first_profile();
    for (size_t i = 0; origin != NEVER && i < appointments.count; i++) {
        struct appointment appointment = appointments.at[i];
        if (!has_come(origin + appointment.time))
            continue;
        REMOVE(&appointments, i);
        i--;
        struct error err = {0};
        json_decref(command_run(appointment.words, &err));
        json_decref(appointment.words);
        if (error_is_set(&err))
            fprintf(stderr, "replay-device: %s\n", err.cause);
    }
}

void commands_destroy(void)
{
    for (size_t i = 0; i < appointments.count; i++)
        json_decref(appointments.at[i].words);
    vec_free(&appointments);
}
