#include "record/android/remote.h"

#include "adb/bridge_lock.h"
#include "adb/sync.h"
#include "base/map.h"
#include "base/proto.h"
#include "base/text.h"
#include "base/wire.h"
#include "protos/ipc.pb-c.h"
#include "record/android/android.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* SELinux lets perfetto write only to the first, and the shell only to the second. */
#define TRACES "/data/misc/perfetto-traces/"
#define HANDOVERS "/data/local/tmp/"
#define PREFIX "heaplapse-"
#define SUFFIX ".pftrace"

#define JAVA_INFIX ".java"

#define CHECKSUM_PATIENCE (30 * MINUTE)

enum { FIELD_SESSION_NAME = 22, MOST_JAVA_FILES = 1000000 };

struct command_text {
    char text[256];
};

static struct command_text with_name(const char *format, const char *name)
{
    struct command_text command;
    snprintf(command.text, sizeof command.text, format, name, name);
    return command;
}

/* Of a file's session. */
struct session_key {
    char text[96];
};

static struct session_key key_of(const char *name, int number)
{
    struct session_key key;
    snprintf(key.text, sizeof key.text, number ? "%s" JAVA_INFIX "%d" : "%s", name, number);
    return key;
}

/* The exit status, or -1 if the command could not be run. With `must_succeed`, any but 0 is a
 * failure too. */
static int run(struct device *device, const char *command, struct bytes input, struct wait wait,
               bool must_succeed, struct buf *output, struct error *err)
{
    struct shell_result result;
    int status = android_call(device, command, input, wait, &result, err) ? result.status : -1;
    if (status > 0 && must_succeed) {
        struct bytes words = text_trim(buf_bytes(&result.errors));
        error_set(err, ERROR_DEVICE, "'%s' failed on the device, with status %d%s%.*s", command,
                  status, words.size ? ": " : "", (int)MIN_OF(words.size, 256),
                  words.size ? (const char *)words.data : "");
    }
    if (output)
        buf_add_bytes(output, buf_bytes(&result.output));
    shell_result_destroy(&result);
    return status;
}

static bool run_checked(struct device *device, const char *command, struct bytes input,
                        struct wait wait, struct buf *output, struct error *err)
{
    return run(device, command, input, wait, true, output, err) == 0;
}

static int status_of(struct device *device, const char *command, struct wait wait,
                     struct error *err)
{
    return run(device, command, (struct bytes){0}, wait, false, NULL, err);
}

/* What is on the device */

/* Takes the name and the file's number from a path of ours. Any other is left alone. */
static bool parse_path(struct bytes path, struct remote *remote, int64_t *number)
{
    if (!bytes_start_with(path, TRACES PREFIX))
        return false;
    path = bytes_after(path, strlen(TRACES));
    size_t length = 0;
    while (length < path.size && path.data[length] &&
           strchr("abcdefghijklmnopqrstuvwxyz0123456789-", path.data[length]))
        length++;
    struct bytes rest = bytes_after(path, length);
    if (bytes_start_with(rest, JAVA_INFIX)) {
        rest = bytes_after(rest, strlen(JAVA_INFIX));
        if (!android_take_number(&rest, number) || !*number || *number > MOST_JAVA_FILES)
            return false;
    }
    if (length >= sizeof remote->name || !bytes_is(rest, SUFFIX))
        return false;
    snprintf(remote->name, sizeof remote->name, "%.*s", (int)length, (const char *)path.data);
    return true;
}

static struct remote *find(const remote_vec *remotes, const char *name)
{
    for (size_t i = 0; i < remotes->count; i++)
        if (strcmp(remotes->at[i].name, name) == 0)
            return &remotes->at[i];
    return NULL;
}

static bool list_files(struct device *device, const struct cancel *cancel, remote_vec *remotes,
                       struct error *err)
{
    struct buf files = {0};
    bool ok = android_run(device, "stat -c '%s %n' " TRACES PREFIX "*", cancel, &files, err);
    for (struct bytes rest = buf_bytes(&files); ok && rest.size;) {
        struct bytes line = bytes_cut(&rest, '\n');
        struct remote named = {0};
        int64_t size, number = 0;
        if (!android_take_number(&line, &size) || !parse_path(text_trim(line), &named, &number))
            continue;
        ok = find(remotes, named.name) || vec_push(remotes, named, err);
        struct remote *remote = ok ? find(remotes, named.name) : &named;
        *(number ? &remote->java_size : &remote->size) += size;
        remote->java_files = MAX_OF(remote->java_files, (int)number);
    }
    buf_destroy(&files);
    return ok;
}

/* One look at the device's processes and sessions. */
struct session_survey {
    struct device *device;
    struct wait wait;
    struct buf processes;
    Ipc__ServiceState *service; /* NULL unless it lists the sessions */
};

/* Destroy it after a failure too. */
static bool survey_take(struct session_survey *survey, struct device *device, struct wait wait,
                        struct error *err)
{
    *survey = (struct session_survey){device, wait};
    struct buf state = {0};
    const struct bytes none = {0};
    if (run(device, "ps -A -w -o PID,ARGS", none, wait, false, &survey->processes, err) >= 0 &&
        run(device, "perfetto --query-raw", none, wait, false, &state, err) == 0)
        survey->service = proto_unpack(&ipc__service_state__descriptor, buf_bytes(&state), err);
    if (survey->service && !survey->service->lists_sessions) {
        proto_free(survey->service);
        survey->service = NULL;
    }
    buf_check(&state, err);
    buf_destroy(&state);
    return !error_is_set(err) && buf_check(&survey->processes, err);
}

static void survey_destroy(struct session_survey *survey)
{
    buf_destroy(&survey->processes);
    proto_free(survey->service);
}

/* The pid of a perfetto command that has this argument; or 0. */
static int32_t find_command(const struct session_survey *survey, const char *argument)
{
    for (struct bytes rest = buf_bytes(&survey->processes); rest.size;) {
        struct bytes line = text_trim(bytes_cut(&rest, '\n'));
        int64_t pid;
        if (!android_take_number(&line, &pid) || pid > INT32_MAX)
            continue;
        line = text_trim(line);
        struct bytes program = bytes_cut(&line, ' ');
        while (line.size &&
               (bytes_is(program, "perfetto") || bytes_is(program, "/system/bin/perfetto")))
            if (bytes_is(bytes_cut(&line, ' '), argument))
                return (int32_t)pid;
    }
    return 0;
}

struct session_state {
    int32_t writer;  /* the command that an earlier release left running; or 0 */
    int32_t stopper; /* the command that has attached to stop it; or 0 */
    bool exists;
    bool has_stopped; /* by itself, as at its size limit; traced keeps it until it is freed */
};

static struct session_state state_of(const struct session_survey *survey, const char *key,
                                     struct error *err)
{
    struct session_state state = {find_command(survey, with_name(TRACES "%s" SUFFIX, key).text),
                                  find_command(survey, with_name("--attach=%s", key).text)};
    state.exists = state.writer || state.stopper;
    for (size_t i = 0; survey->service && i < survey->service->n_sessions; i++) {
        const Ipc__Session *session = survey->service->sessions[i];
        if (session->unique_session_name && strcmp(session->unique_session_name, key) == 0) {
            state.exists = true;
            state.has_stopped = session->state && strcmp(session->state, "DISABLED") == 0;
        }
    }
    if (!survey->service && !state.exists)
        state.exists = status_of(survey->device, with_name("perfetto --is_detached=%s", key).text,
                                 survey->wait, err) == 0;
    return state;
}

static bool is_recording(const struct session_survey *survey, const char *name, struct error *err)
{
    struct session_state state = state_of(survey, name, err);
    return state.exists && !state.has_stopped;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct remote *)a)->name, ((const struct remote *)b)->name);
}

bool remote_list(struct device *device, const struct cancel *cancel, remote_vec *remotes,
                 struct error *err)
{
    struct session_survey survey;
    if (survey_take(&survey, device, wait_for(DEVICE_PATIENCE, cancel), err))
        list_files(device, cancel, remotes, err);
    for (size_t i = 0; !error_is_set(err) && i < remotes->count; i++)
        remotes->at[i].is_recording = is_recording(&survey, remotes->at[i].name, err);
    vec_sort(remotes, compare_names);
    survey_destroy(&survey);
    return !error_is_set(err);
}

bool remote_measure(struct remote *remote, struct device *device, const struct cancel *cancel,
                    struct error *err)
{
    remote_vec all = {0};
    const struct remote *found =
        list_files(device, cancel, &all, err) ? find(&all, remote->name) : NULL;
    if (found) {
        remote->size = found->size;
        remote->java_size = found->java_size;
        remote->java_files = found->java_files;
    } else if (!error_is_set(err)) {
        error_set(err, ERROR_DEVICE, "the device has no recording named %s", remote->name);
        error_advise(err, "'heaplapse collect --list' shows what it has.");
    }
    vec_free(&all);
    return !error_is_set(err);
}

/* The state comes first, so that the size of a finished file is its final one. */
bool remote_refresh(struct remote *remote, struct device *device, const struct cancel *cancel,
                    struct error *err)
{
    struct session_survey survey;
    bool records = survey_take(&survey, device, wait_for(DEVICE_PATIENCE, cancel), err) &&
                   is_recording(&survey, remote->name, err);
    survey_destroy(&survey);
    if (error_is_set(err))
        return false;
    remote->is_recording = records;
    return remote_measure(remote, device, cancel, err);
}

/* Starting and stopping */

static bool start_session(struct device *device, const char *key, struct bytes config,
                          struct wait wait, struct error *err)
{
    struct buf named = {0};
    buf_add_bytes(&named, config);
    wire_add_bytes(&named, FIELD_SESSION_NAME, bytes_of_text(key));
    bool ok =
        buf_check(&named, err) &&
        run_checked(device,
                    with_name("perfetto -c - -o " TRACES "%s" SUFFIX " --detach=%s", key).text,
                    buf_bytes(&named), wait, NULL, err);
    buf_destroy(&named);
    return ok;
}

bool remote_start(struct remote *remote, struct device *device, int64_t wall, struct bytes config,
                  struct bytes handover, const struct cancel *cancel, struct error *err)
{
    struct tm parts = {0};
    char date[32];
    gmtime_r(&(time_t){(time_t)(wall / SECOND)}, &parts);
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", &parts);
    *remote = (struct remote){0};
    snprintf(remote->name, sizeof remote->name, PREFIX "%s-%04x", date,
             (unsigned)(hash_mix((uint64_t)(clock_now() ^ getpid())) & 0xffff));

    struct wait wait = wait_for(DEVICE_PATIENCE, cancel);
    remote->is_recording =
        run_checked(device, with_name("cat > " HANDOVERS "%s.notes", remote->name).text, handover,
                    wait, NULL, err) &&
        start_session(device, remote->name, config, wait, err);
    if (remote->is_recording)
        return true;
    /* The session may have started unheard, and its file is the only way to find it. */
    struct error ignored = {0};
    if (remote_interrupt(remote, device, wait_for(SECOND, NULL), &ignored))
        remote_delete(remote, device, cancel, &ignored);
    return false;
}

bool remote_start_java(struct remote *remote, struct device *device, struct bytes config,
                       const struct cancel *cancel, struct error *err)
{
    return remote_measure(remote, device, cancel, err) &&
           start_session(device, key_of(remote->name, ++remote->java_files).text, config,
                         wait_for(DEVICE_PATIENCE, cancel), err);
}

bool remote_read_handover(const struct remote *remote, struct device *device,
                          const struct cancel *cancel, struct buf *handover, struct error *err)
{
    struct command_text path = with_name(HANDOVERS "%s.notes", remote->name);
    struct sync_status status;
    bridge_lock(device);
    bool ok = sync_stat(device, path.text, wait_for(DEVICE_PATIENCE, cancel), &status, err) &&
              (!status.exists || status.size > MIB ||
               sync_pull(device, path.text, handover, cancel, err));
    bridge_unlock_after_close(device);
    return ok;
}

/* Takes the next step towards a session's end, and tells whether it still exists. It may have ended
 * since the survey, so the commands' statuses mean nothing.
 *
 * The command that stops it runs in the background, so that a lost link does not hang it up in the
 * middle of the final dump. On a session that has stopped by itself it waits for ever, and killing
 * it is what frees that session. A writer handles only its first signal. */
static bool step_to_end(struct remote *remote, int number, const struct session_survey *survey,
                        bool by_force, struct error *err)
{
    struct session_key key = key_of(remote->name, number);
    struct session_state state = state_of(survey, key.text, err);
    struct command_text command = {""};
    int32_t pid = state.writer ? state.writer : state.stopper;
    if (pid && (by_force || state.has_stopped))
        snprintf(command.text, sizeof command.text, "kill -KILL %d", pid);
    else if (state.writer && !remote->was_interrupted)
        snprintf(command.text, sizeof command.text, "kill -TERM %d", pid);
    else if (state.exists && !pid)
        command = with_name("perfetto --attach=%s --stop --background", key.text);
    if (*command.text && status_of(survey->device, command.text, survey->wait, err) >= 0)
        remote->was_interrupted |= state.writer != 0;
    return state.exists;
}

/* Of the Java sessions only the last can still run. */
static bool step_all(struct remote *remote, enum remote_scope scope, struct device *device,
                     struct wait wait, bool by_force, bool *any_exists, struct error *err)
{
    struct session_survey survey;
    *any_exists = false;
    if (survey_take(&survey, device, wait, err) && remote->java_files)
        *any_exists = step_to_end(remote, remote->java_files, &survey, by_force, err);
    if (!error_is_set(err) && scope == REMOTE_ALL)
        *any_exists |= step_to_end(remote, 0, &survey, by_force, err);
    survey_destroy(&survey);
    return !error_is_set(err);
}

bool remote_interrupt(struct remote *remote, struct device *device, struct wait wait,
                      struct error *err)
{
    bool any_exists;
    return step_all(remote, REMOTE_ALL, device, wait, false, &any_exists, err);
}

bool remote_stop(struct remote *remote, enum remote_scope scope, struct device *device,
                 int64_t patience, const struct cancel *cancel, struct error *err)
{
    int64_t deadline = clock_now() + patience;
    bool any_exists = true;
    while (step_all(remote, scope, device, wait_for(DEVICE_PATIENCE, cancel),
                    clock_now() > deadline, &any_exists, err) &&
           any_exists && wait_out(wait_for(50 * MILLISECOND, cancel), err)) {
        if (clock_now() > deadline + DEVICE_PATIENCE) {
            error_set(err, ERROR_DEVICE, "the device has not ended the recording in %s",
                      duration_label(patience).text);
            return error_advise(err, "'heaplapse collect --list' shows when it has.");
        }
    }
    remote->is_recording &= any_exists || scope != REMOTE_ALL;
    return !error_is_set(err) && remote_measure(remote, device, cancel, err);
}

/* Fetching */

struct pull {
    struct buf piece, unused;
    EVP_MD_CTX *digest;
    bool (*take)(void *context, struct buf *data, struct error *err);
    void *context;
    struct error failure;
};

static void pass_on(struct buf *piece)
{
    struct pull *pull = CONTAINER_OF(piece, struct pull, piece);
    buf_add_bytes(&pull->unused, buf_bytes(piece));
    if (piece->size)
        EVP_DigestUpdate(pull->digest, piece->data, piece->size);
    piece->size = 0;
    piece->failed = piece->failed || !buf_check(&pull->unused, &pull->failure) ||
                    !pull->take(pull->context, &pull->unused, &pull->failure);
}

static bool verify(const char *key, struct device *device, EVP_MD_CTX *digest,
                   const struct cancel *cancel, struct error *err)
{
    uint8_t sum[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    struct buf ours = {0}, theirs = {0};
    EVP_DigestFinal_ex(digest, sum, &size);
    buf_add_hex(&ours, bytes_of(sum, size));
    buf_add_char(&ours, ' ');
    bool ok = run_checked(device, with_name("sha256sum " TRACES "%s" SUFFIX, key).text,
                          (struct bytes){0}, wait_for(CHECKSUM_PATIENCE, cancel), &theirs, err) &&
              buf_check(&ours, err) && buf_check(&theirs, err) &&
              (bytes_start_with(buf_bytes(&theirs), buf_text(&ours)) ||
               error_set(err, ERROR_DEVICE, "what came differs from the file on the device"));
    if (!ok)
        error_advise(err, "The device keeps its copy, so 'heaplapse collect' can try again.");
    buf_destroy(&ours);
    buf_destroy(&theirs);
    return ok;
}

bool remote_pull(const struct remote *remote, int number, struct device *device,
                 bool (*take)(void *context, struct buf *data, struct error *err), void *context,
                 size_t *left, const struct cancel *cancel, struct error *err)
{
    struct pull pull = {
        .piece.spill = pass_on, .digest = EVP_MD_CTX_new(), .take = take, .context = context};
    bool ok = (pull.digest && EVP_DigestInit_ex(pull.digest, EVP_sha256(), NULL)) ||
              error_out_of_memory(&pull.failure);
    struct session_key key = key_of(remote->name, number);
    bridge_lock(device);
    if (ok && sync_pull(device, with_name(TRACES "%s" SUFFIX, key.text).text, &pull.piece, cancel,
                        &pull.failure))
        pass_on(&pull.piece);
    bridge_unlock_after_close(device);
    ok = error_is_set(&pull.failure) ? error_copy(err, &pull.failure)
                                     : verify(key.text, device, pull.digest, cancel, err);
    *left = pull.unused.size;
    EVP_MD_CTX_free(pull.digest);
    buf_destroy(&pull.piece);
    buf_destroy(&pull.unused);
    return ok;
}

bool remote_delete(const struct remote *remote, struct device *device, const struct cancel *cancel,
                   struct error *err)
{
    return run_checked(device,
                       with_name("rm -f " TRACES "%s.* " HANDOVERS "%s.notes", remote->name).text,
                       (struct bytes){0}, wait_for(DEVICE_PATIENCE, cancel), NULL, err);
}
