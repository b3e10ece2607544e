#pragma once

#include "analysis/leaks/stacks.h"

/* Finds growth that is spread under a function, and joins causes that are parts of one. */
bool stacks_join_causes(struct stack_set *set, struct error *err);
