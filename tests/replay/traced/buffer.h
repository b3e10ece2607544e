/* One of traced's buffers: it fills, wraps or closes, and counts. */
#pragma once

#include "base/map.h"
#include "support.h"

struct packet;

struct packet_queue {
    struct packet *first, *last;
    int64_t size;
};

struct buffer {
    int64_t size;
    bool discards, closed;
    struct packet_queue queue;
    struct map last_read; /* the serial of a sequence's last packet that was read */
    int64_t bytes_written, bytes_read, bytes_overwritten;
    int64_t chunks_written, chunks_read, chunks_overwritten, chunks_discarded;
};

/* A producer's sequence of packets. They stay with it until it commits them. */
struct writer {
    struct buffer *buffer;
    uint32_t sequence, serial;
    struct buf packet; /* the one being written */
    struct packet_queue held;
};

/* Starts a packet with this BOOTTIME, or with none for 0. */
struct buf *writer_begin(struct writer *writer, int64_t time);
void writer_end(struct writer *writer);
void writer_commit(struct writer *writer);
/* Commits all but the last packet. */
void writer_commit_most(struct writer *writer);
void writer_destroy(struct writer *writer);

/* Moves the oldest packet to `records`, with the fields that traced adds. False if there is none.
 */
bool buffer_read(struct buffer *buffer, struct buf *records);
/* Appends a BufferStats' fields. */
void buffer_add_stats(const struct buffer *buffer, struct buf *out);
void buffer_destroy(struct buffer *buffer);
