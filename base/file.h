/* Reading files, and the plain reads and writes under all file I/O. */
#pragma once

#include "base/buf.h"

#include <sys/types.h>

/* Opens a file, or standard input for "-". Returns a descriptor to close, or -1. */
int file_open(const char *path, struct error *err);
/* Up to `size` bytes: 0 at the end, -1 on failure. `path` is for the message. */
ssize_t file_read(int fd, void *data, size_t size, const char *path, struct error *err);
/* Writes all of it. */
bool file_write(int fd, const void *data, size_t size, const char *path, struct error *err);

/* Appends a whole file, of at most `limit` bytes. */
bool file_load(const char *path, size_t limit, struct buf *out, struct error *err);
/* The same for text, which goes through text_decode(). */
bool file_load_text(const char *path, size_t limit, struct buf *out, struct error *err);

/* Whether both paths name one existing file. */
bool file_is_same(const char *a, const char *b);
/* Whether `path` names the open file. */
bool file_is_at(int fd, const char *path);
/* As mkdir -p. */
bool directory_create(const char *path, struct error *err);
