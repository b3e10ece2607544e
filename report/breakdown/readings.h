/* The breakdown of each process's memory, as `info` and the report show it. */
#pragma once

#include "analysis/breakdown/readings.h"
#include "base/json.h"

void breakdown_write_text(struct buf *out, const struct memory_breakdown *breakdown,
                          const struct catalog *catalog);
/* Times count from `origin_ts`. NULL when memory runs out. */
json_t *breakdown_to_json(const struct memory_breakdown *breakdown, const struct catalog *catalog,
                          int64_t origin_ts);
