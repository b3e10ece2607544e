/* Bytes on their way from the thread that receives them to the one that reads them. Putting never
 * blocks, so it is for the receiver to keep the backlog in bounds. */
#pragma once

#include "adb/bell.h"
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

struct inbox {
    pthread_mutex_t lock;
    struct bell news;
    struct chunk_queue chunks;
    size_t taken;          /* of the first chunk */
    atomic_size_t backlog; /* bytes put and not yet read; any thread may look */
    bool ended;
    struct error failure;
};

/* Destroy it after a failure too. */
bool inbox_init(struct inbox *inbox, struct error *err);
void inbox_destroy(struct inbox *inbox);

/* Takes the chunk over. */
void inbox_put(struct inbox *inbox, struct chunk *chunk);
/* After the backlog, the reader gets `failure`, or the end if that is NULL. The first call counts,
 * and what is put after it is dropped. */
void inbox_end(struct inbox *inbox, const struct error *failure);
/* As stream_read(). */
ssize_t inbox_read(struct inbox *inbox, void *data, size_t size, struct wait wait,
                   struct error *err);
