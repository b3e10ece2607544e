/* What every reader of one input shares: the store, the texts, and the time. It knows no reader.
 *
 * A reader is a struct that opens with pointers to this and to the readers that it needs, which
 * ingest.c fills in. Its NAME_read functions take a packet as it comes, and NAME_finish writes what
 * it kept and frees it. Failures are sticky in `err`: once it is set no more packets are read, rows
 * go nowhere, and the finishes only free. */
#pragma once

#include "base/intern.h"
#include "base/proto.h"
#include "ingest/core/gaps.h"
#include "ingest/core/limits.h"
#include "ingest/core/stats.h"
#include "trace/source.h"

/* The least and the greatest of some times. A zeroed one is empty. */
struct time_range {
    bool is_set;
    int64_t start, end;
};

static inline void time_range_add(struct time_range *range, int64_t ts)
{
    *range = range->is_set
                 ? (struct time_range){true, MIN_OF(range->start, ts), MAX_OF(range->end, ts)}
                 : (struct time_range){true, ts, ts};
}

struct context {
    struct error *err;
    struct store *store;
    struct stats stats;
    struct intern texts;

    uint64_t packets_size;               /* so far */
    const struct source *profile_source; /* instead, for another tool's profile */
    uint64_t spent, allowance;           /* see context_spend() */

    int64_t ts;               /* of the current packet, in trace time */
    struct time_range bounds; /* of the data, as Perfetto counts it */
    struct time_range span;   /* of the recording, which is wider */
    gap_vec gaps;
};

static inline void context_add_gap(struct context *context, int64_t start, int64_t end,
                                   const char *reason)
{
    gaps_add(&context->gaps, (struct gap_row){start, end, reason}, context->err);
}

bool context_renew_allowance(struct context *context);

/* Counts bytes of names and stacks against the input's allowance (see limits.h). */
static inline bool context_spend(struct context *context, size_t size)
{
    context->spent += size;
    return context->spent <= context->allowance || context_renew_allowance(context);
}

/* Valid UTF-8 that lasts as long as the context, and ends at the first NUL. Equal texts get equal
 * pointers. Never NULL. */
const char *context_text(struct context *context, struct bytes text);
const char *context_format(struct context *context, const char *format, ...) PRINTF_LIKE(2);
/* The same for an optional protobuf field: NULL if it is absent. */
#define CONTEXT_FIELD(context, message, field)                                                     \
    ((message)->has_##field ? context_text(context, proto_bytes((message)->field)) : NULL)

/* A message to give to proto_free(), or NULL. A malformed one is counted in `stats`. */
void *context_unpack(struct context *context, const ProtobufCMessageDescriptor *type,
                     struct bytes bytes);

static inline struct rows context_rows(struct context *context, const char *table,
                                       const char *shape)
{
    return rows_open(context->store, table, shape, context->err);
}
