/* The trace file while it grows. It only ever holds whole packets, and each goes to the system at
 * once, so that whatever ends this process leaves a trace. Any thread may append. */
#pragma once

#include "base/out_file.h"

#include <pthread.h>
#include <stdatomic.h>

struct trace_writer {
    struct out_file file;
    int fd; /* outlives the file's own, which publishing closes */
    pthread_mutex_t lock;
    struct error failure;
    _Atomic int64_t size;
    atomic_bool is_published;
    atomic_bool has_zstd;     /* Perfetto refuses a file with both codecs */
    atomic_uint merged_count; /* of the recordings that were given new sequence ids */
};

/* Until it is published, the file lies beside `path` and an older one stays as it is. Call
 * trace_writer_close() after a failure too. */
bool trace_writer_open(struct trace_writer *writer, const char *path, struct error *err);
/* The same for a regular file that is open already. It leaves `file` zeroed. */
bool trace_writer_take(struct trace_writer *writer, struct out_file *file, struct error *err);
bool trace_writer_publish(struct trace_writer *writer, struct error *err);
/* Removes a file that was never published. */
void trace_writer_close(struct trace_writer *writer);

/* Appends whole records. After one failure, all later calls fail alike. */
bool trace_writer_append(struct trace_writer *writer, struct bytes records, struct error *err);
/* Waits until the disk has it all. */
bool trace_writer_sync(struct trace_writer *writer, struct error *err);

/* Where the file is now. */
const char *trace_writer_path(const struct trace_writer *writer);
/* The room left on its disk, or -1 if that is unknown. */
int64_t trace_writer_free_space(const struct trace_writer *writer);
