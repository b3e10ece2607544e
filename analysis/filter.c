#include "analysis/filter.h"

#include "base/text.h"

/* Tells "byte[]" from a mistake in a regular expression. */
static bool check_pattern(const struct pattern *pattern, const struct frame_table *frames,
                          struct error *err)
{
    bool ok = pattern->is_regex || pattern_is_plain(pattern->text);
    for (size_t i = 0; !ok && i < frames->frames.count; i++)
        ok = text_ends_with(frames->frames.at[i].name, pattern->text) ||
             text_ends_with(frames->frames.at[i].short_name, pattern->text);
    if (ok)
        return true;
    error_set(err, ERROR_USAGE, "'%s' is neither a regular expression nor a name", pattern->text);
    return error_advise(err, "Put a backslash before a bracket that is part of the name.");
}

const char *frame_group(const struct frame *frame, enum grouping group)
{
    const char *first = group == GROUP_PACKAGE ? frame->package : frame->library;
    const char *second = group == GROUP_PACKAGE ? frame->library : frame->package;
    if (*first)
        return first;
    return *second ? second : NO_GROUP;
}

/* Sets the flag at `offset` in the rule of each frame that a pattern matches. */
static bool apply_patterns(struct filter_plan *plan, const text_vec *texts, size_t offset,
                           struct error *err)
{
    const struct frame_table *frames = plan->frames;
    for (size_t i = 0; i < texts->count && !error_is_set(err); i++) {
        struct pattern pattern;
        pattern_init(&pattern, texts->at[i]);
        bool matched = false;
        for (size_t j = 0; j < plan->rules.count; j++) {
            const struct frame *frame = &frames->frames.at[j];
            if (pattern_matches(&pattern, frame) ||
                (plan->group && pattern_matches_text(&pattern, frame_group(frame, plan->group))))
                matched = *(bool *)((char *)&plan->rules.at[j] + offset) = true;
        }
        if (check_pattern(&pattern, frames, err) && !matched)
            plan->unmatched = pattern.text;
        pattern_destroy(&pattern);
    }
    return !error_is_set(err);
}

/* A group is the app's if any of its frames is, so those go first. */
static bool add_groups(struct filter_plan *plan, struct frame_table *frames, enum grouping group,
                       struct error *err)
{
    static const enum origin order[] = {ORIGIN_APP, ORIGIN_SYSTEM, ORIGIN_PROFILER};
    for (size_t pass = 0; pass < COUNT_OF(order); pass++) {
        for (size_t i = 0; i < plan->rules.count; i++) {
            struct frame frame = frames->frames.at[i];
            if (frame.origin == order[pass])
                plan->rules.at[i].shown =
                    frame_add_label(frames, frame_group(&frame, group), frame.origin, err);
        }
    }
    return !error_is_set(err);
}

struct labelled {
    const char *label;
    uint32_t frame;
};

static int compare_labels(const void *a, const void *b)
{
    return strcmp(((const struct labelled *)a)->label, ((const struct labelled *)b)->label);
}

static bool number_labels(struct filter_plan *plan, struct error *err)
{
    const struct frame_table *frames = plan->frames;
    VEC(struct labelled) sorted = {0};
    if (!vec_resize(&sorted, plan->rules.count, err))
        return false;
    for (uint32_t i = 0; i < sorted.count; i++) {
        const struct frame *shown = &frames->frames.at[plan->rules.at[i].shown];
        sorted.at[i] = (struct labelled){plan->raw ? shown->name : shown->short_name, i};
    }
    vec_sort(&sorted, compare_labels);
    for (size_t i = 0; i < sorted.count; i++) {
        plan->label_count += i == 0 || compare_labels(&sorted.at[i - 1], &sorted.at[i]) != 0;
        plan->rules.at[sorted.at[i].frame].label = plan->label_count - 1;
    }
    vec_free(&sorted);
    return true;
}

/* Gives each frame that has no rule yet the one that no pattern has touched. */
static bool add_rules(struct filter_plan *plan, const struct filter *filter, struct error *err)
{
    for (size_t i = plan->rules.count; i < plan->frames->frames.count; i++) {
        struct frame_rule rule = {.shown = (uint32_t)i,
                                  .focus = filter->focus.count == 0,
                                  .show_from = filter->show_from.count == 0,
                                  .hide = !filter->raw &&
                                          plan->frames->frames.at[i].origin == ORIGIN_PROFILER};
        if (!vec_push(&plan->rules, rule, err))
            return false;
    }
    return true;
}

bool filter_plan_init(struct filter_plan *plan, const struct filter *filter,
                      struct frame_table *frames, struct error *err)
{
    *plan = (struct filter_plan){
        .frames = frames, .group = filter->group, .inverted = filter->inverted, .raw = filter->raw};
    bool ok =
        add_rules(plan, filter, err) &&
        apply_patterns(plan, &filter->focus, offsetof(struct frame_rule, focus), err) &&
        apply_patterns(plan, &filter->ignore, offsetof(struct frame_rule, ignore), err) &&
        apply_patterns(plan, &filter->hide, offsetof(struct frame_rule, hide), err) &&
        apply_patterns(plan, &filter->show_from, offsetof(struct frame_rule, show_from), err) &&
        (!plan->group || add_groups(plan, frames, filter->group, err));
    plan->hidden_frame = frame_add_label(frames, "[hidden]", ORIGIN_SYSTEM, err);
    if (!ok || plan->hidden_frame == NONE || !add_rules(plan, filter, err))
        return false;

    /* Frames that an earlier plan added have just been put into groups themselves. */
    struct frame_rule *rules = plan->rules.at;
    rules[plan->hidden_frame].shown = plan->hidden_frame;
    for (size_t i = 0; i < plan->rules.count; i++)
        rules[rules[i].shown].shown = rules[i].shown;
    return number_labels(plan, err);
}

void filter_plan_destroy(struct filter_plan *plan)
{
    vec_free(&plan->rules);
}

bool *history_match(const struct history *history, const char *text, bool *any, struct error *err)
{
    const struct frame_table *table = history->frames;
    bool *by_frame = mem_new(table->frames.count, sizeof *by_frame, err);
    bool *by_node = by_frame ? mem_new(history->nodes.count, sizeof *by_node, err) : NULL;
    struct pattern pattern;
    pattern_init(&pattern, text);
    for (size_t i = 0; by_node && i < table->frames.count; i++) {
        by_frame[i] = pattern_matches(&pattern, &table->frames.at[i]) ||
                      text_matches_glob(table->frames.at[i].short_name, text);
        *any |= by_frame[i];
    }
    for (size_t i = 1; by_node && i < history->nodes.count; i++)
        by_node[i] = by_node[history->nodes.at[i].parent] || by_frame[history->nodes.at[i].frame];
    pattern_destroy(&pattern);
    free(by_frame);
    return by_node;
}
