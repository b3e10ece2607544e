/* The trace file while it grows. It only ever holds whole packets, and each goes to the system at
 * once, so that whatever ends this process leaves a trace. Any thread may append. */
#pragma once

#include "base/out_file.h"

#include <pthread.h>
#include <stdatomic.h>

struct spool {
    struct out_file file;
    int fd; /* outlives the file's own, which publishing closes */
    pthread_mutex_t lock;
    struct error failure;
    _Atomic int64_t size;
    atomic_bool is_published;
    atomic_bool has_zstd;     /* Perfetto refuses a file with both codecs */
    atomic_uint splice_count; /* of the recordings that were given new sequence ids */
};

/* Until it is published, the file lies beside `path` and an older one stays as it is. Call
 * spool_close() after a failure too. */
bool spool_open(struct spool *spool, const char *path, struct error *err);
/* The same for a regular file that is open already. It leaves `file` zeroed. */
bool spool_take(struct spool *spool, struct out_file *file, struct error *err);
bool spool_publish(struct spool *spool, struct error *err);
/* Removes a file that was never published. */
void spool_close(struct spool *spool);

/* Appends whole records. After one failure, all later calls fail alike. */
bool spool_append(struct spool *spool, struct bytes records, struct error *err);
/* Waits until the disk has it all. */
bool spool_sync(struct spool *spool, struct error *err);

/* Where the file is now. */
const char *spool_path(const struct spool *spool);
/* The room left on its disk, or -1 if that is unknown. */
int64_t spool_free_space(const struct spool *spool);
