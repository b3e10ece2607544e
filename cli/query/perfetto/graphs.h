/* What the macros of Perfetto's graphs.search and graphs.scan do, on a graph that a query gives.
 *
 * A macro's arguments may name the tables of a WITH clause around it, so they are read where they
 * stand: the aggregates _edges() and _rows() gather them, and hand them as pointers to the table
 * functions _search() and _scan(). */
#pragma once

#include "cli/query/extension/extension.h"
#include "cli/query/perfetto/macros.h"

bool graphs_install(struct extension *extension, struct macros *macros, struct error *err);
