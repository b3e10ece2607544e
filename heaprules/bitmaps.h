/* Bitmaps, and their pixels where an HPROF dump has them: in a byte[] up to Android 7, and as a
 * picture file after 'am dumpheap -b' from Android 15. Pixels are as private as any value. */
#pragma once

#include "base/bytes.h"
#include "heapgraph/graph.h"

#define BITMAP "android.graphics.Bitmap"

/* Appends every Bitmap, in order. */
bool bitmaps_list(const struct heapgraph *graph, u32_vec *objects, struct error *err);
/* Sets the sizes of the picture files to 0, since only the dump made them. Call it before the graph
 * is measured. */
void bitmaps_leave_out_pictures(struct heapgraph *graph);

enum picture_format {
    PICTURE_NONE,
    PICTURE_RGBA, /* four bytes a pixel, row by row, with alpha multiplied in */
    PICTURE_OTHER_PIXELS,
    PICTURE_JPEG,
    PICTURE_PNG,
    PICTURE_WEBP,
};

struct picture {
    enum picture_format format;
    int64_t width, height;
    struct bytes data; /* borrowed from the graph */
    uint32_t array;    /* the byte[] that has it, or NONE */
};

struct pictures {
    const struct heapgraph *graph;
    enum picture_format format;
    struct map array_by_pointer;
};

bool pictures_init(struct pictures *pictures, const struct heapgraph *graph, struct error *err);
/* Call it after a failed init too. */
void pictures_destroy(struct pictures *pictures);
/* PICTURE_NONE for an object that is no Bitmap, or whose pixels the dump lacks. */
struct picture pictures_find(const struct pictures *pictures, uint32_t object);
