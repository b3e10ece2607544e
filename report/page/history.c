/* A history file, as report/web/history.js takes it. */
#include "report/page/data.h"

#include <math.h>

static json_t *points_json(sqlite3 *db, struct error *err)
{
    bool has_definitions = sql_number(db, err, "PRAGMA user_version", "") > 1;
    char *sql = mem_format(err,
                           "SELECT id, label, added_at, outcome, whole, app, android_sdk, abi, "
                           "sampling_interval, name, value,"
                           " unit, %s FROM run JOIN figure ON run_id = id ORDER BY id, name",
                           has_definitions ? "definition" : "1 AS definition");
    sqlite3_stmt *row = sql_query(db, err, sql, "");
    json_t *points = json_array();
    while (points && sql_next(row, err)) {
        json_t *point = json_object();
        for (int i = 0; i < sqlite3_column_count(row); i++) {
            double number = sqlite3_column_double(row, i);
            point = json_with(point, sqlite3_column_name(row, i),
                              sqlite3_column_type(row, i) == SQLITE_TEXT
                                  ? json_of_text(sql_text(row, i))
                                  : json_real(isfinite(number) ? number : 0));
        }
        points = json_push(points, point);
    }
    sqlite3_finalize(row);
    free(sql);
    return points;
}

bool page_write_history(struct buf *out, sqlite3 *history, const char *input, struct error *err)
{
    struct buf summary = {0};
    json_add_value(&summary, json_pack("{so so}", "input", json_of_text(input), "points",
                                       points_json(history, err)));
    bool ok =
        !error_is_set(err) && page_write_document(out, "history", &summary, &(struct buf){0}, err);
    buf_destroy(&summary);
    return ok;
}
