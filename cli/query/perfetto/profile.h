/* Perfetto's EXPERIMENTAL_PROFILE(), an aggregate that makes a pprof file of stacks, and the
 * functions that make those: STACK_FROM_STACK_PROFILE_CALLSITE(), ..._FRAME() and CAT_STACKS(). */
#pragma once

#include "cli/query/extension/extension.h"

bool profile_functions_install(struct extension *extension, struct error *err);
