#include "cli/input/database.h"

#include "base/mem.h"
#include "ingest/ingest.h"
#include "trace/format.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool database_is_at(const char *path)
{
    struct stat status;
    bool is_regular = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    int fd = is_regular ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    char head[16];
    ssize_t size = pread(fd, head, sizeof head, 0);
    close(fd);
    return size > 0 && trace_format_of(bytes_of(head, (size_t)size)) == TRACE_FORMAT_DATABASE;
}

/* A database's views and triggers are programs that its author wrote. Views may call SQLite's own
 * functions alone, since ours are SQLITE_DIRECTONLY. TRUSTED_SCHEMA stays on: without it,
 * SQLite 3.40 denies our views its JSON functions. */
static bool distrust(sqlite3 *db, struct error *err)
{
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    /* Debian's SQLite lets fts3_tokenizer() take a blob as the address of code to call. */
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
    return sql_script(db, "PRAGMA cell_size_check = ON; PRAGMA cache_size = -32768", err) &&
           sql_limit_steps(db, err);
}

static bool check_version(sqlite3 *db, const char *name, struct error *err)
{
    int64_t application = sql_number(db, err, "PRAGMA application_id", "");
    int64_t version = sql_number(db, err, "PRAGMA user_version", "");
    if (error_is_set(err))
        return false;
    if (application != SCHEMA_APPLICATION_ID || version < 1) {
        error_set(err, ERROR_INPUT, "%s is a SQLite database that heaplapse did not write", name);
        return error_advise(err, "Give the trace itself, or what 'heaplapse ingest' makes of it. "
                                 "A database that Perfetto exported has another layout.");
    }
    if (version > SCHEMA_VERSION) {
        error_set(err, ERROR_INPUT,
                  "%s is from a newer heaplapse: its schema is version %lld, and this one reads up "
                  "to version %d",
                  name, (long long)version, SCHEMA_VERSION);
        return error_advise(err, "Upgrade heaplapse, or ingest the trace again with this one.");
    }
    return true;
}

sqlite3 *database_open(const char *path, const char *name, struct error *err)
{
    /* So that SQLite takes no name for a URI or for ":memory:". */
    char *plain = mem_format(err, "%s%s", path[0] == '/' ? "" : "./", path);
    if (!plain)
        return NULL;
    sqlite3 *db = NULL;
    if (sqlite3_open_v2(plain, &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK) {
        error_set(err, ERROR_INPUT, "cannot read %s: %s", name, sqlite3_errmsg(db));
        error_advise(err, "Check the path and its permissions.");
    } else if (!distrust(db, err)) {
        error_prefix(err, "%s", name);
    }
    free(plain);
    if (check_version(db, name, err))
        return db;
    sqlite3_close(db);
    return NULL;
}

int64_t database_count_summarized(sqlite3 *db, struct error *err)
{
    return sql_number(db, err,
                      "SELECT count(*) FROM _dump WHERE kind = 'graph' AND NOT has_objects", "");
}
