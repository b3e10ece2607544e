/* The fields of an android.graphics.Bitmap, which recent versions of ART write beside the graph. */
#pragma once

#include "base/vec.h"

struct bitmap_fields {
    uint32_t object;
    int64_t width, height, id, source_id; /* or CELL_NULL */
};

typedef VEC(struct bitmap_fields) bitmap_vec;
