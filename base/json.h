/* jansson, for text that may not be UTF-8, and on our buffers. */
#pragma once

#include "base/buf.h"
#include "base/units.h"

#include <jansson.h>

/* As json_loadb(), which takes a lack of memory for bad syntax. NULL with `err` unset means that
 * the text is malformed, and `failure` says how. */
json_t *json_parse(struct bytes text, size_t flags, json_error_t *failure, struct error *err);

/* A JSON string with invalid UTF-8 repaired; JSON null for NULL. */
json_t *json_of_text(const char *text);
json_t *json_of_bytes(struct bytes text);
/* JSON null for an empty text too, and for an amount that is not given. */
json_t *json_of_optional_text(const char *text);
json_t *json_of_amount(struct amount amount);

/* Takes over both, and returns the longer array. If either is NULL, so is the result. */
json_t *json_push(json_t *array, json_t *item);
/* The same for a member of an object. */
json_t *json_with(json_t *object, const char *key, json_t *value);

/* Appends `value` and a newline, and drops the reference. A NULL value, which is what jansson
 * makes when memory runs out, fails the buffer. */
void json_add_document(struct buf *out, json_t *value); /* indented */
void json_add_line(struct buf *out, json_t *value);     /* on one line */
/* The same on one line with no newline, for documents too large to build whole. */
void json_add_value(struct buf *out, json_t *value);
