/* The options that choose what to look at, shared by the commands that look. */
#pragma once

#include "analysis/filter.h"
#include "analysis/selection.h"
#include "cli/options/options.h"

/* --process and --heap, into a struct heap_query. */
extern const struct option heap_option_table[];

struct view_options {
    struct heap_query query;
    const char *dump, *range, *thread;
    bool count, partial;
};

/* Those two, and --metric, --count, --dump, --range, --thread and --partial. */
extern const struct option view_option_table[];

/* --focus, --ignore, --hide, --show-from, --group, --inverted and --raw, into a struct filter. */
extern const struct option filter_option_table[];
