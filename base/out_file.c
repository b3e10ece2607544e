#include "base/out_file.h"

#include "base/file.h"
#include "base/mem.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

/* The temporary files in use. One that finds no slot is only left behind after a signal. */
static char *_Atomic unfinished[16];

static void unfinished_replace(char *old, char *new)
{
    for (size_t i = 0; i < COUNT_OF(unfinished); i++) {
        char *expected = old;
        if (atomic_compare_exchange_strong(&unfinished[i], &expected, new))
            return;
    }
}

void out_file_abandon_all(void)
{
    for (size_t i = 0; i < COUNT_OF(unfinished); i++) {
        char *path = atomic_exchange(&unfinished[i], NULL);
        if (path)
            unlink(path);
    }
}

static void spill(struct buf *buf)
{
    struct out_file *out = CONTAINER_OF(buf, struct out_file, buf);
    if (!buf->failed && !file_write(out->fd, buf->data, buf->size, out->path, &out->failure))
        buf->failed = true;
    buf->size = 0;
}

static bool cannot_write(const char *path, struct error *err)
{
    error_set_errno(err, ERROR_OUTPUT, "cannot write %s", path);
    return error_advise(err, "Name a file in a folder that exists and that you may write to.");
}

static bool refuse_held(struct out_file *out, struct error *err)
{
    out->is_held = true;
    error_set(err, ERROR_OUTPUT, "a running recording is writing %s", out->path);
    return error_advise(err, "Wait for it to end, or choose another name with -o.");
}

/* A file system with no locks holds nothing. */
static bool is_locked(int fd, int kind)
{
    return flock(fd, kind | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

bool out_file_is_claimed(int fd)
{
    bool claimed = is_locked(fd, LOCK_SH);
    flock(fd, LOCK_UN);
    return claimed;
}

static bool is_claimed(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool claimed = fd >= 0 && out_file_is_claimed(fd);
    if (fd >= 0)
        close(fd);
    return claimed;
}

/* Takes `name`, and leaves errno as open() set it. */
static bool keep_temporary(struct out_file *out, char *name)
{
    int code = errno;
    if (out->fd >= 0) {
        out->temporary = name;
        unfinished_replace(NULL, name);
    } else {
        free(name);
    }
    errno = code;
    return out->fd >= 0;
}

static bool open_temporary(struct out_file *out, mode_t mode, struct error *err)
{
    static atomic_uint serial;
    do {
        char *name = mem_format(err, "%s.%ld-%u.part", out->path, (long)getpid(), serial++);
        if (!name)
            return false;
        out->fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (keep_temporary(out, name))
            return true;
    } while (errno == EEXIST);
    return cannot_write(out->path, err);
}

/* All who claim a path lock the one temporary name, and the lock follows the file when that is
 * renamed. So a claim is always at one of the two names, and a killed process leaves none. */
static bool open_claimed(struct out_file *out, mode_t mode, struct error *err)
{
    char *name = mem_format(err, "%s.heaplapse.part", out->path);
    if (!name)
        return false;
    out->fd = open(name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, mode);
    if (out->fd >= 0 && (is_locked(out->fd, LOCK_EX) || !file_is_at(out->fd, name))) {
        free(name);
        return refuse_held(out, err);
    }
    return (keep_temporary(out, name) && ftruncate(out->fd, 0) == 0) ||
           cannot_write(out->path, err);
}

static bool open_output(struct out_file *out, const char *path,
                        bool (*open_beside)(struct out_file *, mode_t, struct error *),
                        struct error *err)
{
    *out = (struct out_file){.buf.spill = spill, .fd = -1};
    bool to_stdout = !path || strcmp(path, "-") == 0;
    out->path = mem_copy_text(to_stdout ? "standard output" : path, err);
    if (!out->path)
        return false;

    struct stat old;
    bool exists = !to_stdout && stat(path, &old) == 0;
    if (to_stdout || (exists && !S_ISREG(old.st_mode))) {
        out->fd =
            to_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_WRONLY | O_CLOEXEC);
        return out->fd >= 0 || cannot_write(out->path, err);
    }
    char *target = exists ? realpath(path, NULL) : NULL; /* replace what a link points at */
    if (target) {
        free(out->path);
        out->path = target;
    }
    if (!open_beside(out, exists ? 0600 : 0666, err))
        return false;
    if (exists)
        out_file_keep_mode(out, &old);
    return !is_claimed(out->path) || refuse_held(out, err);
}

bool out_file_open(struct out_file *out, const char *path, struct error *err)
{
    return open_output(out, path, open_temporary, err);
}

bool out_file_claim(struct out_file *out, const char *path, struct error *err)
{
    return open_output(out, path, open_claimed, err);
}

/* Until the commit its owner must be able to write it, and nobody else to read it. */
void out_file_keep_mode(struct out_file *out, const struct stat *old)
{
    out->mode = old->st_mode & 0777;
    fchmod(out->fd, 0600);
    if (fchown(out->fd, (uid_t)-1, old->st_gid) != 0) /* ours gets no more than everybody did */
        out->mode &= ~(mode_t)S_IRWXG | (out->mode & S_IRWXO) << 3;
}

bool out_file_commit(struct out_file *out, struct error *err)
{
    spill(&out->buf);
    if (error_is_set(&out->failure))
        return error_copy(err, &out->failure);
    if (!buf_check(&out->buf, err))
        return false;

    if (out->mode)
        chmod(out->temporary, out->mode);
    int closed = close(out->fd);
    out->fd = -1;
    if (closed != 0 || (out->temporary && rename(out->temporary, out->path) != 0))
        return cannot_write(out->path, err);
    unfinished_replace(out->temporary, NULL);
    free(out->temporary);
    out->temporary = NULL;
    return true;
}

void out_file_destroy(struct out_file *out)
{
    if (out->temporary) { /* before the close, which ends a claim on that name */
        unlink(out->temporary);
        unfinished_replace(out->temporary, NULL);
    }
    if (out->path && out->fd >= 0)
        close(out->fd);
    free(out->temporary);
    free(out->path);
    buf_destroy(&out->buf);
    *out = (struct out_file){0};
}
