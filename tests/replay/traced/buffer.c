#include "traced/buffer.h"

#include "pb.h"
#include "traced/fields.h"

enum { CHUNK_SIZE = 4096, PRODUCER_UID = 9999 };

enum {
    STATS_BYTES_WRITTEN = 1,
    STATS_CHUNKS_WRITTEN = 2,
    STATS_CHUNKS_OVERWRITTEN = 3,
    STATS_WRAPS = 4,
    STATS_SIZE = 12,
    STATS_BYTES_OVERWRITTEN = 13,
    STATS_BYTES_READ = 14,
    STATS_CHUNKS_READ = 17,
    STATS_CHUNKS_DISCARDED = 18,
};

struct packet {
    struct packet *next;
    uint32_t sequence, serial;
    int64_t size;
    uint8_t data[];
};

static int64_t chunks_of(const struct packet *packet)
{
    return packet->size / CHUNK_SIZE + 1;
}

static void queue_push(struct packet_queue *queue, struct packet *packet)
{
    packet->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = packet;
    queue->last = packet;
    queue->size += packet->size;
}

static struct packet *queue_pop(struct packet_queue *queue)
{
    struct packet *packet = queue->first;
    queue->first = packet->next;
    queue->size -= packet->size;
    return packet;
}

static void queue_clear(struct packet_queue *queue)
{
    while (queue->first)
        free(queue_pop(queue));
}

static void buffer_write(struct buffer *buffer, struct packet *packet)
{
    buffer->closed |= buffer->discards && buffer->queue.size + packet->size > buffer->size;
    if (buffer->closed) {
        buffer->chunks_discarded += chunks_of(packet);
        free(packet);
        return;
    }
    buffer->bytes_written += packet->size;
    buffer->chunks_written += chunks_of(packet);
    queue_push(&buffer->queue, packet);
    while (buffer->queue.first && buffer->queue.size > buffer->size) {
        struct packet *oldest = queue_pop(&buffer->queue);
        buffer->bytes_overwritten += oldest->size;
        buffer->chunks_overwritten += chunks_of(oldest);
        free(oldest);
    }
}

struct buf *writer_begin(struct writer *writer, int64_t time)
{
    writer->packet.size = 0;
    if (time)
        pb_add(&writer->packet, PACKET_TIMESTAMP, time);
    return &writer->packet;
}

void writer_end(struct writer *writer)
{
    size_t size = writer->packet.size;
    struct packet *packet = mem_resize(NULL, 1, sizeof *packet + size, &fatal);
    must(packet && buf_check(&writer->packet, &fatal));
    *packet = (struct packet){NULL, writer->sequence, writer->serial++, (int64_t)size};
    memcpy(packet->data, writer->packet.data, size);
    queue_push(&writer->held, packet);
}

void writer_commit(struct writer *writer)
{
    while (writer->held.first)
        buffer_write(writer->buffer, queue_pop(&writer->held));
}

void writer_commit_most(struct writer *writer)
{
    while (writer->held.first && writer->held.first->next)
        buffer_write(writer->buffer, queue_pop(&writer->held));
}

void writer_destroy(struct writer *writer)
{
    queue_clear(&writer->held);
    buf_destroy(&writer->packet);
}

bool buffer_read(struct buffer *buffer, struct buf *records)
{
    if (!buffer->queue.first)
        return false;
    struct packet *packet = queue_pop(&buffer->queue);
    buffer->bytes_read += packet->size;
    buffer->chunks_read += chunks_of(packet);
    uint32_t previous = map_get(&buffer->last_read, packet->sequence);
    must(map_set(&buffer->last_read, packet->sequence, packet->serial, &fatal));

    size_t record = pb_begin(records, TRACE_PACKET);
    buf_add(records, packet->data, (size_t)packet->size);
    pb_add(records, PACKET_UID, PRODUCER_UID);
    pb_add(records, PACKET_SEQUENCE, packet->sequence);
    if (previous == NONE || previous + 1 != packet->serial)
        pb_add(records, PACKET_PREVIOUS_DROPPED, true);
    pb_end(records, record);
    free(packet);
    return true;
}

static void add_unless_zero(struct buf *out, uint32_t number, int64_t value)
{
    if (value)
        pb_add(out, number, value);
}

void buffer_add_stats(const struct buffer *buffer, struct buf *out)
{
    pb_add(out, STATS_SIZE, buffer->size);
    add_unless_zero(out, STATS_BYTES_WRITTEN, buffer->bytes_written);
    add_unless_zero(out, STATS_BYTES_OVERWRITTEN, buffer->bytes_overwritten);
    add_unless_zero(out, STATS_BYTES_READ, buffer->bytes_read);
    add_unless_zero(out, STATS_CHUNKS_WRITTEN, buffer->chunks_written);
    add_unless_zero(out, STATS_CHUNKS_OVERWRITTEN, buffer->chunks_overwritten);
    add_unless_zero(out, STATS_CHUNKS_DISCARDED, buffer->chunks_discarded);
    add_unless_zero(out, STATS_CHUNKS_READ, buffer->chunks_read);
    add_unless_zero(out, STATS_WRAPS, buffer->bytes_written / buffer->size);
}

void buffer_destroy(struct buffer *buffer)
{
    queue_clear(&buffer->queue);
    map_destroy(&buffer->last_read);
}
