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

/* A class that matches, with its subclasses if the query takes them in. */
struct class_family {
    const char *name;
    int64_t count;     /* of reachable instances */
    size_t subclasses; /* that have instances */
};

struct holders {
    VEC(struct class_family) families; /* with the most instances first */
    VEC(struct class_total) classes;   /* their members, in the same order */
    VEC(struct holder) paths;          /* those that retain the most come first */
    size_t omitted_paths;
    int64_t omitted_count;
    bool lacks_superclasses;   /* subclasses were asked for, and the dump cannot tell them */
    struct frame_table frames; /* also owns the texts */
};

struct class_query {
    const char *pattern; /* with or without package or outer class; `*` is any run of characters */
    bool with_subclasses;
};

/* An exact name stands for its subclasses too, and a pattern with `*` does not. */
struct class_query class_query_of(const char *text);

/* Whether a class has this name, with or without its package or outer class. A `*` stands for any
 * run of characters. */
bool class_matches(const char *pattern, const char *name);

/* Leaves out the paths. A class that matches is listed even if it has no instances. */
bool holders_count(struct holders *holders, sqlite3 *db, const struct dump *dump,
                   struct class_query query, struct error *err);
/* Fills all of it, with at most `limit` paths. */
bool holders_find(struct holders *holders, sqlite3 *db, const struct dump *dump,
                  struct class_query query, size_t limit, struct error *err);
/* Call it after a failure too. */
void holders_destroy(struct holders *holders);

/* Appends the names of a few classes like `pattern`, for when it matches none. */
bool classes_add_similar(struct buf *out, sqlite3 *db, const struct dump *dump, const char *pattern,
                         struct error *err);
