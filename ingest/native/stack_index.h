/* Which stacks with live bytes pass through each function and each library, for the views
 * heap_function and heap_library. Without it, SQL would walk up from every stack for each question.
 */
#pragma once

#include "base/sql.h"
#include "base/vec.h"

/* `callsites` has parent << 32 | frame for each. The frames must have their names. */
bool stack_index_write(sqlite3 *db, const u64_vec *callsites, struct error *err);
