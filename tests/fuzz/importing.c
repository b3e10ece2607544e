/* Traces and other tools' profiles. Making the schema costs far more than reading a small file, so
 * all targets but "ingest" share one database, and roll it back after each input. */
#include "fuzz.h"

#include "cli/input/database.h"
#include "ingest/ingest.h"
#include "ingest/store/store.h"
#include "report/page/page.h"
#include "trace/reader.h"

#include <assert.h>
#include <stdio.h>

static struct store store;

static void close_store(void)
{
    store_destroy(&store);
}

static void open_store(struct error *err)
{
    atexit(close_store);
    store_open(&store, fuzz_path("shared.db"), 1, NULL, err);
    sql_script(store.db, "COMMIT; PRAGMA journal_mode = MEMORY", err);
    assert(!error_is_set(err));
}

static bool import_and_undo(struct bytes input, enum input_format format, struct error *err)
{
    if (!store.db)
        open_store(err);
    sql_script(store.db, "BEGIN", err);

    struct names_report names = {0};
    struct audit audit = {0};
    struct trace_reader *reader =
        trace_reader_adopt(source_open_memory(input, "the input", err), &audit, err);
    if (reader)
        ingest_into(&store, reader, &audit, &(struct ingest_options){.format = format}, &names,
                    err);

    struct error failure = {0};
    store_drain(&store, &failure);
    sql_script(store.db, "ROLLBACK", &failure);
    assert(!error_is_set(&failure));
    trace_reader_close(reader);
    audit_destroy(&audit);
    names_report_destroy(&names);
    return !error_is_set(err);
}

#define FORMAT_TARGET(name, format)                                                                \
    bool fuzz_##name(struct bytes input, struct error *err)                                        \
    {                                                                                              \
        return import_and_undo(input, INPUT_FORMAT_##format, err);                                 \
    }

FORMAT_TARGET(trace, AUTO)
FORMAT_TARGET(folded, FOLDED)
FORMAT_TARGET(pprof, PPROF)
FORMAT_TARGET(perf, PERF)
FORMAT_TARGET(cpuprofile, CPUPROFILE)
FORMAT_TARGET(trace_events, TRACE_EVENTS)
FORMAT_TARGET(nflxprofile, NFLXPROFILE)
FORMAT_TARGET(luau, LUAU)
FORMAT_TARGET(hprof, HPROF)
FORMAT_TARGET(speedscope, SPEEDSCOPE)
FORMAT_TARGET(folded_diff, FOLDED_DIFF)

/* A profile's weights are kept even when they are too large to draw. */
static bool is_too_heavy(sqlite3 *db)
{
    struct error err = {0};
    return db && sql_number(db, &err,
                            "SELECT 1 FROM stack_sample GROUP BY metric_id"
                            " HAVING total(abs(weight)) > 4.6e18",
                            "");
}

/* Whatever else we write, we must be able to read. The page has every tree, series and suspect. */
static void check_report(const char *database)
{
    struct error err = {0};
    struct buf page = {0};
    struct page_outcome outcome;
    sqlite3 *db = database_open(database, "the database", &err);
    if (db)
        page_write(&page, db, &(struct page_options){.input = "the input"}, &outcome, &err);
    bool excused = err.kind == ERROR_NO_DATA || (err.kind == ERROR_INPUT && is_too_heavy(db));
    if (error_is_set(&err) && !excused) {
        fprintf(stderr, "our own database was refused: %s\n", err.cause);
        abort();
    }
    sqlite3_close(db);
    buf_destroy(&page);
}

bool fuzz_ingest(struct bytes input, struct error *err)
{
    char *trace = mem_copy_text(fuzz_save("input", input), err);
    struct ingest_options options = {trace, fuzz_path("whole.db")};
    struct names_report names = {0};
    bool ok = trace && ingest(&options, &names, err);
    if (ok)
        check_report(options.database);
    remove(options.database);
    names_report_destroy(&names);
    free(trace);
    return ok;
}
