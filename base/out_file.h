/* An output that appears whole or not at all: it is written beside its place and renamed.
 *
 *     struct out_file out;
 *     bool ok = out_file_open(&out, path, err) && write_svg(&out.buf, tree, err) &&
 *               out_file_commit(&out, err);
 *     out_file_destroy(&out);
 *
 * A file that is replaced keeps its mode. Standard output, pipes and devices are written directly.
 */
#pragma once

#include "base/buf.h"

#include <sys/stat.h>

struct out_file {
    struct buf buf;  /* append to this; it goes to the file as it fills */
    char *path;      /* where the file will appear */
    char *temporary; /* where it is until then, for a library that writes by name; or NULL */
    int fd;
    mode_t mode;  /* of the file that it replaces; or 0 */
    bool is_held; /* the open failed because of another's claim */
    struct error failure;
};

/* A NULL or "-" path means standard output. */
bool out_file_open(struct out_file *out, const char *path, struct error *err);
/* The same for a regular file, which no other out_file may then replace. The claim lasts, past the
 * commit, while `fd` or a duplicate is open. `fd` can read too. */
bool out_file_claim(struct out_file *out, const char *path, struct error *err);
/* Whether another descriptor holds a claim on this open file. */
bool out_file_is_claimed(int fd);
/* Gives it the mode and the group of a file that was removed before it was opened. */
void out_file_keep_mode(struct out_file *out, const struct stat *old);
bool out_file_commit(struct out_file *out, struct error *err);
/* Removes a file that was not committed. Call it after a failed open too. */
void out_file_destroy(struct out_file *out);

/* Removes the files that are still being written. Safe in a signal handler. */
void out_file_abandon_all(void);
