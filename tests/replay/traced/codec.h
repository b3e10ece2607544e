/* Compressed packets. */
#pragma once

#include "support.h"

enum codec { CODEC_NONE, CODEC_DEFLATE, CODEC_ZSTD };

/* Appends `records` to `out`: as they are, or as the one record that holds them compressed. */
void codec_compress(enum codec codec, struct bytes records, struct buf *out);
/* Appends the records that a packet holds, or else the packet itself as a record. */
bool codec_expand(struct bytes packet, struct buf *out);
