/* The packets that the recorder adds to a trace, for what only it knows. Each function appends one
 * record. Times are the device's BOOTTIME. */
#pragma once

#include "base/buf.h"
#include "base/proto.h"
#include "trace/audit.h"
#include "trace/packet.h"

/* A file is a run of field 1, each a packet. Sequence 1 is traced's own. */
enum { FIELD_PACKET = 1, FIELD_TIMESTAMP = 8, FIELD_SEQUENCE = 10, SERVICE_SEQUENCE = 1 };

/* A `ts` of 0 is left out. */
void note_add_packet(struct buf *out, enum packet_kind kind, const ProtobufCMessage *payload,
                     int64_t ts);

/* An empty or NULL text adds nothing. */
void note_add_text_fact(struct buf *out, const char *name, const char *text);
void note_add_number_fact(struct buf *out, const char *name, int64_t number);
void note_add_request(struct buf *out, const char *heap, int64_t expected_dumps);
void note_add_exit(struct buf *out, int32_t pid, int64_t ts, const char *reason,
                   const char *detail);
void note_add_survivor(struct buf *out, int32_t pid);
void note_add_gap(struct buf *out, int64_t start_ts, int64_t end_ts);
void note_add_problem(struct buf *out, const struct problem *problem);

/* These are Perfetto's own packets, so its tools show them too. */
void note_add_mark(struct buf *out, const char *name, int64_t ts);
/* Final statistics are what shows a reader that the recording ended in order. */
void note_add_stats(struct buf *out, struct bytes trace_stats, bool is_final);
