/* A TAR or ZIP archive, as a source that holds each of its files in turn. */
#pragma once

#include "trace/source.h"

/* It borrows `archive`, and is empty until bundle_next(). */
struct source *bundle_open(struct source *archive, struct error *err);
/* Moves to the next file that is not hidden. False at the end, which may be early if `damage` is
 * set, and on failure. */
bool bundle_next(struct source *bundle, struct error *err);
