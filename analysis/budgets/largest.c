#include "analysis/budgets/largest.h"

#include "analysis/filter.h"
#include "analysis/frame_name.h"
#include "analysis/history_load.h"
#include "analysis/leaks/stacks.h"
#include "base/text.h"

enum { MOST_CAUSES = 5 };

struct share {
    const char *name;
    int64_t bytes;
};

struct breakdown {
    struct intern names;
    VEC(struct share) shares; /* by name */
};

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

static void add_share(struct breakdown *breakdown, const char *name, int64_t bytes,
                      struct error *err)
{
    uint32_t index = intern_add_text(&breakdown->names, name, err);
    if (index == NONE || !vec_resize(&breakdown->shares, intern_count(&breakdown->names), err))
        return;
    breakdown->shares.at[index].name = intern_text(&breakdown->names, index);
    breakdown->shares.at[index].bytes += bytes;
}

static void add_functions(struct breakdown *breakdown, sqlite3 *db, struct peak peak, int sign,
                          struct error *err)
{
    struct frame_table frames = {0};
    struct history history;
    struct stack_set set = {0};
    /* From its own dump to the same, a window has each stack's size in its deltas. */
    struct window window = {peak.heap, {&peak.dump, 1}, {&(double){0}, 1}};
    struct search search = {.window = &window, .floor = INT64_MAX};
    bool *matches = NULL, any = false;
    if (history_load(&history, db, &(struct history_query){peak.heap}, &frames, err) &&
        stack_set_init(&set, &search, &history, err) && peak.pattern)
        matches = history_match(&history, peak.pattern, &any, err);

    for (size_t i = 0; i < set.stacks.count && !error_is_set(err); i++) {
        const struct stack *stack = &set.stacks.at[i];
        int64_t live = 0;
        for (uint32_t j = stack->first; j < stack->end; j++)
            live += set.deltas[j].size;
        if (live && (!matches || matches[stack->node]))
            add_share(breakdown, frames.frames.at[history.nodes.at[stack->source].frame].short_name,
                      sign * live, err);
    }
    free(matches);
    stack_set_destroy(&set);
    history_destroy(&history);
    frame_table_destroy(&frames);
}

/* What the app's classes retain says more than the arrays and strings that it is made of. */
static void add_classes(struct breakdown *breakdown, sqlite3 *db, struct peak peak, int sign,
                        struct error *err)
{
    sqlite3_stmt *rows =
        sql_query(db, err,
                  "SELECT class, retained_bytes + retained_native_bytes FROM heap_class"
                  " WHERE dump_id = ? AND live_count",
                  "I", peak.heap->dumps.at[peak.dump - 1].id);
    while (sql_next(rows, err))
        if (class_origin(sql_text(rows, 0)) == ORIGIN_APP)
            add_share(breakdown, sql_text(rows, 0),
                      sign * size_within_reason(sqlite3_column_int64(rows, 1)), err);
    sqlite3_finalize(rows);
}

static int compare_shares(const void *a, const void *b)
{
    const struct share *x = a, *y = b;
    return x->bytes != y->bytes ? COMPARE(y->bytes, x->bytes) : strcmp(x->name, y->name);
}

void judge_add_largest(struct judge *judge, struct peak peak, sqlite3 *base_db,
                       const struct peak *base)
{
    bool is_java = peak.heap->kind == HEAP_JAVA;
    struct breakdown breakdown = {0};
    (is_java ? add_classes : add_functions)(&breakdown, judge->db, peak, 1, judge->err);
    if (base && (base->heap->kind == HEAP_JAVA) == is_java)
        (is_java ? add_classes : add_functions)(&breakdown, base_db, *base, -1, judge->err);
    if (!error_is_set(judge->err))
        vec_sort(&breakdown.shares, compare_shares);

    const struct share *shares = breakdown.shares.at;
    for (size_t i = 0; i < MIN_OF(breakdown.shares.count, MOST_CAUSES); i++)
        if (shares[i].bytes > 0 && shares[i].bytes >= shares[0].bytes / 50)
            judge_add_cause(judge, "%s %s %s",
                            (base ? size_change_label : size_label)(shares[i].bytes).text,
                            is_java ? "retained by" : "allocated by", shares[i].name);
    vec_free(&breakdown.shares);
    intern_destroy(&breakdown.names);
}
