/* The table `fact`: named values about the recording. */
#pragma once

#include "ingest/core/context.h"

struct fact {
    const char *name, *text; /* with no text, it is a number */
    int64_t number;
};

struct facts {
    struct context *context;
    VEC(struct fact) list;
};

/* Adding keeps a name's earlier value, and setting replaces it. Texts must outlive the context. */
void facts_add(struct facts *facts, struct fact fact);
void facts_set(struct facts *facts, struct fact fact);
void facts_finish(struct facts *facts);
