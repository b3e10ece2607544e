/* What the page carries: a summary in JSON, and columns of numbers that the summary points into.
 * report/web/model/report.js describes both. Times count from the start of the recording.
 *
 * A function here that returns JSON returns NULL on failure. It sets `err` unless jansson ran out
 * of memory, and jansson takes a NULL member as a failure, so only the whole needs checking. */
#pragma once

#include "analysis/history.h"
#include "analysis/leaks/findings.h"
#include "base/json.h"
#include "report/page/page.h"

struct page_data {
    sqlite3 *db;
    struct catalog catalog;
    struct findings findings;
    struct frame_table *frames; /* of every history */
    struct buf *columns;
};

/* A run of zigzag varints. One is written at a time. */
struct column {
    struct buf *out;
    size_t offset, count;
    bool delta; /* each value is stored less the one before it */
    int64_t previous;
};

static inline struct column column_open(struct page_data *data, bool delta)
{
    return (struct column){.out = data->columns, .offset = data->columns->size, .delta = delta};
}

void column_add(struct column *column, int64_t value);
json_t *column_json(const struct column *column);

/* NONE as -1. */
static inline json_int_t signed_index(uint32_t index)
{
    return index == NONE ? -1 : (json_int_t)index;
}

static inline json_int_t page_time(const struct page_data *data, int64_t ts)
{
    return MAX_OF(ts, 0) - data->catalog.start_ts;
}

/* The page around its data. `module` is the one in report/web/ that draws it. */
bool page_write_document(struct buf *out, const char *module, const struct buf *summary,
                         const struct buf *columns, struct error *err);

json_t *page_heaps(struct page_data *data, struct error *err);
json_t *page_shortages(struct page_data *data, struct error *err);
json_t *page_owners(struct page_data *data, struct error *err);
/* Of the base it needs only the catalog and the dead objects. */
json_t *page_changes(struct page_data *data, struct page_data *base, const char *base_input,
                     struct error *err);
json_t *page_dead(struct page_data *data, struct error *err);
json_t *page_breakdown(struct page_data *data, struct error *err);
json_t *page_findings(struct page_data *data, struct error *err);
/* The device, the verdict, processes, threads, gaps, marks, mappings and bitmaps. */
json_t *page_recording(struct page_data *data, struct error *err);
/* These three come last, once the frame table is complete. */
json_t *page_frames(const struct frame_table *frames);
json_t *page_sites(const struct frame_table *frames);
json_t *page_sources(const struct frame_table *frames, const text_vec *folders,
                     struct page_outcome *outcome, struct error *err);
