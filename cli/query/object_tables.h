/* heap_graph_object, heap_graph_reference and heap_graph_dominator_tree, for every Java dump,
 * served from the packed graphs. They are temporary virtual tables, which hide the file's views of
 * those names; and heap_dump.has_objects then says 1 for every graph. */
#pragma once

#include "base/sql.h"

/* Adds them to a connection for as long as it is open, unless its database has no packed graphs. */
bool object_tables_install(sqlite3 *db, struct error *err);
