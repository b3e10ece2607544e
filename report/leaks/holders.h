/* What holds the instances of a class, for people and for programs. */
#pragma once

#include "analysis/leaks/holders.h"
#include "base/json.h"

/* `span` is the dump that they were found in. */
void holders_write_text(struct buf *out, const struct holders *holders,
                        const struct catalog *catalog, const struct heap *heap, struct span span);
/* NULL when memory runs out. */
json_t *holders_json(const struct holders *holders, const struct heap *heap, struct span span);
