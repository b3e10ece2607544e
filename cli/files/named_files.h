/* The files that one command reads and writes, so that no output replaces an input or another
 * output. main() gathers those on the command line before the command runs. A zeroed one is empty.
 */
#pragma once

#include "base/vec.h"

#include <stdbool.h>

struct named_file {
    const char *path;
    const char *option; /* that named it, without its dashes; or NULL */
    bool is_written;
};

typedef VEC(struct named_file) named_file_vec;

/* Fails with ERROR_USAGE if `file` is one of `files` by any name, and either is written. It need
 * not exist yet. Pipes and devices never clash. */
bool named_files_check(const named_file_vec *files, struct named_file file, struct error *err);
/* The same, and then adds it. The texts are borrowed. */
bool named_files_add(named_file_vec *files, struct named_file file, struct error *err);
