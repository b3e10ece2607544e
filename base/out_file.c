#include "base/out_file.h"

#include "base/file.h"
#include "base/mem.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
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

static bool open_temporary(struct out_file *out, struct error *err)
{
    static atomic_uint serial;
    do {
        char *name = mem_format(err, "%s.%ld-%u.part", out->path, (long)getpid(), serial++);
        if (!name)
            return false;
        out->fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (out->fd >= 0) {
            out->temporary = name;
            unfinished_replace(NULL, name);
            return true;
        }
        int code = errno;
        free(name);
        errno = code;
    } while (errno == EEXIST);
    return cannot_write(out->path, err);
}

bool out_file_open(struct out_file *out, const char *path, struct error *err)
{
    *out = (struct out_file){.buf.spill = spill, .fd = -1};
    bool to_stdout = !path || strcmp(path, "-") == 0;
    out->path = mem_copy_text(to_stdout ? "standard output" : path, err);
    if (!out->path)
        return false;

    struct stat status;
    if (to_stdout) {
        out->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (stat(path, &status) != 0) {
        return open_temporary(out, err);
    } else if (S_ISREG(status.st_mode)) {
        char *target = realpath(path, NULL); /* replace what a link points at, not the link */
        if (target) {
            free(out->path);
            out->path = target;
        }
        return open_temporary(out, err);
    } else {
        out->fd = open(path, O_WRONLY | O_CLOEXEC);
    }
    return out->fd >= 0 || cannot_write(out->path, err);
}

bool out_file_commit(struct out_file *out, struct error *err)
{
    spill(&out->buf);
    if (error_is_set(&out->failure))
        return error_copy(err, &out->failure);
    if (!buf_check(&out->buf, err))
        return false;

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
    if (out->path && out->fd >= 0)
        close(out->fd);
    if (out->temporary) {
        unlink(out->temporary);
        unfinished_replace(out->temporary, NULL);
    }
    free(out->temporary);
    free(out->path);
    buf_destroy(&out->buf);
    *out = (struct out_file){0};
}

bool out_file_spare_input(const char *output, const char *input, struct error *err)
{
    if (!output || !input || !file_is_same(output, input))
        return true;
    error_set(err, ERROR_USAGE, "writing %s would replace the input", output);
    return error_advise(err, "Choose another name with -o.");
}
