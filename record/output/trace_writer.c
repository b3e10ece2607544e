#include "record/output/trace_writer.h"

#include "base/file.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool spool_open(struct spool *spool, const char *path, struct error *err)
{
    struct out_file file;
    out_file_open(&file, path, err);
    return spool_take(spool, &file, err);
}

bool spool_take(struct spool *spool, struct out_file *file, struct error *err)
{
    *spool = (struct spool){*file, .fd = -1};
    *file = (struct out_file){0};
    pthread_mutex_init(&spool->lock, NULL);
    if (error_is_set(err))
        return false;
    spool->fd = fcntl(spool->file.fd, F_DUPFD_CLOEXEC, 0);
    return spool->fd >= 0 ||
           error_set_errno(err, ERROR_OUTPUT, "cannot write %s", spool->file.path);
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
