/* References through which Android itself, or a phone's maker, keeps dead objects. An app can do
 * little about them, so they fail nothing. */
#pragma once

#include "heapgraph/graph.h"

bool field_is_known_leak(const char *name);
bool root_is_known_leak(enum root_type type, const char *class);
