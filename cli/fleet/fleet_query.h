/* One script on every recording of a folder. Their rows are one result, with a column `input`. */
#pragma once

#include "cli/input/input.h"
#include "cli/query/writer.h"

/* The script has one statement that gives rows. */
enum exit_code fleet_query(const char *sql, const char *folder, const struct input_options *options,
                           struct query_writer *writer, struct error *err);
