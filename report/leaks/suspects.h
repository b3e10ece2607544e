/* The findings of a search for leaks, for people and for programs. */
#pragma once

#include "analysis/leaks/findings.h"
#include "base/json.h"

/* Shows at most `limit` entries of each list. */
void findings_write_text(struct buf *out, const struct findings *findings, size_t limit);
/* NULL when memory runs out. */
json_t *findings_json(const struct findings *findings, bool is_conclusive);
/* The app's confirmed dead objects and the suspects, as flat rows of one shape. */
json_t *findings_rows_json(const struct findings *findings);
