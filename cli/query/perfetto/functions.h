/* Functions that are written in SQL, as CREATE PERFETTO FUNCTION defines them. */
#pragma once

#include "cli/query/extension/extension.h"

#include "base/intern.h"

struct function_definition {
    const char *name;
    const char *parameters; /* their names, with commas between */
    const char *columns;    /* likewise, if it gives a table; or else NULL */
    const char *body;       /* a SELECT, in which $parameter is an argument */
    bool is_built_in;       /* then it is taken on trust, and is not read until it is called */
};

/* Start with only `extension`. It must not move. */
struct sql_functions {
    struct extension *extension;
    VEC(struct sql_function *) all;
    struct intern texts;
    int nesting;
};

/* Comes just before the connection is closed. */
void functions_destroy(struct sql_functions *functions);

/* Copies its texts. It replaces an earlier one of that name, unless its body is wrong. */
bool functions_add(struct sql_functions *functions, struct function_definition definition,
                   struct error *err);
/* Or NULL. */
const struct function_definition *functions_find(const struct sql_functions *functions,
                                                 const char *name);
