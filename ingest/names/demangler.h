/* Makes C++ names readable, all at once: add each, run, and then look them up.
 * A zeroed one is empty. */
#pragma once

#include "base/buf.h"
#include "base/intern.h"
#include "base/wait.h"

struct demangler {
    struct intern mangled;
    struct buf readable; /* for each name: its readable form, if it has one, and a NUL */
    u64_vec ends;        /* where each of those NULs is */
};

void demangler_destroy(struct demangler *demangler);

/* Ignores a name that is not mangled. */
bool demangler_add(struct demangler *demangler, struct bytes name, struct error *err);
/* The readable names may come to `allowance` bytes (see limits.h). */
bool demangler_run(struct demangler *demangler, uint64_t allowance, const struct cancel *cancel,
                   struct error *err);
/* The readable form, or else the name itself. */
struct bytes demangler_look_up(const struct demangler *demangler, struct bytes name);
