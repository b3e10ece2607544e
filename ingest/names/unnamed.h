#pragma once

#include "ingest/names/naming.h"

/* Fills unnamed_library from stack_function. */
bool unnamed_fill(struct naming *naming, const u64_vec *callsites, bool symbols_were_given);
