/* A dump's dead objects, as the rows of ingest/schema/dead.sql. */
#pragma once

#include "ingest/java/conclusions.h"

#define DEAD_ROWS_UNDO                                                                             \
    "DELETE FROM _dead_search; DELETE FROM _dead_leak; DELETE FROM dead_object_step"

bool dead_rows_write(const struct conclusions *conclusions, struct error *err);
