#include "base/json.h"

#include "base/fault.h"
#include "base/text.h"

#include <stdlib.h>

static _Thread_local bool ran_out;

static void *allocate(size_t size)
{
    void *memory = fault_strikes(FAULT_ALLOCATE) ? NULL : malloc(size);
    ran_out |= !memory;
    return memory;
}

__attribute__((constructor)) static void use_our_allocator(void)
{
    json_set_alloc_funcs(allocate, free);
}

json_t *json_parse(struct bytes text, size_t flags, json_error_t *failure, struct error *err)
{
    ran_out = false;
    json_t *value = json_loadb((const char *)text.data, text.size, flags, failure);
    if (!ran_out)
        return value;
    json_decref(value);
    error_out_of_memory(err);
    return NULL;
}

json_t *json_of_bytes(struct bytes text)
{
    struct buf valid = {0};
    text_add_valid(&valid, text);
    json_t *string = valid.failed ? NULL : json_stringn_nocheck(buf_text(&valid), valid.size);
    buf_destroy(&valid);
    return string;
}

json_t *json_of_text(const char *text)
{
    return text ? json_of_bytes(bytes_of_text(text)) : json_null();
}

static int append(const char *data, size_t size, void *out)
{
    buf_add(out, data, size);
    return 0;
}

static void add(struct buf *out, json_t *value, size_t flags, const char *end)
{
    flags |= JSON_ENCODE_ANY | JSON_REAL_PRECISION(15);
    if (!value || json_dump_callback(value, append, out, flags) != 0)
        out->failed = true;
    buf_add_text(out, end);
    json_decref(value);
}

void json_add_document(struct buf *out, json_t *value)
{
    add(out, value, JSON_INDENT(2), "\n");
}

void json_add_line(struct buf *out, json_t *value)
{
    add(out, value, JSON_COMPACT, "\n");
}

void json_add_value(struct buf *out, json_t *value)
{
    add(out, value, JSON_COMPACT, "");
}

json_t *json_of_optional_text(const char *text)
{
    return json_of_text(text && *text ? text : NULL);
}

json_t *json_of_amount(struct amount amount)
{
    return amount.given ? json_integer(amount.value) : json_null();
}

json_t *json_with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_t *json_push(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}
