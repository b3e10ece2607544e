/* Bytes on their way from the thread that receives them to the one that reads them. Putting never
 * blocks, so it is for the receiver to keep the backlog in bounds. */
#pragma once

#include "adb/wakeup.h"
#include "base/stream.h"

#include <pthread.h>

/* Released with free(). */
struct chunk {
    struct chunk *next;
    size_t size;
    uint8_t data[];
};

/* Its bytes are not zeroed. */
struct chunk *chunk_new(size_t size, struct error *err);

struct chunk_queue {
    struct chunk *first, *last;
};

void chunk_queue_push(struct chunk_queue *queue, struct chunk *chunk);
/* NULL if it is empty. */
struct chunk *chunk_queue_pop(struct chunk_queue *queue);
void chunk_queue_clear(struct chunk_queue *queue);

struct receive_queue {
    pthread_mutex_t lock;
    struct wakeup changed;
    struct chunk_queue chunks;
    size_t taken;          /* of the first chunk */
    atomic_size_t backlog; /* bytes put and not yet read; any thread may look */
    bool ended;
    struct error failure;
};

/* Destroy it after a failure too. */
bool receive_queue_init(struct receive_queue *queue, struct error *err);
void receive_queue_destroy(struct receive_queue *queue);

/* Takes the chunk over. */
void receive_queue_put(struct receive_queue *queue, struct chunk *chunk);
/* After the backlog, the reader gets `failure`, or the end if that is NULL. The first call counts,
 * and what is put after it is dropped. */
void receive_queue_end(struct receive_queue *queue, const struct error *failure);
/* As stream_read(). */
ssize_t receive_queue_read(struct receive_queue *queue, void *data, size_t size, struct wait wait,
                           struct error *err);
