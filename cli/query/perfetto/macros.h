/* Perfetto's macros: `name!(a, b)` stands for the macro's body, with each argument's text in the
 * place of its `$parameter`. A zeroed set is empty. */
#pragma once

#include "base/buf.h"
#include "base/intern.h"

struct macro {
    const char *name;
    const char *parameters; /* their names, with commas between */
    const char *body;
    /* Instead of a body: writes the text of a call, given as many arguments as it has parameters.
     */
    bool (*write)(const char *const *arguments, struct buf *out, struct error *err);
    bool is_built_in;
};

struct macros {
    VEC(struct macro) all;
    struct intern texts;
};

void macros_destroy(struct macros *macros);

/* Copies its texts. It hides an earlier one of that name. */
bool macros_add(struct macros *macros, struct macro macro, struct error *err);
/* Or NULL. */
const struct macro *macros_find(const struct macros *macros, const char *name);

/* Appends `text` with its calls expanded. What follows a call stays on its line. */
bool macros_expand(const struct macros *macros, const char *text, struct buf *out,
                   struct error *err);
/* Appends `text` with each variable that `names` lists replaced by its value. */
void macros_substitute(const char *text, const char *names, const char *const *values,
                       struct buf *out);
