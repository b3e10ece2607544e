/* The last step of a recording: its database becomes one HTML file. */
#pragma once

#include "base/error.h"

/* Writes the report of the database at `database` to `path`, whole or not at all. A recording with
 * no heap data still gets a page, which says so. */
bool report_file_write(const char *database, const char *path, struct error *err);
