/* Gives frames, classes and fields their real names. It works on the database once all other data
 * is in, and changes only stack_profile_symbol, the symbol_set_id and deobfuscated_name columns,
 * and stack_function, which it fills. */
#pragma once

#include "base/buf.h"
#include "base/sql.h"
#include "base/vec.h"
#include "base/wait.h"

struct names_options {
    text_vec symbol_dirs;
    text_vec mapping_files; /* FILE, or PACKAGE=FILE */
};

struct names_report {
    /* Trace packets for the names that came from files, to append to the trace. */
    struct buf packets;
};

void names_report_destroy(struct names_report *report);

/* `found` holds the trace's own symbol and mapping packets in file order, as the fields 61 and 64
 * of one message. */
bool names_resolve(sqlite3 *db, struct bytes found, const struct names_options *options,
                   const struct cancel *cancel, struct names_report *report, struct error *err);
