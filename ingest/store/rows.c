/* A batch is shown to SQLite as a virtual table and copied with INSERT ... SELECT, which is the
 * fastest way in that its API has. Only a batch's first row is given its id: SQLite appends the
 * others without searching for a duplicate. */
#include "ingest/store/rows.h"

enum { BATCH_CELLS = 32 * 1024, MAX_WIDTH = 26 };

struct batch {
    struct worker_job job;
    struct store *store;
    const char *table, *columns;
    const char *letters; /* one for each cell of a row */
    bool has_id;
    int64_t first_id;
    size_t width, row_count;
    size_t from, to; /* the rows that the feed shows */
    int64_t cells[BATCH_CELLS];
};

struct feed {
    sqlite3_vtab base;
    struct store *store;
};

struct feed_cursor {
    sqlite3_vtab_cursor base;
    const struct batch *batch;
    const int64_t *row, *end;
};

static int feed_connect(sqlite3 *db, void *store, int argc, const char *const *argv,
                        sqlite3_vtab **table, char **message)
{
    (void)argc, (void)argv, (void)message;
    int code = sqlite3_declare_vtab(
        db, "CREATE TABLE x(a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z,id)");
    struct feed *feed = code == SQLITE_OK ? sqlite3_malloc(sizeof *feed) : NULL;
    if (!feed)
        return SQLITE_NOMEM;
    *feed = (struct feed){.store = store};
    *table = &feed->base;
    return SQLITE_OK;
}

static int feed_plan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    (void)table, (void)plan;
    return SQLITE_OK;
}

static int feed_disconnect(sqlite3_vtab *table)
{
    sqlite3_free(table);
    return SQLITE_OK;
}

static int feed_open(sqlite3_vtab *table, sqlite3_vtab_cursor **opened)
{
    struct feed_cursor *cursor = sqlite3_malloc(sizeof *cursor);
    if (!cursor)
        return SQLITE_NOMEM;
    *cursor = (struct feed_cursor){.batch = ((struct feed *)table)->store->feeding};
    *opened = &cursor->base;
    return SQLITE_OK;
}

static int feed_close(sqlite3_vtab_cursor *cursor)
{
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static int feed_rewind(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int argc,
                       sqlite3_value **argv)
{
    (void)plan, (void)plan_text, (void)argc, (void)argv;
    struct feed_cursor *cursor = (struct feed_cursor *)base;
    const struct batch *batch = cursor->batch;
    cursor->row = batch->cells + batch->from * batch->width;
    cursor->end = batch->cells + batch->to * batch->width;
    return SQLITE_OK;
}

static int feed_next(sqlite3_vtab_cursor *base)
{
    struct feed_cursor *cursor = (struct feed_cursor *)base;
    cursor->row += cursor->batch->width;
    return SQLITE_OK;
}

static int feed_is_done(sqlite3_vtab_cursor *base)
{
    const struct feed_cursor *cursor = (struct feed_cursor *)base;
    return cursor->row == cursor->end;
}

/* A result that is not set is NULL. */
static int feed_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    const struct feed_cursor *cursor = (struct feed_cursor *)base;
    const struct batch *batch = cursor->batch;
    if (column == MAX_WIDTH) {
        if (cursor->row == batch->cells)
            sqlite3_result_int64(result, batch->first_id);
    } else if (batch->letters[column] == 't') {
        const char *text;
        memcpy(&text, &cursor->row[column], sizeof text);
        sqlite3_result_text(result, text, -1, SQLITE_STATIC);
    } else if (cursor->row[column] != CELL_NULL) {
        sqlite3_result_int64(result, cursor->row[column]);
    }
    return SQLITE_OK;
}

bool rows_install(struct store *store, struct error *err)
{
    static const sqlite3_module module = {
        .xConnect = feed_connect,
        .xBestIndex = feed_plan,
        .xDisconnect = feed_disconnect,
        .xOpen = feed_open,
        .xClose = feed_close,
        .xFilter = feed_rewind,
        .xNext = feed_next,
        .xEof = feed_is_done,
        .xColumn = feed_column,
    };
    return sqlite3_create_module(store->db, "feed", &module, store) == SQLITE_OK ||
           sql_fail(store->db, err);
}

static void insert_rows(struct batch *batch, size_t from, size_t to, struct error *err)
{
    const char *id = batch->has_id && from == 0 ? "id," : "";
    struct buf sql = {0};
    buf_printf(&sql, "INSERT INTO %s", batch->table);
    if (batch->columns)
        buf_printf(&sql, "(%s%s)", id, batch->columns);
    buf_printf(&sql, " SELECT %sa", id);
    for (size_t i = 1; i < batch->width; i++)
        buf_printf(&sql, ",%c", (char)('a' + i));
    buf_add_text(&sql, " FROM feed");

    batch->from = from;
    batch->to = to;
    batch->store->feeding = batch;
    if (buf_check(&sql, err) && cancel_check(batch->store->cancel, err))
        sql_script(batch->store->db, buf_text(&sql), err);
    buf_destroy(&sql);
}

static void insert_batch(struct worker_job *job, struct error *err)
{
    struct batch *batch = CONTAINER_OF(job, struct batch, job);
    insert_rows(batch, 0, batch->columns ? 1 : batch->row_count, err);
    if (batch->columns)
        insert_rows(batch, 1, batch->row_count, err);
}

static void free_batch(struct worker_job *job)
{
    free(CONTAINER_OF(job, struct batch, job));
}

struct rows rows_open(struct store *store, const char *table, const char *shape, struct error *err)
{
    size_t width = strlen(shape) - (shape[0] == '#');
    assert(width <= MAX_WIDTH);
    return (struct rows){store, table, shape, width, err};
}

void rows_close(struct rows *rows)
{
    if (!rows->batch)
        return;
    rows->batch->row_count = (size_t)(rows->next_id - rows->batch->first_id);
    worker_submit(&rows->store->worker, &rows->batch->job, rows->err);
    rows->batch = NULL;
    rows->free_rows = 0;
}

bool rows_start_batch(struct rows *rows)
{
    rows_close(rows);
    struct batch *batch =
        error_is_set(rows->err) ? NULL : mem_resize(NULL, 1, sizeof *batch, rows->err);
    if (!batch)
        return false;
    batch->job = (struct worker_job){insert_batch, free_batch};
    batch->store = rows->store;
    batch->table = rows->table;
    batch->columns = rows->columns;
    batch->has_id = rows->shape[0] == '#';
    batch->letters = rows->shape + batch->has_id;
    batch->first_id = rows->next_id;
    batch->width = rows->width;

    rows->batch = batch;
    rows->free_cell = batch->cells;
    rows->free_rows = BATCH_CELLS / rows->width;
    return true;
}
