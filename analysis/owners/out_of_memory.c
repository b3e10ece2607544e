#include "analysis/owners/out_of_memory.h"

enum { MOST_FRAMES = 64, FRAMES_IN_A_LINE = 6, OWNERS_IN_LINES = 3 };

static struct amount read_amount(sqlite3_stmt *row, int column)
{
    return (struct amount){sqlite3_column_type(row, column) != SQLITE_NULL,
                           size_within_reason(sqlite3_column_int64(row, column))};
}

static void load_stack(struct shortage *shortage, sqlite3 *db, uint32_t callsite,
                       struct intern *texts, struct error *err)
{
    sqlite3_stmt *rows = sql_query(
        db, err,
        "WITH RECURSIVE up(id, height) AS (SELECT ?1, 0 UNION ALL"
        " SELECT parent_id, height + 1 FROM up JOIN stack_profile_callsite USING (id) LIMIT ?2)"
        " SELECT f.name FROM up JOIN stack_profile_callsite USING (id)"
        " JOIN stack_function f USING (frame_id) ORDER BY height, position DESC LIMIT ?2",
        "xi", callsite, MOST_FRAMES);
    while (sql_next(rows, err))
        (void)vec_push(&shortage->stack, intern_keep(texts, sql_text(rows, 0), err), err);
    sqlite3_finalize(rows);
}

/* Returns the time of the error's dump, or INT64_MAX. */
static int64_t load_error(struct shortage *shortage, sqlite3 *db, struct intern *texts,
                          struct error *err)
{
    sqlite3_stmt *row =
        sql_query(db, err,
                  "SELECT g.ts, allocation_size_bytes, total_bytes_free, free_bytes_until_oom,"
                  " error_msg, (SELECT callsite_id FROM heap_graph_thread_callsite"
                  "  WHERE heap_graph_id = g.id)"
                  " FROM heap_graph g"
                  " LEFT JOIN android_heap_graph_java_oome_details d ON d.heap_graph_id = g.id"
                  " WHERE upid = ? AND dump_reason = 'OOME' ORDER BY g.ts",
                  "x", shortage->upid);
    int64_t ts = INT64_MAX;
    if (sql_next(row, err)) {
        ts = sqlite3_column_int64(row, 0);
        shortage->requested = read_amount(row, 1);
        shortage->free_bytes = read_amount(row, 2);
        shortage->room = read_amount(row, 3);
        if (*sql_text(row, 4))
            shortage->message = intern_keep(texts, sql_text(row, 4), err);
        load_stack(shortage, db, sql_index(row, 5), texts, err);
    }
    sqlite3_finalize(row);
    return ts;
}

/* An OutOfMemoryError is about the Java heap alone, if that was dumped. */
static void load_owners(struct shortage *shortage, sqlite3 *db, const struct catalog *catalog,
                        int64_t error_ts, struct error *err)
{
    const struct heap *end, *heap = catalog_process_heaps(catalog, shortage->upid, &end);
    for (; heap != end; heap++) {
        uint32_t first = heap_first_whole(heap), last = heap_last_whole(heap);
        while (last > first &&
               (heap->dumps.at[last - 1].ts > error_ts || !heap->dumps.at[last - 1].whole))
            last--;
        if (!last || !heap_records_frees(heap) ||
            (error_ts != INT64_MAX && heap->kind != HEAP_JAVA))
            continue;
        owner_list_add(&shortage->largest, (struct heap_at_dump){db, heap, last}, err);
        if (first < last &&
            owner_list_add(&shortage->grown, (struct heap_at_dump){db, heap, last}, err))
            owner_list_add_base(&shortage->grown, (struct heap_at_dump){db, heap, first}, err);
    }
    owner_list_sort(&shortage->largest);
    owner_list_sort(&shortage->grown);
    while (shortage->grown.rows.count && owner_change(&vec_last(&shortage->grown.rows)) <= 0)
        shortage->grown.rows.count--;
}

bool shortages_load(struct shortages *shortages, sqlite3 *db, const struct catalog *catalog,
                    const char *process, struct error *err)
{
    *shortages = (struct shortages){0};
    sqlite3_stmt *row =
        sql_query(db, err,
                  "SELECT upid, p.pid, p.name, e.detail, e.reason IS 'low_memory'"
                  " FROM process p LEFT JOIN process_exit e USING (upid)"
                  " WHERE (e.reason IN ('low_memory', 'out_of_memory')"
                  "  OR p.upid IN (SELECT upid FROM _java_dump WHERE reason = 'OOME'))"
                  " AND (?1 IS NULL OR ?1 IN (p.name, CAST(p.pid AS TEXT))) ORDER BY p.upid",
                  "t", process);
    while (sql_next(row, err)) {
        struct shortage blank = {sql_index(row, 0), sqlite3_column_int64(row, 1),
                                 intern_keep(&shortages->texts, sql_text(row, 2), err),
                                 intern_keep(&shortages->texts, sql_text(row, 3), err),
                                 sqlite3_column_int(row, 4)};
        if (vec_push(&shortages->all, blank, err)) {
            struct shortage *shortage = &vec_last(&shortages->all);
            load_owners(shortage, db, catalog, load_error(shortage, db, &shortages->texts, err),
                        err);
        }
    }
    sqlite3_finalize(row);
    return !error_is_set(err);
}

void shortages_destroy(struct shortages *shortages)
{
    for (size_t i = 0; i < shortages->all.count; i++) {
        vec_free(&shortages->all.at[i].stack);
        owner_list_destroy(&shortages->all.at[i].largest);
        owner_list_destroy(&shortages->all.at[i].grown);
    }
    vec_free(&shortages->all);
    intern_destroy(&shortages->texts);
}

void shortage_add_title(struct buf *out, const struct shortage *shortage)
{
    process_add_title(out, shortage->process, shortage->pid);
    buf_add_text(out,
                 shortage->is_kill ? " was killed for low memory" : " threw an OutOfMemoryError");
}

static void add_owner_lines(struct buf *out, const struct owner_list *list, bool is_growth)
{
    for (size_t i = 0; i < MIN_OF(owners_worth_naming(list), OWNERS_IN_LINES); i++) {
        const struct owner_row *row = &list->rows.at[i];
        buf_printf(out, "%s: %s %s (%s heap)%c", is_growth ? "grew before" : "largest then",
                   (is_growth ? size_change_label : size_label)(owner_change(row)).text, row->name,
                   heap_name_in_prose(row->heap), '\0');
    }
}

void shortage_add_lines(struct buf *out, const struct shortage *shortage)
{
    if (shortage->requested.given) {
        buf_printf(out, "it asked for %s", size_label(shortage->requested.value).text);
        if (shortage->free_bytes.given)
            buf_printf(out, ", with %s free", size_label(shortage->free_bytes.value).text);
        if (shortage->room.given)
            buf_printf(out, " and %s left until the limit", size_label(shortage->room.value).text);
        buf_add_char(out, '\0');
    } else if (*shortage->message) {
        buf_printf(out, "%s%c", shortage->message, '\0');
    }
    for (size_t i = 0; i < MIN_OF(shortage->stack.count, FRAMES_IN_A_LINE); i++)
        buf_printf(out, "%s%s", i ? " < " : "in ", shortage->stack.at[i]);
    if (shortage->stack.count)
        buf_printf(out, "%s%c", shortage->stack.count > FRAMES_IN_A_LINE ? " < ..." : "", '\0');
    add_owner_lines(out, &shortage->largest, false);
    add_owner_lines(out, &shortage->grown, true);
}
