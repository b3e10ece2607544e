#include "ingest/store/store.h"

#include "ingest/schema/version.h"
#include "ingest/store/rows.h"

extern const char asset_ingest_schema_recording_sql[], asset_ingest_schema_system_sql[],
    asset_ingest_schema_stacks_sql[], asset_ingest_schema_java_sql[],
    asset_ingest_schema_objects_sql[], asset_ingest_schema_questions_sql[],
    asset_ingest_schema_perfetto_sql[], asset_ingest_schema_stdlib_sql[],
    asset_ingest_schema_names_sql[], asset_ingest_schema_dead_sql[],
    asset_ingest_schema_owners_sql[], asset_ingest_schema_finish_sql[];

static const char *const schema[] = {
    asset_ingest_schema_recording_sql, asset_ingest_schema_system_sql,
    asset_ingest_schema_stacks_sql,    asset_ingest_schema_java_sql,
    asset_ingest_schema_objects_sql,   asset_ingest_schema_questions_sql,
    asset_ingest_schema_perfetto_sql,  asset_ingest_schema_stdlib_sql,
    asset_ingest_schema_names_sql,     asset_ingest_schema_dead_sql,
    asset_ingest_schema_owners_sql,
};

/* The file is renamed into place when whole, so it needs no journal. Large pages take rows almost
 * twice as fast, but cost 3 MB before the first row. */
static bool configure(sqlite3 *db, bool is_small, struct error *err)
{
    char *pragmas = mem_format(err,
                               "PRAGMA page_size = %d; PRAGMA journal_mode = OFF;"
                               "PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE;"
                               "PRAGMA cache_size = -4096; BEGIN;"
                               "PRAGMA application_id = %d; PRAGMA user_version = %d",
                               is_small ? 4096 : 65536, SCHEMA_APPLICATION_ID, SCHEMA_VERSION);
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL); /* finish.sql edits the schema */
    bool ok = sql_script(db, pragmas, err);
    free(pragmas);
    return ok;
}

bool store_open(struct store *store, const char *path, bool is_small, const struct cancel *cancel,
                struct error *err)
{
    *store = (struct store){.cancel = cancel};
    if (!out_file_open(&store->file, path, err))
        return false;
    if (!store->file.temporary) {
        error_set(err, ERROR_OUTPUT, "a database cannot be written to %s", store->file.path);
        return error_advise(err, "Name a regular file with -o.");
    }
    /* SQLite may take a relative name that starts with "file:" for a URI. */
    const char *name = store->file.temporary;
    char *plain = mem_format(err, "%s%s", name[0] == '/' ? "" : "./", name);
    if (plain && sqlite3_open_v2(plain, &store->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                                 NULL) != SQLITE_OK)
        sql_fail(store->db, err);
    free(plain);
    if (error_is_set(err) || !configure(store->db, is_small, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(schema); i++)
        sql_script(store->db, schema[i], err);
    return !error_is_set(err) && rows_install(store, err) && worker_start(&store->worker, err);
}

void store_make_private(struct store *store)
{
    store->file.mode = S_IRUSR | S_IWUSR;
    fchmod(store->file.fd, store->file.mode);
}

bool store_drain(struct store *store, struct error *err)
{
    return worker_drain(&store->worker, err);
}

bool store_commit(struct store *store, struct error *err)
{
    if (!store_drain(store, err) || !sql_script(store->db, asset_ingest_schema_finish_sql, err) ||
        !sql_script(store->db, "COMMIT", err))
        return false;
    if (sqlite3_close(store->db) != SQLITE_OK)
        return sql_fail(store->db, err);
    store->db = NULL;
    return cancel_check(store->cancel, err) && out_file_commit(&store->file, err);
}

void store_destroy(struct store *store)
{
    worker_stop(&store->worker);
    sqlite3_close(store->db);
    store->db = NULL;
    out_file_destroy(&store->file);
}
