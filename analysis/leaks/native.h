#pragma once

#include "analysis/leaks/search.h"

/* Adds what grows in a native heap to the findings. */
bool search_native(const struct search *search, struct error *err);
