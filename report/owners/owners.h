/* Owners, waste, and what ran out of memory. Functions that give JSON return NULL when memory runs
 * out. */
#pragma once

#include "analysis/owners/out_of_memory.h"
#include "base/json.h"
#include "heaprules/waste.h"

/* A table of one heap's owners. What is beyond `limit` rows is one more, so they add up. */
void owners_write_text(struct buf *out, const struct owner_list *list, const struct heap *heap,
                       size_t limit);
/* A table of the largest changes since the base, whichever way they go. */
void owners_write_changes(struct buf *out, const struct owner_list *list, size_t limit);
/* The first `limit` rows, and with a base also the last, which shrank most. */
json_t *owners_json(const struct owner_list *list, bool has_base, size_t limit);

void waste_write_text(struct buf *out, const waste_vec *list, size_t limit);
json_t *waste_json(const waste_vec *list, enum waste_kind kind);

void shortages_write_text(struct buf *out, const struct shortages *shortages);
json_t *shortages_json(const struct shortages *shortages);
