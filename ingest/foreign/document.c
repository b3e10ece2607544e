#include "ingest/foreign/document.h"

#include "base/text.h"

#include <ctype.h>

struct document document_open(struct profile *profile)
{
    struct document document = {.profile = profile};
    struct bytes saved = profile_load(profile);
    if (!error_is_set(profile->err) && !text_decode(&document.text, saved, profile->err))
        error_prefix(profile->err, "%s", profile->source->name);
    return document;
}

void document_close(struct document *document)
{
    buf_destroy(&document->text);
}

bool document_has_ended(struct document *document)
{
    const struct buf *text = &document->text;
    while (document->position < text->size && isspace((uint8_t)text->data[document->position]))
        document->position++;
    return document->position == text->size || error_is_set(document->profile->err);
}

bool document_take(struct document *document, char c)
{
    bool is_next = !document_has_ended(document) && document->text.data[document->position] == c;
    document->position += is_next;
    return is_next;
}

void document_refuse(struct document *document, const char *reason)
{
    long line = 1;
    for (size_t i = 0; i < document->position; i++)
        line += document->text.data[i] == '\n';
    profile_refuse(document->profile, "line %ld: %s", line, reason);
}

json_t *document_take_value(struct document *document)
{
    if (error_is_set(document->profile->err))
        return NULL;
    size_t left = document->text.size - document->position;
    json_error_t failure;
    json_t *value = json_parse(bytes_of(buf_text(&document->text) + document->position, left),
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL |
                                   JSON_ALLOW_NUL,
                               &failure, document->profile->err);
    document->position += MIN_OF((size_t)MAX_OF(failure.position, 0), left);
    if (!value)
        document_refuse(document, failure.text);
    return value;
}

json_t *document_load(struct profile *profile)
{
    struct document document = document_open(profile);
    json_t *value = document_take_value(&document);
    if (!document_has_ended(&document))
        document_refuse(&document, "more follows the end of the JSON");
    document_close(&document);
    return value;
}

struct bytes json_member_text(const json_t *object, const char *key)
{
    const json_t *member = json_object_get(object, key);
    return json_is_string(member) ? bytes_of(json_string_value(member), json_string_length(member))
                                  : bytes_of_text("");
}

double json_member_number(const json_t *object, const char *key)
{
    const json_t *member = json_object_get(object, key);
    return json_is_string(member) ? strtod(json_string_value(member), NULL)
                                  : json_number_value(member);
}
