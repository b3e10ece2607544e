/* The recordings in DIR. Every name that comes from the page passes through here, and only a
 * regular file directly in DIR, with a recording's extension, gets a path. No link is followed. */
#pragma once

#include "base/json.h"

#include <sys/stat.h>

struct folder_file {
    char *path;
    struct stat found;
};

/* What the folder holds, in no order; or NULL. */
json_t *folder_list(const char *folder, struct error *err);

/* ERROR_INPUT if it is not such a file. Destroy it after a failure too. */
bool folder_find(struct folder_file *file, const char *folder, const char *name, struct error *err);
/* For code that has opened it by its path: fails if the name has led elsewhere in between. */
bool folder_file_confirm(const struct folder_file *file, struct error *err);
/* A descriptor to close, or -1. */
int folder_file_open(const struct folder_file *file, struct error *err);
void folder_file_destroy(struct folder_file *file);
