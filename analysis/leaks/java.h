#pragma once

#include "analysis/leaks/search.h"

/* Adds what grows in a Java heap to the findings. */
bool search_java(const struct search *search, struct error *err);
