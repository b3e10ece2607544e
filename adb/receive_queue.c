#include "adb/receive_queue.h"

#include "base/mem.h"

struct chunk *chunk_new(size_t size, struct error *err)
{
    struct chunk *chunk = mem_resize(NULL, 1, sizeof *chunk + size, err);
    if (chunk)
        *chunk = (struct chunk){.size = size};
    return chunk;
}

void chunk_queue_push(struct chunk_queue *queue, struct chunk *chunk)
{
    chunk->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = chunk;
    queue->last = chunk;
}

struct chunk *chunk_queue_pop(struct chunk_queue *queue)
{
    struct chunk *chunk = queue->first;
    if (chunk)
        queue->first = chunk->next;
    return chunk;
}

void chunk_queue_clear(struct chunk_queue *queue)
{
    while (queue->first)
        free(chunk_queue_pop(queue));
}

bool receive_queue_init(struct receive_queue *queue, struct error *err)
{
    *queue = (struct receive_queue){0};
    pthread_mutex_init(&queue->lock, NULL);
    return wakeup_init(&queue->changed, err);
}

void receive_queue_destroy(struct receive_queue *queue)
{
    chunk_queue_clear(&queue->chunks);
    wakeup_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->lock);
}

void receive_queue_put(struct receive_queue *queue, struct chunk *chunk)
{
    pthread_mutex_lock(&queue->lock);
    bool was_empty = !queue->chunks.first;
    if (queue->ended || chunk->size == 0) {
        free(chunk);
    } else {
        queue->backlog += chunk->size;
        chunk_queue_push(&queue->chunks, chunk);
    }
    pthread_mutex_unlock(&queue->lock);
    if (was_empty)
        wakeup_send(&queue->changed);
}

void receive_queue_end(struct receive_queue *queue, const struct error *failure)
{
    pthread_mutex_lock(&queue->lock);
    if (!queue->ended && failure)
        queue->failure = *failure;
    queue->ended = true;
    pthread_mutex_unlock(&queue->lock);
    wakeup_send(&queue->changed);
}

static size_t take(struct receive_queue *queue, uint8_t *data, size_t size)
{
    size_t done = 0;
    while (done < size && queue->chunks.first) {
        struct chunk *chunk = queue->chunks.first;
        size_t part = MIN_OF(size - done, chunk->size - queue->taken);
        memcpy(data + done, chunk->data + queue->taken, part);
        done += part;
        queue->taken += part;
        if (queue->taken == chunk->size) {
            free(chunk_queue_pop(&queue->chunks));
            queue->taken = 0;
        }
    }
    queue->backlog -= done;
    return done;
}

ssize_t receive_queue_read(struct receive_queue *queue, void *data, size_t size, struct wait wait,
                           struct error *err)
{
    if (!cancel_check(wait.cancel, err))
        return -1;
    do {
        pthread_mutex_lock(&queue->lock);
        size_t got = take(queue, data, size);
        bool ended = queue->ended;
        pthread_mutex_unlock(&queue->lock);
        if (got || (ended && !error_is_set(&queue->failure)))
            return (ssize_t)got;
        if (ended) {
            error_copy(err, &queue->failure);
            break;
        }
    } while (wakeup_wait(&queue->changed, wait, err));
    return -1;
}
