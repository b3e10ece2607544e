/* Protobuf by field number, written as a phone writes it: with nested lengths padded. */
#pragma once

#include "base/wire.h"

/* Opens a nested message. Give the result to pb_end(). */
size_t pb_begin(struct buf *out, uint32_t number);
void pb_end(struct buf *out, size_t start);
void pb_add(struct buf *out, uint32_t number, int64_t value);
void pb_add_text(struct buf *out, uint32_t number, const char *text);
/* A nested message of two numbers, as its fields 1 and 2. */
void pb_add_pair(struct buf *out, uint32_t number, int64_t first, int64_t second);

/* Of a field that comes twice, the last counts. One that is absent is zero or empty. */
bool pb_has(struct bytes message, uint32_t number);
int64_t pb_number(struct bytes message, uint32_t number);
struct bytes pb_bytes(struct bytes message, uint32_t number);
size_t pb_count(struct bytes message, uint32_t number);
/* Whether one of the field's values is this text. */
bool pb_lists(struct bytes message, uint32_t number, const char *text);
bool pb_lists_number(struct bytes message, uint32_t number, int64_t value);
bool pb_is_sound(struct bytes message);

/* for (struct pb_each each = pb_each(message, NUMBER); pb_next(&each);) use(each.field); */
struct pb_each {
    struct wire in;
    uint32_t number;
    struct wire_field field;
};

struct pb_each pb_each(struct bytes message, uint32_t number);
bool pb_next(struct pb_each *each);
