#include "cli/options/view_options.h"

#define PROCESS_HELP "NAME|PID", "the process to look at"
#define HEAP_HELP "NAME", "native, java, or a heap's own name"

const struct option heap_option_table[] = {
    {OPTION("process", TEXT, struct heap_query, process), PROCESS_HELP},
    {OPTION("heap", TEXT, struct heap_query, heap), HEAP_HELP, .suggestions = "native java"},
    {0},
};

const struct option view_option_table[] = {
    {OPTION("process", TEXT, struct view_options, query.process),
     PROCESS_HELP " (the one with the most dumps)"},
    {OPTION("heap", TEXT, struct view_options, query.heap), HEAP_HELP " (native, if there is one)",
     .suggestions = "native java"},
    {OPTION("metric", TEXT, struct view_options, query.metric), "NAME",
     "live, allocated, retained, samples, or a type of a profile's own (live)",
     .suggestions = "live allocated retained samples"},
    {OPTION("count", FLAG, struct view_options, count), NULL,
     "weigh by the number of Java objects or of samples"},
    {OPTION("dump", TEXT, struct view_options, dump), "DUMP",
     "a number, first, last, peak, a mark or a time (last)", .suggestions = "first last peak"},
    {OPTION("range", TEXT, struct view_options, range), "A..B",
     "what changed between two dumps, marks or times"},
    {OPTION("thread", TEXT, struct view_options, thread), "NAME|TID",
     "keep only one thread's samples"},
    {OPTION("partial", FLAG, struct view_options, partial), NULL,
     "draw a dump even if part of it was lost"},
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
