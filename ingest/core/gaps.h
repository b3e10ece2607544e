/* The table `gap`: the breaks in a recording. A zeroed list is empty. */
#pragma once

#include "base/vec.h"
#include "ingest/store/rows.h"

struct gap_row {
    int64_t start, end;
    const char *reason; /* as in the table */
};

typedef VEC(struct gap_row) gap_vec;

/* Unless it is empty. */
void gaps_add(gap_vec *gaps, struct gap_row gap, struct error *err);
/* Writes them in order, and frees the list. */
void gaps_write(gap_vec *gaps, struct rows *rows);
