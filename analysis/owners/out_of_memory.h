/* The processes that threw an OutOfMemoryError or were killed for low memory, with what their last
 * dumps show. */
#pragma once

#include "analysis/owners/owner_list.h"
#include "base/units.h"

struct shortage {
    uint32_t upid;
    int64_t pid;
    const char *process, *message;             /* either may be empty */
    bool is_kill;                              /* or else an error, which the app may have caught */
    struct amount requested, free_bytes, room; /* `room` was left until the heap's limit */
    text_vec stack;                            /* innermost first */
    struct owner_list largest;                 /* at the error, or else at the last dumps */
    struct owner_list grown;                   /* since the first dumps */
};

/* A zeroed one is empty. */
struct shortages {
    VEC(struct shortage) all;
    struct intern texts;
};

/* `process` is a name or a pid, or NULL for all. Destroy them after a failure too. */
bool shortages_load(struct shortages *shortages, sqlite3 *db, const struct catalog *catalog,
                    const char *process, struct error *err);
void shortages_destroy(struct shortages *shortages);

/* Appends "com.example.app (pid 42) threw an OutOfMemoryError". */
void shortage_add_title(struct buf *out, const struct shortage *shortage);
/* Appends what is known, as lines that each end in a NUL. */
void shortage_add_lines(struct buf *out, const struct shortage *shortage);
