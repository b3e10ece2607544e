/* JSON files. jansson parses them; this feeds it, and lets a large one be taken a value at a time.
 */
#pragma once

#include "base/json.h"
#include "ingest/foreign/profile.h"

struct document {
    struct profile *profile;
    struct buf text;
    size_t position;
};

struct document document_open(struct profile *profile);
void document_close(struct document *document);

/* The next value, to give to json_decref(); or NULL, with the profile refused. Every number in it
 * is a real. */
json_t *document_take_value(struct document *document);
/* Whether this character comes next, after white space. If so, it is taken. */
bool document_take(struct document *document, char c);
bool document_has_ended(struct document *document);
/* Fails, naming the line that it has come to. */
void document_refuse(struct document *document, const char *reason);

/* A whole file as one value. */
json_t *document_load(struct profile *profile);

/* An object's members. One that is absent, or of another type, reads as empty or as 0. */
struct bytes json_member_text(const json_t *object, const char *key);
/* Some writers quote their numbers. */
double json_member_number(const json_t *object, const char *key);
