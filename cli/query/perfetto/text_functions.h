/* Perfetto's REGEXP, str_split() and demangle(). */
#pragma once

#include "cli/query/extension/extension.h"
#include "ingest/names/demangler.h"

/* Start with only `extension`. It must not move. */
struct text_functions {
    struct extension *extension;
    struct demangler demangler;
    bool knows_frames;
};

bool text_functions_install(struct text_functions *functions, struct error *err);
void text_functions_destroy(struct text_functions *functions);
