/* What a box in a flame graph stands for: a function, or a Java class. */
#pragma once

#include "analysis/frame_name.h"
#include "base/intern.h"

/* No text is NULL; what is unknown is empty. Texts need not be valid UTF-8. */
struct frame {
    const char *name;       /* in full; "libfoo.so+0x1a2b" if it has none */
    const char *short_name; /* without template arguments, parameters and return type */
    const char *library;    /* "libfoo.so", without its folder */
    const char *package;    /* the Java package, or the outermost C++ or Rust namespace */
    enum origin origin;
    bool is_allocator; /* malloc, operator new and their like, whose bytes are their caller's */
};

/* A line of source. */
struct site {
    const char *file;
    uint32_t line; /* 0 if unknown */
};

/* Frames, each unique by name and library, and sites. Texts never move, though frames do as more
 * are added. A zeroed table is empty. */
struct frame_table {
    VEC(struct frame) frames;
    VEC(struct site) sites;
    struct intern texts;
    struct map frame_by_key, site_by_key;
};

void frame_table_destroy(struct frame_table *table);

/* These return an index, or NONE when memory runs out. */

/* `path` is that of the library, or empty. */
uint32_t frame_add_function(struct frame_table *table, const char *name, const char *path,
                            struct error *err);
uint32_t frame_add_class(struct frame_table *table, const char *name, struct error *err);
/* A frame that is shown as it is named, such as "[hidden]". */
uint32_t frame_add_label(struct frame_table *table, const char *name, enum origin origin,
                         struct error *err);
uint32_t frame_add_site(struct frame_table *table, const char *file, uint32_t line,
                        struct error *err);

/* An allocator, or code of the C++ library. */
bool frame_allocates_for_caller(const struct frame *frame);
/* "system", "app" or "profiler". */
const char *origin_name(enum origin origin);
