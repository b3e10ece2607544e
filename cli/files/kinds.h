/* Which files of a folder belong to recordings, by their names. */
#pragma once

struct file_kind {
    const char *extension;
    const char *name; /* "trace", "hprof", "profile", "database" or "report" */
};

/* NULL for any other name, and for one that is hidden or has a slash. */
const struct file_kind *file_kind_of(const char *name);
