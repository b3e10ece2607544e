/* A database being made. Until store_drain(), only jobs on its worker may use `db`. */
#pragma once

#include "base/out_file.h"
#include "base/sql.h"
#include "base/wait.h"
#include "ingest/store/worker.h"

struct store {
    sqlite3 *db;
    struct out_file file;
    struct worker worker;
    const struct cancel *cancel;
    const struct batch *feeding; /* the rows being inserted: see rows.c */
};

/* Creates the schema, beside `path`. `is_small` tells that little will be written. */
bool store_open(struct store *store, const char *path, bool is_small, const struct cancel *cancel,
                struct error *err);
/* Lets only its owner read the file, whatever the umask and the mode of the one that it replaces.
 */
void store_make_private(struct store *store);
/* Waits until every row handed over is written. The caller's thread may then use `db`. */
bool store_drain(struct store *store, struct error *err);
/* Derives the remaining tables and indexes, and puts the file in its place. */
bool store_commit(struct store *store, struct error *err);
/* Removes a file that was not committed. A zeroed store is allowed. */
void store_destroy(struct store *store);
