/* The one set of filters. The report's page repeats them, and tests/data/rule-cases.json tests
 * both. Each stack goes through these steps, in order:
 *
 *  1. It is dropped unless a frame matches `focus`, and if one matches `ignore`.
 *  2. Frames outside the outermost that matches `show_from` go. With no match, it is dropped.
 *  3. Frames that match `hide` go, and so do the profiler's unless `raw` is set.
 *  4. Each frame gets its label: its short name, its full name if `raw`, or else its group. Of
 *     neighbours in the same group, one stays.
 *  5. If no frame is left it becomes "[hidden]", so hiding never changes the total.
 *  6. It is reversed, if `inverted`.
 *
 * Stacks with the same labels are then one. One matching pattern of a list is enough. With groups,
 * a pattern also matches a frame by the name of its group. */
#pragma once

#include "analysis/history.h"
#include "analysis/pattern.h"

/* A frame with no package goes by its library, and one with no library by its package. In a graph
 * of memory, a group is charged for what its frames keep through the system's and through those
 * that have no group, such as arrays. */
enum grouping { GROUP_NONE, GROUP_PACKAGE, GROUP_LIBRARY };

#define NO_GROUP "[other]"
const char *frame_group(const struct frame *frame, enum grouping group);

struct filter {
    text_vec focus, ignore, hide, show_from; /* patterns; an empty list does nothing */
    enum grouping group;
    bool inverted;
    bool raw;
};

/* What a filter makes of one frame. */
struct frame_rule {
    uint32_t shown; /* the frame to show for it: itself, or its group */
    uint32_t label; /* the place of its label among all labels, in byte order */
    bool focus, ignore, hide, show_from; /* without patterns, focus and show_from are true */
};

/* A filter, worked out for each frame of a table, so that many trees can be built with it. */
struct filter_plan {
    const struct frame_table *frames;
    VEC(struct frame_rule) rules; /* by frame */
    uint32_t label_count;
    uint32_t hidden_frame; /* "[hidden]" */
    enum grouping group;
    bool inverted, raw;
    const char *unmatched; /* a pattern that matches no frame, or NULL */
};

/* Call it once all histories are loaded. It adds the frames of groups to the table. A pattern that
 * is neither a regular expression nor the end of some name is ERROR_USAGE. */
bool filter_plan_init(struct filter_plan *plan, const struct filter *filter,
                      struct frame_table *frames, struct error *err);
/* Call it after a failed init too. */
void filter_plan_destroy(struct filter_plan *plan);

/* For each node of a history, whether its stack matches a pattern; free() it. Sets `*any` if one
 * does. NULL when memory runs out. */
bool *history_match(const struct history *history, const char *text, bool *any, struct error *err);
