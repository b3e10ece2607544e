/* Which leaks a pattern of --allow stands for. */
#pragma once

#include "analysis/leaks/findings.h"

/* Whether the pattern is its signature, or matches its name, its holder, or a step of its path. */
bool suspect_matches(const struct findings *findings, const struct suspect *suspect,
                     const char *text);
/* Whether the pattern is a dead object's signature, or matches its class, this one of its holders,
 * or a reference on that path in which the leak may lie. */
bool dead_holder_matches(const struct dead_leak *leak, const struct marked_path *path,
                         const char *text);
