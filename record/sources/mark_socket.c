#include "record/sources/mark_socket.h"

#include "base/file.h"
#include "base/json.h"
#include "base/mem.h"
#include "base/socket.h"
#include "base/text.h"
#include "base/units.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* The recording may be busy with a Java dump, and then has to take ours. */
#define ANSWER_PATIENCE (10 * MINUTE)

enum { LINE_LIMIT = 16384, LONGEST_BASE = 64 };

bool mark_request_init(struct mark_request *request, const char *name, bool dumps,
                       struct error *err)
{
    struct buf valid = {0};
    text_add_valid(&valid, bytes_of_text(name));
    bool ok = buf_check(&valid, err);
    if (ok && (valid.size == 0 || valid.size > MARK_NAME_LIMIT))
        ok = error_set(err, ERROR_USAGE, "a mark's name takes 1 to %d bytes of UTF-8",
                       MARK_NAME_LIMIT);
    snprintf(request->name, sizeof request->name, "%s", buf_text(&valid));
    request->dumps = dumps;
    buf_destroy(&valid);
    return ok;
}

/* A socket's path is short, so a base that is too long is passed over. */
static const char *choose_base(void)
{
    static const char *const variables[] = {"XDG_RUNTIME_DIR", "TMPDIR"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *base = getenv(variables[i]);
        if (base && *base == '/' && strlen(base) <= LONGEST_BASE && access(base, W_OK) == 0)
            return base;
    }
    return "/tmp";
}

static char *open_folder(struct error *err)
{
    char *folder = mem_format(err, "%s/heaplapse-%ld", choose_base(), (long)getuid());
    if (!folder)
        return NULL;
    struct stat status;
    if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || lstat(folder, &status) != 0) {
        error_set_errno(err, ERROR_OUTPUT, "cannot create %s", folder);
    } else if (!S_ISDIR(status.st_mode) || status.st_uid != getuid() || (status.st_mode & 077)) {
        error_set(err, ERROR_OUTPUT, "%s is not a folder of yours alone", folder);
    } else {
        return folder;
    }
    error_advise(err, "Point XDG_RUNTIME_DIR at a private folder.");
    free(folder);
    return NULL;
}

static bool listen_on(struct mark_socket *listener, struct error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", listener->path);
    listener->fd = socket(AF_UNIX, SOCK_STREAM, 0);
    return (listener->fd >= 0 && fcntl(listener->fd, F_SETFD, FD_CLOEXEC) == 0 &&
            fcntl(listener->fd, F_SETFL, O_NONBLOCK) == 0 &&
            bind(listener->fd, (struct sockaddr *)&address, sizeof address) == 0 &&
            listen(listener->fd, SOMAXCONN) == 0) ||
           error_set_errno(err, ERROR_OUTPUT, "cannot listen on %s", listener->path);
}

bool mark_socket_open(struct mark_socket *listener, const char *trace, struct error *err)
{
    static atomic_uint serial;
    *listener = (struct mark_socket){.fd = -1};
    char *folder = open_folder(err), *target = realpath(trace, NULL);
    if (folder)
        listener->path = mem_format(err, "%s/%ld-%u", folder, (long)getpid(), serial++);
    if (listener->path)
        listener->link = mem_format(err, "%s.trace", listener->path);
    bool ok = listener->path && listener->link;
    if (ok) {
        unlink(listener->path); /* left by a process that had our pid */
        unlink(listener->link);
        ok = listen_on(listener, err) &&
             (symlink(target ? target : trace, listener->link) == 0 ||
              error_set_errno(err, ERROR_OUTPUT, "cannot create %s", listener->link));
    }
    free(folder);
    free(target);
    if (!ok)
        mark_socket_close(listener);
    return ok;
}

void mark_socket_close(struct mark_socket *listener)
{
    if (listener->path && listener->link) {
        unlink(listener->link);
        unlink(listener->path);
    }
    if (listener->path && listener->fd >= 0)
        close(listener->fd);
    free(listener->path);
    free(listener->link);
    *listener = (struct mark_socket){0};
}

static bool write_line(struct stream *stream, json_t *value, struct error *err)
{
    struct buf line = {0};
    json_add_line(&line, value);
    bool ok = buf_check(&line, err) &&
              stream_write(stream, buf_bytes(&line), wait_for(5 * SECOND, NULL), err);
    buf_destroy(&line);
    return ok;
}

/* NULL if no whole line of JSON comes. */
static json_t *read_line(struct stream *stream, struct wait wait)
{
    struct error ignored = {0};
    char line[LINE_LIMIT];
    for (size_t size = 0; size < sizeof line;) {
        ssize_t got = stream_read(stream, line + size, sizeof line - size, wait, &ignored);
        if (got <= 0)
            break;
        size += (size_t)got;
        if (line[size - 1] == '\n')
            return json_loadb(line, size, 0, NULL);
    }
    return NULL;
}

struct stream *mark_socket_receive(struct mark_socket *listener, struct wait wait,
                                   struct mark_request *request)
{
    struct error ignored = {0};
    if (!wait_until_ready(wait, listener->path ? listener->fd : -1, POLLIN, &ignored))
        return NULL;
    int fd = accept(listener->fd, NULL, NULL);
    struct stream *sender = fd >= 0 ? socket_adopt(fd, &ignored) : NULL;
    json_t *line = sender ? read_line(sender, wait_for(5 * SECOND, wait.cancel)) : NULL;
    const char *name;
    int dumps;
    if (!line || json_unpack(line, "{ss sb}", "name", &name, "dump", &dumps) != 0 ||
        !mark_request_init(request, name, dumps, &ignored)) {
        stream_close(sender); /* it only looked whether we are here */
        sender = NULL;
    }
    json_decref(line);
    return sender;
}

void mark_socket_answer(struct stream *sender, const struct mark_receipt *receipt,
                        const struct error *failure)
{
    struct error ignored = {0};
    write_line(sender,
               json_pack("{sI sI sI si so so}", "ts", (json_int_t)receipt->ts, "elapsed",
                         (json_int_t)receipt->elapsed, "java_dumps",
                         (json_int_t)receipt->java_dumps, "error", (int)failure->kind, "cause",
                         json_of_text(failure->cause), "remedy", json_of_text(failure->remedy)),
               &ignored);
    stream_close(sender);
}

/* Whether a recording listens at `path`. What a killed one left is removed. */
static bool is_alive(const char *path, const char *link)
{
    struct error failure = {0};
    struct stream *probe = socket_connect_unix(path, wait_for(SECOND, NULL), &failure);
    stream_close(probe);
    if (failure.kind == ERROR_GONE) {
        unlink(path);
        unlink(link);
    }
    return probe != NULL;
}

/* Appends the socket's path, if exactly one recording fits. */
static bool find_recording(const char *trace, struct buf *found, struct error *err)
{
    char *folder = open_folder(err);
    DIR *entries = folder ? opendir(folder) : NULL;
    struct buf traces = {0};
    int count = 0;
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        char link[PATH_MAX], path[PATH_MAX], target[PATH_MAX] = "";
        snprintf(link, sizeof link, "%s/%s", folder, entry->d_name);
        snprintf(path, sizeof path, "%s/%.*s", folder, (int)strcspn(entry->d_name, "."),
                 entry->d_name);
        if (readlink(link, target, sizeof target - 1) < 0 || !is_alive(path, link) ||
            (trace && !file_is_same(trace, link)))
            continue;
        if (count++ == 0)
            buf_add_text(found, path);
        buf_printf(&traces, "\n  %s", target);
    }
    if (count == 0) {
        error_set(err, ERROR_GONE, "no recording%s%s is running", trace ? " to " : "",
                  trace ? trace : "");
        error_advise(err, "Start 'heaplapse record' first, as the same user on this machine.");
    } else if (count > 1) {
        error_set(err, ERROR_USAGE, "%d recordings are running", count);
        error_advise(err, "Choose one with --recording FILE:%s", buf_text(&traces));
    }
    if (entries)
        closedir(entries);
    buf_destroy(&traces);
    free(folder);
    return !error_is_set(err) && buf_check(found, err);
}

static bool read_answer(struct stream *stream, struct mark_receipt *receipt, struct error *err)
{
    json_t *line = read_line(stream, wait_for(ANSWER_PATIENCE, NULL));
    json_int_t ts, elapsed, dumps;
    const char *cause, *remedy;
    int kind;
    bool ok = line &&
              json_unpack(line, "{sI sI sI si ss ss}", "ts", &ts, "elapsed", &elapsed, "java_dumps",
                          &dumps, "error", &kind, "cause", &cause, "remedy", &remedy) == 0;
    if (ok) {
        *receipt = (struct mark_receipt){ts, elapsed, dumps};
        if (kind != ERROR_NONE) {
            error_set(err, kind == ERROR_NO_DATA ? ERROR_NO_DATA : ERROR_DEVICE, "%s", cause);
            error_advise(err, "%s", remedy);
        }
    }
    json_decref(line);
    return ok;
}

bool mark_socket_send(const char *trace, const struct mark_request *request,
                      struct mark_receipt *receipt, struct error *err)
{
    struct buf path = {0};
    const char *ours = getenv(MARK_SOCKET_VARIABLE);
    *receipt = (struct mark_receipt){0};
    if (!trace && ours && *ours)
        buf_add_text(&path, ours);
    else
        find_recording(trace, &path, err);

    struct error failure = {0};
    struct stream *stream =
        error_is_set(err) ? NULL
                          : socket_connect_unix(buf_text(&path), wait_for(MINUTE, NULL), &failure);
    if (!stream ||
        !write_line(
            stream,
            json_pack("{so sb}", "name", json_of_text(request->name), "dump", request->dumps),
            &failure) ||
        !read_answer(stream, receipt, err)) {
        error_set(err, ERROR_GONE, "the recording has ended, so the mark was not stored");
        error_advise(err, "See what 'heaplapse record' printed.");
    }
    stream_close(stream);
    buf_destroy(&path);
    return !error_is_set(err);
}
