/* Which suspects a pattern of --allow stands for. */
#pragma once

#include "analysis/leaks/findings.h"

/* Whether the pattern matches its name, its holder, or a step of its path. */
bool suspect_matches(const struct findings *findings, const struct suspect *suspect,
                     const char *text);
