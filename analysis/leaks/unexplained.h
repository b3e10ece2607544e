#pragma once

#include "analysis/leaks/search.h"

/* Looks at the process of the window's heap, at the times of that heap's dumps. */
bool search_unexplained(struct findings *findings, const struct window *window, sqlite3 *db,
                        const struct catalog *catalog, struct error *err);
