/* A whole recording as one HTML file that needs no network. The page's code is in report/web/. */
#pragma once

#include "base/buf.h"
#include "base/sql.h"
#include "base/vec.h"

/* The Content-Security-Policy of a page that holds all that it needs, and can reach nothing else.
 */
#define PAGE_POLICY                                                                                \
    "default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src "    \
    "data:"

/* How each of our pages begins, up to its title. */
extern const char page_head[];

struct page_options {
    const char *input;       /* the name of the file that it is about */
    text_vec source_folders; /* the lines around each site are taken from files under these */
    sqlite3 *baseline;       /* an earlier build's recording to compare with, or NULL */
    const char *baseline_input;
    const char *home; /* the URL of the dashboard that serves it, or NULL */
};

struct page_outcome {
    size_t heap_count;
    size_t named_files, found_files; /* source files, when there are folders to look in */
};

bool page_write(struct buf *out, sqlite3 *db, const struct page_options *options,
                struct page_outcome *outcome, struct error *err);
/* The figures of a history file over its runs. `input` is its name. */
bool page_write_history(struct buf *out, sqlite3 *history, const char *input, struct error *err);
