/* llvm-symbolizer, as a child process. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"
#include "base/wait.h"

/* Its path, to free: from PATH, or else from the newest NDK in the usual places. NULL with `err`
 * unset if there is none. */
char *symbolizer_find(struct error *err);

struct symbolizer_job {
    const char *program, *library;
    const u64_vec *rel_pcs;
    uint64_t correction; /* from a rel_pc to an address in the library */
    const struct cancel *cancel;
};

/* Appends to `module` its field of addresses, for each one that has a name, and counts those. */
bool symbolizer_run(const struct symbolizer_job *job, struct buf *module, size_t *named,
                    struct error *err);
