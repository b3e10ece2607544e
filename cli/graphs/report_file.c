#include "cli/graphs/report_file.h"

#include "base/out_file.h"
#include "base/text.h"
#include "cli/input/database.h"

bool report_file_save(sqlite3 *db, const struct page_options *options, const char *path,
                      struct page_outcome *outcome, struct error *err)
{
    struct out_file out;
    bool ok = out_file_open(&out, path, err) && page_write(&out.buf, db, options, outcome, err) &&
              out_file_commit(&out, err);
    out_file_destroy(&out);
    return ok;
}

bool report_file_write(const char *database, const char *path, struct error *err)
{
    struct page_options options = {.input = text_base_name(database)};
    struct page_outcome outcome;
    sqlite3 *db = database_open(database, database, err);
    bool ok = db && report_file_save(db, &options, path, &outcome, err);
    sqlite3_close(db);
    return ok;
}
