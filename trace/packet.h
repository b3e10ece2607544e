/* One packet of a trace, opened just far enough to route it. */
#pragma once

#include "base/buf.h"

enum {
    PACKET_SIZE_LIMIT = 1 << 28,      /* the most that Perfetto's writers can express */
    PACKET_EXPANSION_LIMIT = 1 << 29, /* for what one compressed packet holds */
    PACKET_FIELD_LIMIT = 256,         /* real packets have under a dozen */
};

/* A packet's kind is the number of the field that holds its payload. */
enum packet_kind {
    PACKET_OTHER = 0,
    PACKET_PROCESS_TREE = 2,
    PACKET_CLOCK_SNAPSHOT = 6,
    PACKET_SYS_STATS = 7,
    PACKET_PROCESS_STATS = 9,
    PACKET_TRACE_CONFIG = 33,
    PACKET_TRACE_STATS = 35,
    PACKET_PROFILE = 37,
    PACKET_SYSTEM_INFO = 45,
    PACKET_TRIGGER = 46,
    PACKET_PACKAGES = 47,
    PACKET_DEFLATED = 50,
    PACKET_HEAP_GRAPH = 56,
    PACKET_MODULE_SYMBOLS = 61,
    PACKET_DEOBFUSCATION = 64,
    PACKET_PERF_SAMPLE = 66,
    PACKET_SMAPS = 68,
    PACKET_SERVICE_EVENT = 69,
    PACKET_TRACE_UUID = 89,
    PACKET_CLONE_TRIGGER = 113,
    PACKET_ART_METADATA = 131,
    PACKET_ZSTD = 133,
    PACKET_NOTE = 7212, /* ours: protos/note.proto */
};

struct packet {
    struct bytes bytes; /* all of it */
    enum packet_kind kind;
    struct bytes payload;
    struct bytes interned; /* field 12 */
    struct bytes defaults; /* field 59 */

    uint32_t sequence;
    /* Counts a bundle's members and the traces that were joined into one file. Each part has its
     * own sequence ids. The reader sets it. */
    uint32_t part;

    bool has_timestamp;
    uint64_t timestamp;
    uint32_t clock; /* field 58, or 0 */

    bool clears_state;
    bool follows_loss; /* field 42, which is also set on every sequence's first packet */
};

/* False if the bytes are no protobuf message. */
bool packet_parse(struct packet *packet, struct bytes bytes);

static inline bool packet_is_compressed(const struct packet *packet)
{
    return packet->kind == PACKET_DEFLATED || packet->kind == PACKET_ZSTD;
}

/* Appends the records that a compressed packet holds. A damaged one is ERROR_INPUT. */
bool packet_expand(const struct packet *packet, struct buf *out, struct error *err);

/* Names one writer in the whole file. */
static inline uint64_t packet_writer(const struct packet *packet)
{
    return (uint64_t)packet->part << 32 | packet->sequence;
}
