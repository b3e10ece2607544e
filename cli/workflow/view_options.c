#include "cli/workflow/view_options.h"

const struct option heap_option_table[] = {
    {OPTION("process", TEXT, struct heap_query, process), "NAME|PID", "the process to look at"},
    {OPTION("heap", TEXT, struct heap_query, heap), "NAME", "native, java, or a heap's own name"},
    {0},
};

static const char *const groupings[] = {"", "package", "library", NULL};

const struct option filter_option_table[] = {
    {OPTION("focus", LIST, struct filter, focus), "REGEX",
     "keep only stacks with a frame that matches"},
    {OPTION("ignore", LIST, struct filter, ignore), "REGEX",
     "drop stacks with a frame that matches"},
    {OPTION("hide", LIST, struct filter, hide), "REGEX",
     "take matching frames out, and keep their stacks"},
    {OPTION("show-from", LIST, struct filter, show_from), "REGEX",
     "start each stack at its outermost match, and drop those with none"},
    {OPTION("group", CHOICE, struct filter, group), NULL, "merge frames by where they come from",
     .choices = groupings},
    {OPTION("inverted", FLAG, struct filter, inverted), NULL,
     "bottom-up: start each stack at its innermost frame"},
    {OPTION("raw", FLAG, struct filter, raw), NULL,
     "keep the profiler's own frames, and C++ names in full"},
    {0},
};
