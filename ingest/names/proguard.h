/* One line of an R8 or ProGuard map. No I/O.
 *
 *     com.example.Inbox -> a.b:
 *         java.util.List messages -> a
 *         1:4:void add(com.example.Message):31:34 -> a
 */
#pragma once

#include "base/bytes.h"

enum proguard_kind {
    PROGUARD_NOTHING,
    PROGUARD_CLASS,
    PROGUARD_FIELD,
    PROGUARD_METHOD,
    PROGUARD_SYNTHESIZED, /* a comment that says so of the line above */
};

struct proguard_range {
    bool given;
    uint32_t first, last;
};

/* It points into the text. */
struct proguard_line {
    enum proguard_kind kind;
    struct bytes type, name, short_name;
    struct proguard_range short_lines, lines; /* of a method: as obfuscated, and in the source */
};

/* `text` has no line end. False if it is malformed. */
bool proguard_parse_line(struct bytes text, struct proguard_line *line);

/* Whether it belongs to the class above it, which is enough to know to skip it. */
static inline bool proguard_is_indented(struct bytes text)
{
    return text.size && (text.data[0] == ' ' || text.data[0] == '\t');
}
