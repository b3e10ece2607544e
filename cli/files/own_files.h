/* Tells the files that heaplapse wrote from other people's. An output whose name the user did not
 * give, such as the run.db beside run.pftrace, may replace only the former. */
#pragma once

#include "base/error.h"

enum own_kind { OWN_DATABASE, OWN_REPORT, OWN_INDEX, OWN_SVG, OWN_JUNIT };

/* Whether `path` is a file of that kind, judged by how it begins. */
bool own_file_is_at(const char *path, enum own_kind kind);
/* Fails with ERROR_OUTPUT if anything else is there. */
bool own_file_may_replace(const char *path, enum own_kind kind, struct error *err);
/* That failure, for a caller who tells by other means. */
bool own_file_refuse(const char *path, struct error *err);
