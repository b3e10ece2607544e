/* Everything under a folder. */
#pragma once

#include "base/error.h"

#include <sys/stat.h>

struct walk_entry {
    const char *path; /* starts with the root as it was given; valid during the visit */
    const char *name;
    const struct stat *status;
    bool is_root;
};

enum walk_links { WALK_SKIP_LINKS, WALK_FOLLOW_LINKS };

/* Calls `visit` for each file and folder that can be read, from the root, which may be a file.
 * A folder is entered if `visit` returns true, and only once. It ends early when `err` is set. */
bool walk(const char *root, enum walk_links links,
          bool (*visit)(void *context, const struct walk_entry *entry), void *context,
          struct error *err);
