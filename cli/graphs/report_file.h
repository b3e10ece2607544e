/* A database becomes one HTML file, which appears whole or not at all. A recording with no heap
 * data still gets a page, which says so. */
#pragma once

#include "report/page/page.h"

/* The last step of a recording: `database` is the path of the one just written. */
bool report_file_write(const char *database, const char *path, struct error *err);
/* The same from an open database. A path of "-" means standard output. */
bool report_file_save(sqlite3 *db, const struct page_options *options, const char *path,
                      struct page_outcome *outcome, struct error *err);
