/* Where the databases of traces are kept between runs: $XDG_CACHE_HOME/heaplapse.
 *
 * It takes no locks. An entry appears by a rename and never changes, and a run that has opened one
 * can go on reading it after another run has removed it. Nothing here fails for want of a cache. */
#pragma once

#include "ingest/ingest.h"

/* One trace's database. Both paths are NULL if it cannot be cached. */
struct cache_entry {
    char *folder, *path;
    int64_t size_limit; /* of the whole cache */
};

/* Fails only when memory runs out, or HEAPLAPSE_CACHE_SIZE is no size. */
bool cache_entry_init(struct cache_entry *entry, const char *trace, enum input_format format,
                      const struct names_options *names, struct error *err);
void cache_entry_destroy(struct cache_entry *entry);

/* Marks a file as just used. */
void cache_touch(const char *path);
/* Removes the files that were used least recently until the rest fit, and what killed runs left. */
void cache_trim(const struct cache_entry *entry);
