#include "base/file.h"

#include "base/fault.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int file_open(const char *path, struct error *err)
{
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        error_set_errno(err, ERROR_INPUT, "cannot read %s", path);
        error_advise(err, "Check the path and its permissions.");
    }
    return fd;
}

ssize_t file_read(int fd, void *data, size_t size, const char *path, struct error *err)
{
    ssize_t got;
    do {
        errno = EIO;
        got = fault_strikes(FAULT_READ) ? -1 : read(fd, data, size);
    } while (got < 0 && errno == EINTR);
    if (got < 0) {
        error_set_errno(err, ERROR_INPUT, "cannot read %s", path);
        error_advise(err, errno == EISDIR ? "Name a file in it." : "Check the file and its disk.");
    }
    return got;
}

bool file_write(int fd, const void *data, size_t size, const char *path, struct error *err)
{
    for (struct bytes rest = bytes_of(data, size); rest.size;) {
        errno = ENOSPC;
        ssize_t written = fault_strikes(FAULT_WRITE) ? -1 : write(fd, rest.data, rest.size);
        if (written >= 0) {
            rest = bytes_after(rest, (size_t)written);
        } else if (errno != EINTR) {
            error_set_errno(err, ERROR_OUTPUT, "cannot write %s", path);
            return error_advise(err, "Free some space there, or choose another place with -o.");
        }
    }
    return true;
}

bool file_load(const char *path, size_t limit, struct buf *out, struct error *err)
{
    enum { CHUNK_SIZE = 64 * 1024 };
    int fd = file_open(path, err);
    if (fd < 0)
        return false;

    size_t total = 0;
    ssize_t got = 1;
    for (char *room; got > 0 && total <= limit && (room = buf_reserve(out, CHUNK_SIZE));) {
        got = file_read(fd, room, CHUNK_SIZE, path, err);
        out->size += (size_t)MAX_OF(got, 0);
        total += (size_t)MAX_OF(got, 0);
    }
    close(fd);
    if (total > limit) {
        error_set(err, ERROR_INPUT, "%s is larger than %s", path, size_label((int64_t)limit).text);
        return error_advise(err, "Check that it is the file you meant.");
    }
    return got >= 0 && buf_check(out, err);
}

bool file_load_text(const char *path, size_t limit, struct buf *out, struct error *err)
{
    struct buf raw = {0};
    bool ok = file_load(path, limit, &raw, err) &&
              (text_decode(out, buf_bytes(&raw), err) || error_prefix(err, "%s", path));
    buf_destroy(&raw);
    return ok;
}

bool file_is_same(const char *a, const char *b)
{
    struct stat one, other;
    return stat(a, &one) == 0 && stat(b, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

bool file_is_at(int fd, const char *path)
{
    struct stat one, other;
    return fstat(fd, &one) == 0 && stat(path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

bool directory_create(const char *path, struct error *err)
{
    char *partial = mem_copy_text(path, err);
    if (!partial)
        return false;
    /* A parent that cannot be made shows as the failure of the last step. */
    for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(partial, 0777);
        *slash = '/';
    }
    free(partial);

    struct stat status;
    if (mkdir(path, 0777) == 0 ||
        (errno == EEXIST && stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return true;
    error_set_errno(err, ERROR_OUTPUT, "cannot create the folder %s", path);
    return error_advise(err, "Choose a place that you may write to.");
}
