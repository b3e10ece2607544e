#include "record/android/remote.h"

#include "adb/shell.h"
#include "adb/sync.h"
#include "base/map.h"
#include "base/text.h"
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

#define CHECKSUM_PATIENCE (30 * MINUTE)

struct command_text {
    char text[256];
};

static struct command_text with_name(const char *format, const struct remote *remote)
{
    struct command_text command;
    snprintf(command.text, sizeof command.text, format, remote->name, remote->name);
    return command;
}

/* Takes the name from a path that starts with ours. Any other name is left alone. */
static bool parse_name(struct bytes path, char *name, size_t size)
{
    if (!bytes_start_with(path, TRACES PREFIX))
        return false;
    path = bytes_after(path, strlen(TRACES));
    size_t length = 0;
    while (length < path.size && path.data[length] &&
           strchr("abcdefghijklmnopqrstuvwxyz0123456789-", path.data[length]))
        length++;
    if (length >= size || !bytes_is(bytes_after(path, length), SUFFIX))
        return false;
    snprintf(name, size, "%.*s", (int)length, (const char *)path.data);
    return true;
}

/* The pid in a line of ps, if that is the command which writes this file. */
static int32_t find_writer(struct bytes processes, const struct remote *remote)
{
    struct command_text path = with_name(TRACES "%s" SUFFIX, remote);
    while (processes.size) {
        struct bytes line = text_trim(bytes_cut(&processes, '\n'));
        int64_t pid;
        if (!android_take_number(&line, &pid) || pid > INT32_MAX)
            continue;
        line = text_trim(line);
        struct bytes program = bytes_cut(&line, ' ');
        while (line.size &&
               (bytes_is(program, "perfetto") || bytes_is(program, "/system/bin/perfetto")))
            if (bytes_is(bytes_cut(&line, ' '), path.text))
                return (int32_t)pid;
    }
    return 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct remote *)a)->name, ((const struct remote *)b)->name);
}

/* The processes are listed first, so that the size of a finished file is its final one. */
bool remote_list(struct device *device, const struct cancel *cancel, remote_vec *remotes,
                 struct error *err)
{
    struct buf processes = {0}, files = {0};
    bool ok = android_run(device, "ps -A -w -o PID,ARGS", cancel, &processes, err) &&
              android_run(device, "stat -c '%s %n' " TRACES PREFIX "*", cancel, &files, err);
    for (struct bytes rest = buf_bytes(&files); ok && rest.size;) {
        struct bytes line = bytes_cut(&rest, '\n');
        struct remote remote = {0};
        if (android_take_number(&line, &remote.size) &&
            parse_name(text_trim(line), remote.name, sizeof remote.name)) {
            remote.pid = find_writer(buf_bytes(&processes), &remote);
            ok = vec_push(remotes, remote, err);
        }
    }
    vec_sort(remotes, compare_names);
    buf_destroy(&processes);
    buf_destroy(&files);
    return ok;
}

bool remote_refresh(struct remote *remote, struct device *device, const struct cancel *cancel,
                    struct error *err)
{
    remote_vec all = {0};
    bool found = false, ok = remote_list(device, cancel, &all, err);
    for (size_t i = 0; ok && !found && i < all.count; i++) {
        found = strcmp(all.at[i].name, remote->name) == 0;
        if (found) {
            remote->size = all.at[i].size;
            remote->pid = all.at[i].pid;
        }
    }
    vec_free(&all);
    if (!ok || found)
        return ok;
    error_set(err, ERROR_DEVICE, "the device has no recording named %s", remote->name);
    return error_advise(err, "'heaplapse collect --list' shows what it has.");
}

/* Unlike android_run(), it fails when the command does. */
static bool run_checked(struct device *device, const char *command, struct bytes input,
                        struct wait wait, struct buf *output, struct error *err)
{
    struct shell_result result;
    bool ok = shell_run(device, command, input, wait, &result, err);
    if (ok && result.status != 0) {
        struct bytes words = text_trim(buf_bytes(&result.errors));
        ok = error_set(err, ERROR_DEVICE, "'%s' failed on the device, with status %d%s%.*s",
                       command, result.status, words.size ? ": " : "", (int)MIN_OF(words.size, 256),
                       words.size ? (const char *)words.data : "");
    }
    if (output)
        buf_add_bytes(output, buf_bytes(&result.output));
    shell_result_destroy(&result);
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
    if (run_checked(device, with_name("cat > " HANDOVERS "%s.notes", remote).text, handover, wait,
                    NULL, err) &&
        run_checked(device, with_name("perfetto -c - -o " TRACES "%s" SUFFIX " -d", remote).text,
                    config, wait, NULL, err))
        return true;
    struct error ignored = {0};
    remote_delete(remote, device, cancel, &ignored);
    return false;
}

bool remote_read_handover(const struct remote *remote, struct device *device,
                          const struct cancel *cancel, struct buf *handover, struct error *err)
{
    struct command_text path = with_name(HANDOVERS "%s.notes", remote);
    struct sync_status status;
    return sync_stat(device, path.text, wait_for(DEVICE_PATIENCE, cancel), &status, err) &&
           (!status.exists || status.size > MIB ||
            sync_pull(device, path.text, handover, cancel, err));
}

/* perfetto handles only the first signal: a second would kill it in the middle of its final dump.
 * It may have ended since we looked, so the command's status means nothing. */
bool remote_interrupt(struct remote *remote, struct device *device, struct wait wait,
                      struct error *err)
{
    if (remote->was_interrupted)
        return true;
    char command[32];
    struct shell_result result;
    snprintf(command, sizeof command, "kill -TERM %d", remote->pid);
    remote->was_interrupted = shell_run(device, command, (struct bytes){0}, wait, &result, err);
    shell_result_destroy(&result);
    return remote->was_interrupted;
}

bool remote_stop(struct remote *remote, struct device *device, int64_t patience,
                 const struct cancel *cancel, struct error *err)
{
    bool ok =
        remote_refresh(remote, device, cancel, err) &&
        (!remote->pid || remote_interrupt(remote, device, wait_for(DEVICE_PATIENCE, cancel), err));
    for (int64_t deadline = clock_now() + patience; ok && remote->pid;) {
        if (clock_now() > deadline) {
            error_set(err, ERROR_DEVICE, "the device has not ended the recording in %s",
                      duration_label(patience).text);
            return error_advise(err, "'heaplapse collect --list' shows when it has.");
        }
        ok = wait_out(wait_for(100 * MILLISECOND, cancel), err) &&
             remote_refresh(remote, device, cancel, err);
    }
    return ok;
}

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

static bool verify(const struct remote *remote, struct device *device, EVP_MD_CTX *digest,
                   const struct cancel *cancel, struct error *err)
{
    uint8_t sum[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    struct buf ours = {0}, theirs = {0};
    EVP_DigestFinal_ex(digest, sum, &size);
    buf_add_hex(&ours, bytes_of(sum, size));
    buf_add_char(&ours, ' ');
    bool ok = run_checked(device, with_name("sha256sum " TRACES "%s" SUFFIX, remote).text,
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

bool remote_pull(const struct remote *remote, struct device *device,
                 bool (*take)(void *context, struct buf *data, struct error *err), void *context,
                 size_t *left, const struct cancel *cancel, struct error *err)
{
    struct pull pull = {
        .piece.spill = pass_on, .digest = EVP_MD_CTX_new(), .take = take, .context = context};
    bool ok = (pull.digest && EVP_DigestInit_ex(pull.digest, EVP_sha256(), NULL)) ||
              error_out_of_memory(&pull.failure);
    if (ok && sync_pull(device, with_name(TRACES "%s" SUFFIX, remote).text, &pull.piece, cancel,
                        &pull.failure))
        pass_on(&pull.piece);
    ok = error_is_set(&pull.failure) ? error_copy(err, &pull.failure)
                                     : verify(remote, device, pull.digest, cancel, err);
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
                       with_name("rm -f " TRACES "%s" SUFFIX " " HANDOVERS "%s.notes", remote).text,
                       (struct bytes){0}, wait_for(DEVICE_PATIENCE, cancel), NULL, err);
}
