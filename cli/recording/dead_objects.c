#include "cli/recording/dead_objects.h"

#include "report/leaks/dead.h"

struct searched_recording {
    struct catalog catalog;
    struct dead_findings dead;
};

static bool search(struct searched_recording *searched, sqlite3 *db, struct error *err)
{
    *searched = (struct searched_recording){0};
    return db && catalog_load(&searched->catalog, db, err) &&
           dead_findings_search(&searched->dead, db, &searched->catalog, &(struct scope){0}, err);
}

static void forget(struct searched_recording *searched)
{
    dead_findings_destroy(&searched->dead);
    catalog_destroy(&searched->catalog);
}

static bool ends_unconfirmed(const struct input_options *options, const char *trace, int64_t offset)
{
    struct error ignored = {0}; /* when in doubt, one more dump does no harm */
    struct searched_recording searched;
    sqlite3 *db = input_peek(trace, offset, options, &ignored);
    bool is_unconfirmed = !search(&searched, db, &ignored) || searched.dead.last_is_unconfirmed;
    forget(&searched);
    sqlite3_close(db);
    return is_unconfirmed;
}

/* Most final dumps have no dead object, and the dumps before them need not be read. */
bool final_dump_is_unconfirmed(const void *context, const char *trace, int64_t offset)
{
    return ends_unconfirmed(context, trace, offset) && ends_unconfirmed(context, trace, 0);
}

json_t *dead_objects_summarize(struct buf *text, sqlite3 *db, struct error *err)
{
    struct searched_recording searched;
    json_t *list = NULL;
    if (search(&searched, db, err)) {
        dead_findings_write_brief(text, &searched.dead);
        list = dead_findings_json(&searched.dead, false);
    }
    forget(&searched);
    if (!list)
        error_out_of_memory(err);
    return list;
}
