/* Applies one DeobfuscationMapping to the database, by Perfetto's rules. */
#pragma once

#include "ingest/names/java_names.h"
#include "ingest/names/naming.h"

struct deobfuscation {
    const Sym__Mapping *mapping;
    bool was_asked_for;               /* then it also covers frames whose package is unknown */
    int64_t changed[JAVA_KIND_COUNT]; /* the result: how many distinct names it changed */
};

bool deobfuscate(struct naming *naming, const struct java_names *names, struct deobfuscation *job);
