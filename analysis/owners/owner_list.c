#include "analysis/owners/owner_list.h"

#include "analysis/history_load.h"
#include "analysis/leaks/stacks.h"
#include "heapgraph/load.h"
#include "heaprules/names.h"
#include "heaprules/owners.h"

struct owner_loading {
    struct owner_list *list;
    struct heap_at_dump at;
    int64_t dump_id;
    bool is_base;
    struct error *err;
};

static void add_owner(struct owner_loading *loading, struct bytes name, struct heapgraph_size size)
{
    struct owner_list *list = loading->list;
    uint32_t text = intern_add(&list->texts, name, loading->err);
    uint32_t heap = intern_add_text(&list->texts, loading->at.heap->name, loading->err);
    uint32_t count = (uint32_t)list->rows.count;
    uint32_t index = map_get_or_add(&list->row_by_key, map_pair(heap, text), count, loading->err);
    if (error_is_set(loading->err) ||
        (index == count && !vec_resize(&list->rows, count + 1, loading->err)))
        return;
    struct owner_row *row = &list->rows.at[index];
    row->name = intern_text(&list->texts, text);
    row->heap = intern_text(&list->texts, heap);
    if (loading->is_base) {
        row->base_bytes += size.bytes + size.native_bytes;
    } else {
        row->bytes += size.bytes + size.native_bytes;
        row->native_bytes += size.native_bytes;
        row->count += size.count;
    }
}

/* The parts of a name before the first that starts with a capital. R8's names have none. */
static struct bytes package_of_owner(const char *name)
{
    const char *end = name;
    for (const char *dot; !(*end >= 'A' && *end <= 'Z') && (dot = strchr(end, '.'));)
        end = dot + 1;
    return end > name ? bytes_of(name, (size_t)(end - name - 1)) : bytes_of_text(NO_GROUP);
}

static void add_java_owner(struct owner_loading *loading, const char *name,
                           struct heapgraph_size size)
{
    bool is_grouped = loading->list->group && *name != '[';
    if (size.count)
        add_owner(loading, is_grouped ? package_of_owner(name) : bytes_of_text(name), size);
}

static struct heapgraph_size read_size(sqlite3_stmt *row, int first)
{
    return (struct heapgraph_size){size_within_reason(sqlite3_column_int64(row, first)),
                                   size_within_reason(sqlite3_column_int64(row, first + 1)),
                                   size_within_reason(sqlite3_column_int64(row, first + 2))};
}

static void add_stored(struct owner_loading *loading)
{
    sqlite3_stmt *row =
        sql_query(loading->at.db, loading->err,
                  "SELECT name, count, bytes, native_bytes FROM _java_owner WHERE dump_id = ?", "I",
                  loading->dump_id);
    while (sql_next(row, loading->err))
        add_java_owner(loading, sql_text(row, 0), read_size(row, 1));
    sqlite3_finalize(row);
}

static void add_from_graph(struct owner_loading *loading)
{
    struct loaded_graph loaded;
    struct owners owners = {0};
    if (heapgraph_load(&loaded, loading->at.db, (uint32_t)loading->dump_id, loading->err) &&
        owners_find(&owners, &loaded.graph, loading->err))
        for (uint32_t i = 0; i < owners.sizes.count; i++)
            add_java_owner(loading, intern_text(&owners.names, i), owners.sizes.at[i]);
    owners_destroy(&owners);
    loaded_graph_destroy(&loaded);
}

/* With no objects, the nearest owner on the shortest path must do. Parents come first. */
static void add_from_paths(struct owner_loading *loading)
{
    struct error *err = loading->err;
    struct intern names = {0};
    struct map inside_by_node = {0};
    sqlite3_stmt *row = sql_query(
        loading->at.db, err,
        "SELECT n.id, n.parent_id, f.name, t.name, self_count, self_bytes, native_bytes"
        " FROM java_path_size s JOIN java_path_node n ON n.id = s.node_id"
        " JOIN java_type t ON t.id = n.type_id LEFT JOIN java_field f ON f.id = n.field_id"
        " WHERE dump_id = ? ORDER BY n.id",
        "I", loading->dump_id);
    while (sql_next(row, err)) {
        struct bytes class = owner_of_class(sql_text(row, 3));
        uint32_t own = class.size ? intern_add(&names, class, err) : NONE;
        uint32_t owner = field_is_owner(sql_text(row, 2))
                             ? intern_add_text(&names, sql_text(row, 2), err)
                             : map_get(&inside_by_node, sql_index(row, 1));
        owner = owner != NONE ? owner : own;
        if (owner != NONE)
            map_set(&inside_by_node, sql_index(row, 0), own != NONE ? own : owner, err);
        add_java_owner(loading,
                       owner < names.entries.count ? intern_text(&names, owner) : OWNER_PLATFORM,
                       read_size(row, 4));
    }
    sqlite3_finalize(row);
    intern_destroy(&names);
    map_destroy(&inside_by_node);
}

static void add_java(struct owner_loading *loading)
{
    sqlite3 *db = loading->at.db;
    if (sql_number(db, loading->err, "PRAGMA user_version", "") != 1)
        add_stored(loading);
    else if (sql_number(db, loading->err, "SELECT has_objects FROM _dump WHERE id = ?", "I",
                        loading->dump_id))
        add_from_graph(loading);
    else
        add_from_paths(loading);
}

static void add_native(struct owner_loading *loading)
{
    const struct owner_list *list = loading->list;
    struct error *err = loading->err;
    struct frame_table frames = {0};
    struct history history;
    struct stack_set set = {0};
    /* From its own dump to the same, a window has each stack's size in its deltas. */
    struct window window = {loading->at.heap, {&loading->at.number, 1}, {&(double){0}, 1}};
    struct search search = {.window = &window, .floor = INT64_MAX};
    bool *matches = NULL, any = false;
    if (history_load(&history, loading->at.db, &(struct history_query){window.heap}, &frames,
                     err) &&
        stack_set_init(&set, &search, &history, err) && list->pattern)
        matches = history_match(&history, list->pattern, &any, err);
    int64_t *counts = mem_new(history.nodes.count, sizeof *counts, err);
    if (!error_is_set(err))
        history_weigh(&history, span_at(window.heap, loading->at.number),
                      (struct measure){.count = true}, counts);
    for (size_t i = 0; i < set.stacks.count && !error_is_set(err); i++) {
        const struct stack *stack = &set.stacks.at[i];
        struct heapgraph_size live = {counts[stack->node]};
        for (uint32_t j = stack->first; j < stack->end; j++)
            live.bytes += list->counts_allocated ? set.deltas[j].allocated : set.deltas[j].size;
        const struct frame *frame = &frames.frames.at[history.nodes.at[stack->source].frame];
        if (live.bytes && (!matches || matches[stack->node]))
            add_owner(
                loading,
                bytes_of_text(list->group ? frame_group(frame, list->group) : frame->short_name),
                live);
    }
    free(counts);
    free(matches);
    stack_set_destroy(&set);
    history_destroy(&history);
    frame_table_destroy(&frames);
}

static bool add_dump(struct owner_list *list, struct heap_at_dump at, bool is_base,
                     struct error *err)
{
    struct owner_loading loading = {list, at, at.heap->dumps.at[at.number - 1].id, is_base, err};
    (at.heap->kind == HEAP_JAVA ? add_java : add_native)(&loading);
    return !error_is_set(err);
}

bool owner_list_add(struct owner_list *list, struct heap_at_dump at, struct error *err)
{
    return add_dump(list, at, false, err);
}

bool owner_list_add_base(struct owner_list *list, struct heap_at_dump at, struct error *err)
{
    return add_dump(list, at, true, err);
}

static int compare_owner_rows(const void *a, const void *b)
{
    const struct owner_row *x = a, *y = b;
    int order = COMPARE(owner_change(y), owner_change(x));
    order = order ? order : strcmp(x->name, y->name);
    return order ? order : strcmp(x->heap, y->heap);
}

void owner_list_sort(struct owner_list *list)
{
    vec_sort(&list->rows, compare_owner_rows);
}

size_t owners_worth_naming(const struct owner_list *list)
{
    size_t count = 0;
    while (count < MIN_OF(list->rows.count, 5) &&
           owner_change(&list->rows.at[count]) > MAX_OF(owner_change(&list->rows.at[0]) / 50, 0))
        count++;
    return count;
}

void owner_list_destroy(struct owner_list *list)
{
    vec_free(&list->rows);
    intern_destroy(&list->texts);
    map_destroy(&list->row_by_key);
}

uint32_t heap_first_whole(const struct heap *heap)
{
    for (uint32_t i = 0; i < heap->dumps.count; i++)
        if (heap->dumps.at[i].whole)
            return i + 1;
    return 0;
}

uint32_t heap_last_whole(const struct heap *heap)
{
    uint32_t number = (uint32_t)heap->dumps.count;
    while (number && !heap->dumps.at[number - 1].whole)
        number--;
    return number;
}
