#include "adb/inbox.h"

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

bool inbox_init(struct inbox *inbox, struct error *err)
{
    *inbox = (struct inbox){0};
    pthread_mutex_init(&inbox->lock, NULL);
    return bell_init(&inbox->news, err);
}

void inbox_destroy(struct inbox *inbox)
{
    chunk_queue_clear(&inbox->chunks);
    bell_destroy(&inbox->news);
    pthread_mutex_destroy(&inbox->lock);
}

void inbox_put(struct inbox *inbox, struct chunk *chunk)
{
    pthread_mutex_lock(&inbox->lock);
    bool was_empty = !inbox->chunks.first;
    if (inbox->ended || chunk->size == 0) {
        free(chunk);
    } else {
        inbox->backlog += chunk->size;
        chunk_queue_push(&inbox->chunks, chunk);
    }
    pthread_mutex_unlock(&inbox->lock);
    if (was_empty)
        bell_ring(&inbox->news);
}

void inbox_end(struct inbox *inbox, const struct error *failure)
{
    pthread_mutex_lock(&inbox->lock);
    if (!inbox->ended && failure)
        inbox->failure = *failure;
    inbox->ended = true;
    pthread_mutex_unlock(&inbox->lock);
    bell_ring(&inbox->news);
}

static size_t take(struct inbox *inbox, uint8_t *data, size_t size)
{
    size_t done = 0;
    while (done < size && inbox->chunks.first) {
        struct chunk *chunk = inbox->chunks.first;
        size_t part = MIN_OF(size - done, chunk->size - inbox->taken);
        memcpy(data + done, chunk->data + inbox->taken, part);
        done += part;
        inbox->taken += part;
        if (inbox->taken == chunk->size) {
            free(chunk_queue_pop(&inbox->chunks));
            inbox->taken = 0;
        }
    }
    inbox->backlog -= done;
    return done;
}

ssize_t inbox_read(struct inbox *inbox, void *data, size_t size, struct wait wait,
                   struct error *err)
{
    if (!cancel_check(wait.cancel, err))
        return -1;
    do {
        pthread_mutex_lock(&inbox->lock);
        size_t got = take(inbox, data, size);
        bool ended = inbox->ended;
        pthread_mutex_unlock(&inbox->lock);
        if (got || (ended && !error_is_set(&inbox->failure)))
            return (ssize_t)got;
        if (ended) {
            error_copy(err, &inbox->failure);
            break;
        }
    } while (bell_wait(&inbox->news, wait, err));
    return -1;
}
