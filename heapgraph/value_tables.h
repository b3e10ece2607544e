/* Perfetto's heap_graph_object_data and heap_graph_primitive, for dumps that have values, as
 * virtual tables over the packed graphs. An object's id is also its object_data_id, field_set_id
 * and array_data_id, so no look-up needs an index. */
#pragma once

#include "heapgraph/load.h"

/* The graphs that were used last. Start with only `db`. */
struct value_source {
    sqlite3 *db;
    struct loaded_graph graphs[4];
    size_t next_to_drop;
};

void value_source_destroy(struct value_source *source);
/* Whether the object has a row of heap_graph_object_data. */
bool value_source_has_data(struct value_source *source, int64_t object_id, struct error *err);

/* Makes the two tables in the schema `temp`, with `prefix` before their names, and adds Perfetto's
 * functions that give an array's elements. The source must last for as long as they are used. */
bool value_tables_install(struct value_source *source, const char *prefix, struct error *err);
