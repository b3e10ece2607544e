/* An output that appears whole or not at all: it is written beside its place and renamed.
 *
 *     struct out_file out;
 *     bool ok = out_file_open(&out, path, err) && write_svg(&out.buf, tree, err) &&
 *               out_file_commit(&out, err);
 *     out_file_destroy(&out);
 *
 * Standard output, pipes and devices are written directly. */
#pragma once

#include "base/buf.h"

struct out_file {
    struct buf buf;  /* append to this; it goes to the file as it fills */
    char *path;      /* where the file will appear */
    char *temporary; /* where it is until then, for a library that writes by name; or NULL */
    int fd;
    struct error failure;
};

/* A NULL or "-" path means standard output. */
bool out_file_open(struct out_file *out, const char *path, struct error *err);
bool out_file_commit(struct out_file *out, struct error *err);
/* Removes a file that was not committed. Call it after a failed open too. */
void out_file_destroy(struct out_file *out);

/* Fails with ERROR_USAGE if writing `output` would replace `input`. Either may be NULL. */
bool out_file_spare_input(const char *output, const char *input, struct error *err);

/* Removes the files that are still being written. Safe in a signal handler. */
void out_file_abandon_all(void);
