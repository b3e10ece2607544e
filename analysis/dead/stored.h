/* The dead objects of one whole Java dump, from a database of any version. */
#pragma once

#include "analysis/catalog.h"
#include "heaprules/dead.h"

/* Database 1 has no such summary, so its graph is searched now. Where it kept no objects either,
 * this sets `*is_unknown`. Texts go into `texts`. Destroy `leaks` after a failure too. */
bool dead_leaks_load(struct dead_leaks *leaks, bool *is_unknown, sqlite3 *db,
                     const struct dump *dump, struct intern *texts, struct error *err);
