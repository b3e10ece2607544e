/* The phone's files and properties. They are kept in memory, so no path reaches the host. */
#pragma once

#include "support.h"

#define TRACE_FOLDER "/data/misc/perfetto-traces/"
#define CONFIG_FOLDER "/data/misc/perfetto-configs/"
#define SHELL_FOLDER "/data/local/tmp/"

struct entry {
    char *name;
    struct buf content;
};

typedef VEC(struct entry) store;

/* Each is sorted by name. A pointer into one lasts until an entry is added or removed. */
extern store files, properties;

struct buf *store_find(store *entries, const char *name);
/* Makes the entry if there is none. */
struct buf *store_open(store *entries, const char *name);
bool store_remove(store *entries, const char *name);
void storage_destroy(void);

/* Whether the shell user may make a file of this name. */
bool storage_is_writable(const char *path);
int64_t storage_free_space(void);

void property_set(const char *name, const char *value);
/* Brings the properties that follow from the settings up to date. */
void properties_refresh(void);
/* Empty if it is not set. */
const char *property_get(const char *name);
