/* experimental_flamegraph(type, ts, ts_constraint, upid, upid_group, focus): a row for each node of
 * a flame graph, with callers before their callees. The type is 'native' (a process's allocations
 * up to `ts`), 'graph' (its Java dump at `ts`, by shortest paths) or 'perf' (CPU samples). */
#pragma once

#include "cli/query/extension/table_function.h"

extern const struct table_function flamegraph_function;
