/* Gives frames, classes and fields their real names. It works on the database once all other data
 * is in. It adds to stack_profile_symbol, sets the symbol_set_id and deobfuscated_name columns, and
 * fills stack_function and unnamed_library. What the user should hear, such as how many names a
 * map changed, goes into `problem` as notes and warnings, so that a cached database says it too. */
#pragma once

#include "base/sql.h"
#include "base/vec.h"
#include "base/wait.h"
#include "ingest/names/report.h"

struct names_options {
    text_vec symbol_dirs;   /* folders to search, or single libraries */
    text_vec mapping_files; /* FILE, or PACKAGE=FILE */
};

/* Fails with ERROR_INPUT if a folder or a file cannot be read. It is quick: call it before the long
 * work of recording or ingesting. */
bool names_check_options(const struct names_options *options, struct error *err);

/* `found` holds the trace's own symbol and mapping packets in file order, as the fields 61 and 64
 * of one message. `callsites` has each one's map_pair(parent, frame), by id: there are too many
 * to read back from the database. */
bool names_resolve(sqlite3 *db, struct bytes found, const u64_vec *callsites,
                   const struct names_options *options, const struct cancel *cancel,
                   struct names_report *report, struct error *err);
