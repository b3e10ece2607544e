#include "record/output/trace_writer.h"

#include "base/file.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool trace_writer_open(struct trace_writer *writer, const char *path, struct error *err)
{
    struct out_file file;
    out_file_open(&file, path, err);
    return trace_writer_take(writer, &file, err);
}

bool trace_writer_take(struct trace_writer *writer, struct out_file *file, struct error *err)
{
    *writer = (struct trace_writer){*file, .fd = -1};
    *file = (struct out_file){0};
    pthread_mutex_init(&writer->lock, NULL);
    if (error_is_set(err))
        return false;
    writer->fd = fcntl(writer->file.fd, F_DUPFD_CLOEXEC, 0);
    return writer->fd >= 0 ||
           error_set_errno(err, ERROR_OUTPUT, "cannot write %s", writer->file.path);
}

bool trace_writer_publish(struct trace_writer *writer, struct error *err)
{
    if (!writer->is_published)
        writer->is_published = out_file_commit(&writer->file, err);
    return writer->is_published;
}

void trace_writer_close(struct trace_writer *writer)
{
    if (writer->fd >= 0)
        close(writer->fd);
    out_file_destroy(&writer->file);
    pthread_mutex_destroy(&writer->lock);
}

bool trace_writer_append(struct trace_writer *writer, struct bytes records, struct error *err)
{
    pthread_mutex_lock(&writer->lock);
    bool ok = !error_is_set(&writer->failure) && file_write(writer->fd, records.data, records.size,
                                                            writer->file.path, &writer->failure);
    if (ok) {
        writer->size += (int64_t)records.size;
    } else {
        error_copy(err, &writer->failure);
        /* If this fails too, readers still cope with the half packet at the end. */
        if (ftruncate(writer->fd, (off_t)writer->size) != 0)
            error_advise(err, "The trace ends in half a packet.");
    }
    pthread_mutex_unlock(&writer->lock);
    return ok;
}

bool trace_writer_sync(struct trace_writer *writer, struct error *err)
{
    return fsync(writer->fd) == 0 ||
           error_set_errno(err, ERROR_OUTPUT, "cannot write %s", writer->file.path);
}

const char *trace_writer_path(const struct trace_writer *writer)
{
    return writer->is_published ? writer->file.path : writer->file.temporary;
}

int64_t trace_writer_free_space(const struct trace_writer *writer)
{
    struct statvfs disk;
    if (fstatvfs(writer->fd, &disk) != 0)
        return -1;
    return (int64_t)disk.f_bavail * (int64_t)disk.f_frsize;
}
