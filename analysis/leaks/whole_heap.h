#pragma once

#include "analysis/leaks/search.h"

/* The last step of a heap's search. It takes the heap's size at each point, less any constant, and
 * changes that series. */
bool search_whole_heap(const struct search *search, int64_t *sizes, struct error *err);
