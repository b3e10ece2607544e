/* Who owns the bytes of some dumps, in the app's own words: for a Java heap as heaprules/owners.h
 * has it, and for a native one the innermost function of the app's. The rows add up to the dumps.
 *
 *     struct owner_list list = {0};
 *     if (owner_list_add(&list, now, err) && owner_list_add_base(&list, before, err))
 *         owner_list_sort(&list);
 *     owner_list_destroy(&list);
 */
#pragma once

#include "analysis/catalog.h"
#include "analysis/filter.h"

/* `number` counts from 1. */
struct heap_at_dump {
    sqlite3 *db;
    const struct heap *heap;
    uint32_t number;
};

struct owner_row {
    const char *name, *heap;
    int64_t bytes, count; /* a native count is one of samples */
    int64_t native_bytes; /* the part of a Java owner's bytes that its objects registered */
    int64_t base_bytes;
};

/* Set the first three before the first dump is added, if at all. */
struct owner_list {
    enum grouping group;
    const char *pattern;   /* only the native stacks that match it count */
    bool counts_allocated; /* of native stacks: all that they ever allocated, in place of what is
                              live */
    VEC(struct owner_row) rows;
    struct intern texts;
    struct map row_by_key;
};

bool owner_list_add(struct owner_list *list, struct heap_at_dump at, struct error *err);
/* For a dump to compare with, of any recording. Owners are matched by name. */
bool owner_list_add_base(struct owner_list *list, struct heap_at_dump at, struct error *err);
/* By their change since the base, so with no base the largest first. Nothing can be added then. */
void owner_list_sort(struct owner_list *list);
void owner_list_destroy(struct owner_list *list);

static inline int64_t owner_change(const struct owner_row *row)
{
    return row->bytes - row->base_bytes;
}

/* Of a sorted list: how many of the first rows explain a failure. */
size_t owners_worth_naming(const struct owner_list *list);

/* The numbers of a heap's first and last whole dump; 0 if it has none. */
uint32_t heap_first_whole(const struct heap *heap);
uint32_t heap_last_whole(const struct heap *heap);
