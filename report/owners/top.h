/* What `top` prints. */
#pragma once

#include "analysis/owners/top.h"
#include "base/json.h"

/* At most `limit` rows of each table. */
void top_write_text(struct buf *out, const struct top *top, const struct catalog *catalog,
                    size_t limit);
json_t *top_json(const struct top *top);
/* The largest owners, as flat rows. */
json_t *top_rows_json(const struct top *top, size_t limit);
