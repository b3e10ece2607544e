/* Every Java name in the database, taken apart as a map would look it up. */
#pragma once

#include "base/intern.h"
#include "base/sql.h"

enum java_kind { JAVA_CLASS, JAVA_FIELD, JAVA_FRAME, JAVA_KIND_COUNT };

/* The package of JIT-compiled code, which could be any app's. */
#define ANY_PACKAGE (NONE - 1)

struct java_name {
    enum java_kind kind;
    uint32_t row;     /* its id in its table */
    uint32_t text;    /* in `texts`: "java.lang.Class<a.b[]>" or "a.b.c" */
    uint32_t owner;   /* in `classes`: "a.b" */
    uint32_t package; /* in `packages`, ANY_PACKAGE, or NONE if unknown */
    bool is_own;      /* the package is that of the process itself */
    uint32_t type;    /* of a field, in `texts`; or NONE */
    uint32_t line;    /* of a frame, or NONE */
};

/* A zeroed one is empty. */
struct java_names {
    VEC(struct java_name) all;
    struct intern texts, packages;
    struct intern classes; /* the owners, and the types of fields */
};

bool java_names_load(struct java_names *names, sqlite3 *db, struct error *err);
void java_names_destroy(struct java_names *names);

/* The "a.b" of "a.b[][]" and of "java.lang.Class<a.b[]>". It points into `type`. */
struct bytes java_element_type(struct bytes type);
/* The "c" of "a.b.c". */
struct bytes java_last_part(struct bytes name);
/* The package that a class's location or a mapping's path belongs to, or nothing. */
struct bytes java_package_of(const char *path);
