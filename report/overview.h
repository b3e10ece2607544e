/* A recording's overview, as `info` shows it. */
#pragma once

#include "analysis/overview.h"
#include "base/json.h"

/* A long series of dumps has its middle left out, unless `all_dumps`. Times count from the start.
 */
void overview_write_text(struct buf *out, const struct overview *overview, const char *name,
                         bool all_dumps);

/* NULL when memory runs out. */
json_t *overview_to_json(const struct overview *overview);
