/* A text file, a line at a time, through text_decode(). UTF-8 streams; UTF-16 is held whole. */
#pragma once

#include "trace/source.h"

#define MAX_LINE_SIZE ((size_t)16 << 20)

/* Start from one that has only its source. */
struct line_reader {
    struct source *source;
    long number;       /* of the line last given */
    struct buf text;   /* some whole lines */
    struct bytes rest; /* of `text` */
};

/* The next line, without its end, valid until the next call. False at the end, and on failure. */
bool line_reader_next(struct line_reader *reader, struct bytes *line, struct error *err);
void line_reader_destroy(struct line_reader *reader);
