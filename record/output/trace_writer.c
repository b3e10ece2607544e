#include "record/output/trace_writer.h"

#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool spool_open(struct spool *spool, const char *path, struct error *err)
{
    *spool = (struct spool){.fd = -1};
    pthread_mutex_init(&spool->lock, NULL);
    struct stat status;
    if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode))) {
        error_set(err, ERROR_OUTPUT, "cannot write the trace to %s: it is no plain file", path);
        return error_advise(err, "The trace is read back as it grows. Name a file with -o.");
    }
    if (!out_file_open(&spool->file, path, err))
        return false;
    spool->fd = fcntl(spool->file.fd, F_DUPFD_CLOEXEC, 0);
    return spool->fd >= 0 || error_set_errno(err, ERROR_OUTPUT, "cannot write %s", path);
}

bool spool_publish(struct spool *spool, struct error *err)
{
    if (!spool->is_published)
        spool->is_published = out_file_commit(&spool->file, err);
    return spool->is_published;
}

void spool_close(struct spool *spool)
{
    if (spool->fd >= 0)
        close(spool->fd);
    out_file_destroy(&spool->file);
    pthread_mutex_destroy(&spool->lock);
}

bool spool_append(struct spool *spool, struct bytes records, struct error *err)
{
    pthread_mutex_lock(&spool->lock);
    bool ok = !error_is_set(&spool->failure) &&
              file_write(spool->fd, records.data, records.size, spool->file.path, &spool->failure);
    if (ok) {
        spool->size += (int64_t)records.size;
    } else {
        error_copy(err, &spool->failure);
        /* If this fails too, readers still cope with the half packet at the end. */
        if (ftruncate(spool->fd, (off_t)spool->size) != 0)
            error_advise(err, "The trace ends in half a packet.");
    }
    pthread_mutex_unlock(&spool->lock);
    return ok;
}

bool spool_sync(struct spool *spool, struct error *err)
{
    return fsync(spool->fd) == 0 ||
           error_set_errno(err, ERROR_OUTPUT, "cannot write %s", spool->file.path);
}

const char *spool_path(const struct spool *spool)
{
    return spool->is_published ? spool->file.path : spool->file.temporary;
}

int64_t spool_free_space(const struct spool *spool)
{
    struct statvfs disk;
    if (fstatvfs(spool->fd, &disk) != 0)
        return -1;
    return (int64_t)disk.f_bavail * (int64_t)disk.f_frsize;
}
