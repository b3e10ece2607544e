/* The words and figures around a graph, which read the same in every format. */
#pragma once

#include "report/graph/graph.h"

enum unit { UNIT_BYTES, UNIT_COUNT, UNIT_NANOSECONDS, UNIT_MICROSECONDS, UNIT_OTHER };

/* As in sample_metric. */
enum unit unit_of_name(const char *name);
enum unit graph_unit(const struct graph *graph);
/* "33.6 MiB", "1,204" or "2.5 s"; a change has its sign. */
struct label weight_label(enum unit unit, int64_t weight);
struct label weight_change_label(enum unit unit, int64_t change);
/* "12.5%". */
struct label share_label(int64_t part, int64_t whole);

/* These append text as it came from the input, which may be any bytes. */
typedef void caption_writer(struct buf *out, const struct graph *graph);

/* "Native heap of com.example.app (pid 4242)". */
void caption_add_title(struct buf *out, const struct graph *graph);
/* "--focus decode --inverted", or nothing. */
void caption_add_filters(struct buf *out, const struct graph *graph);
/* A sentence if a dump is partial, or nothing. */
void caption_add_warning(struct buf *out, const struct graph *graph);
/* The total, the span, any shared scale and the filters, on one line. */
void caption_add_summary(struct buf *out, const struct graph *graph);

/* Appends a caption through one of the functions of base/text.h, which makes it safe. */
void caption_add_as(struct buf *out, const struct graph *graph, caption_writer *caption,
                    void (*escape)(struct buf *out, struct bytes text));

/* "cart.cc:42", without the file's folder. */
void site_add_label(struct buf *out, const struct site *site);
