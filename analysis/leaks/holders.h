/* What holds the instances of a class in one Java dump: their shortest paths from the roots, with
 * those that differ only inside a collection as one. */
#pragma once

#include "analysis/leaks/findings.h"

struct holder {
    const char *class, *root;
    step_vec path; /* the commonest of the paths that it stands for */
    int64_t count, bytes;
    int64_t retained; /* what would be freed with these instances, native bytes included */
};

struct class_total {
    const char *name;
    int64_t count, bytes, retained; /* of the reachable instances */
    int64_t garbage_count;
};

struct holders {
    VEC(struct class_total) classes; /* those that match, with the most instances first */
    VEC(struct holder) paths;        /* those that retain the most come first */
    size_t omitted_paths;
    int64_t omitted_count;
    struct frame_table frames; /* also owns the texts */
};

/* Whether a class has this name, with or without its package or outer class. A `*` stands for any
 * run of characters. */
bool class_matches(const char *pattern, const char *name);

/* Fills only `classes`. A class that is loaded and has no instances is among them. */
bool holders_count(struct holders *holders, sqlite3 *db, const struct dump *dump,
                   const char *pattern, struct error *err);
/* Fills all of it, with at most `limit` paths. */
bool holders_find(struct holders *holders, sqlite3 *db, const struct dump *dump,
                  const char *pattern, size_t limit, struct error *err);
/* Call it after a failure too. */
void holders_destroy(struct holders *holders);

/* Appends the names of a few classes like `pattern`, for when it matches none. */
bool classes_add_similar(struct buf *out, sqlite3 *db, const struct dump *dump, const char *pattern,
                         struct error *err);
