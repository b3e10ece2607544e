/* How each stack of a native heap behaved. */
#pragma once

#include "analysis/history.h"
#include "analysis/leaks/suspects.h"

/* An enum behaviour for each node of a native heap's history, to free; or NULL on failure. */
uint8_t *behaviours_judge(struct findings *findings, const struct heap_search *search,
                          const struct history *history, struct error *err);
