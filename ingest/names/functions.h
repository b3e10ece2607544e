#pragma once

#include "ingest/names/naming.h"

/* Fills stack_function. */
bool functions_fill(struct naming *naming);
