/* The recordings in DIR. Every name that comes from the page passes through here, and only a
 * regular file directly in DIR, with a recording's extension, gets a path. No link is followed. */
#pragma once

#include "base/json.h"

#include <sys/stat.h>

struct folder_file {
    char *path;
    int fd; /* held open, so that what was checked is what is sent */
    struct stat found;
};

/* What the folder holds, in no order; or NULL. */
json_t *folder_list(const char *folder, struct error *err);

/* ERROR_INPUT if it is not such a file. Destroy it after a failure too. */
bool folder_find(struct folder_file *file, const char *folder, const char *name, struct error *err);
/* The same for one that is to be read as a whole: ERROR_BUSY while it is being recorded. */
bool folder_find_recording(struct folder_file *file, const char *folder, const char *name,
                           struct error *err);
/* Call it after opening the file by its path, even if that failed. If the name may have led
 * elsewhere in between, it fails, and replaces any error, which could tell of that other file. */
bool folder_file_confirm(const struct folder_file *file, struct error *err);
/* Its descriptor, which the caller is then to close. */
int folder_file_take(struct folder_file *file);
void folder_file_destroy(struct folder_file *file);
