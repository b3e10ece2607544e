/* A buffer whose contents go, as they grow, into another as one gzip stream. */
#pragma once

#include "base/buf.h"

#include <zlib.h>

struct gzip {
    struct buf buf; /* append to this */
    struct buf *out;
    z_stream stream;
};

bool gzip_open(struct gzip *gzip, struct buf *out, struct error *err);
/* Ends the stream and frees it. Call it after a failed open too. A failure to write is left in
 * `out`, as always. */
bool gzip_close(struct gzip *gzip, struct error *err);
