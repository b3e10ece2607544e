/* The parts of a process that keep growing, as `leaks` and the report show them. */
#pragma once

#include "analysis/breakdown/growth.h"
#include "base/json.h"

/* `per` is the mark that they were judged by, or NULL. */
void growing_parts_write_text(struct buf *out, const struct growing_parts *parts, const char *per);
json_t *growing_parts_json(const struct growing_parts *parts, const char *per);
