#include "ingest/java/conclusions.h"

#include "heapgraph/load.h"
#include "heaprules/owners.h"
#include "ingest/java/dead_rows.h"

static bool write_owners(const struct conclusions *conclusions, struct error *err)
{
    struct owners owners;
    struct rows rows = rows_open(conclusions->store, "_java_owner", "ntnnn", err);
    bool ok = owners_find(&owners, conclusions->graph, err);
    for (uint32_t i = 0; ok && i < owners.sizes.count; i++) {
        struct heapgraph_size size = owners.sizes.at[i];
        if (size.count)
            ROWS_ADD(&rows, conclusions->ids->dump,
                     cell_text(intern_keep(conclusions->texts, intern_text(&owners.names, i), err)),
                     size.count, size.bytes, size.native_bytes);
    }
    rows_close(&rows);
    owners_destroy(&owners);
    return !error_is_set(err);
}

static const struct writer_of_conclusions {
    bool (*write)(const struct conclusions *conclusions, struct error *err);
    const char *undo; /* SQL that removes all that it wrote */
} writers[] = {
    {dead_rows_write, DEAD_ROWS_UNDO},
    {write_owners, "DELETE FROM _java_owner"},
    {0},
};

bool conclusions_write(struct store *store, const struct heapgraph *graph,
                       const struct heapgraph_ids *ids, struct intern *texts, struct error *err)
{
    for (const struct writer_of_conclusions *writer = writers; writer->write; writer++)
        if (!writer->write(&(struct conclusions){store, graph, ids, texts}, err))
            return false;
    return true;
}

/* A temporary table hides the one of its name in the file. */
bool conclusions_borrow_graphs(struct store *store, struct error *err)
{
    return store_drain(store, err) &&
           sql_script(store->db,
                      "CREATE TEMP TABLE _java_graph AS SELECT * FROM main._java_graph;"
                      "CREATE INDEX temp._java_graph_by_dump ON _java_graph(dump_id);"
                      "CREATE TEMP TABLE _java_block(id INTEGER PRIMARY KEY, data BLOB)",
                      err);
}

static bool has_renamed(sqlite3 *db, struct error *err)
{
    return sql_number(db, err,
                      "SELECT EXISTS (SELECT 1 FROM _java_type WHERE deobfuscated_name != name) OR"
                      " EXISTS (SELECT 1 FROM _java_field WHERE deobfuscated_name != name)",
                      "");
}

static uint32_t next_dump(sqlite3 *db, int64_t after, struct error *err)
{
    return (uint32_t)sql_number(
               db, err, "SELECT min(dump_id) + 1 FROM _java_graph WHERE dump_id > ?", "I", after) -
           1;
}

bool conclusions_revise(struct store *store, struct error *err)
{
    if (!has_renamed(store->db, err))
        return !error_is_set(err);
    for (const struct writer_of_conclusions *writer = writers; writer->write; writer++)
        sql_script(store->db, writer->undo, err);

    struct intern texts = {0};
    for (uint32_t dump = next_dump(store->db, -1, err);
         dump != NONE && cancel_check(store->cancel, err); dump = next_dump(store->db, dump, err)) {
        struct loaded_graph loaded;
        if (heapgraph_load(&loaded, store->db, dump, err))
            conclusions_write(store, &loaded.graph, &loaded.ids, &texts, err);
        store_drain(store, err);
        loaded_graph_destroy(&loaded);
    }
    intern_destroy(&texts);
    return !error_is_set(err);
}
