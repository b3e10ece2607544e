#include "heapgraph/values.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

const char *const value_type_names[VALUE_TYPES] = {
    [VALUE_BOOLEAN] = "boolean", [VALUE_CHAR] = "char", [VALUE_FLOAT] = "float",
    [VALUE_DOUBLE] = "double",   [VALUE_BYTE] = "byte", [VALUE_SHORT] = "short",
    [VALUE_INT] = "int",         [VALUE_LONG] = "long",
};

const uint8_t value_type_widths[VALUE_TYPES] = {
    [VALUE_BOOLEAN] = 1, [VALUE_CHAR] = 2,  [VALUE_FLOAT] = 4, [VALUE_DOUBLE] = 8,
    [VALUE_BYTE] = 1,    [VALUE_SHORT] = 2, [VALUE_INT] = 4,   [VALUE_LONG] = 8,
};

static struct heapgraph_value decode(enum value_type type, uint32_t field, const uint8_t *bytes)
{
    struct heapgraph_value value = {type, field};
    union {
        uint64_t bits;
        double real;
    } wide = {be_load(bytes, value_type_widths[type])};
    union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)wide.bits};

    uint64_t sign = UINT64_C(1) << (8 * value_type_widths[type] - 1);
    if (type == VALUE_FLOAT || type == VALUE_DOUBLE)
        value.real = type == VALUE_FLOAT ? (double)narrow.real : wide.real;
    else if (type == VALUE_BOOLEAN || type == VALUE_CHAR)
        value.integer = type == VALUE_CHAR ? (int64_t)wide.bits : wide.bits != 0;
    else
        value.integer = (int64_t)((wide.bits ^ sign) - sign);
    return value;
}

/* An object's run, in its two parts. */
struct value_run {
    const struct value_field *fields;
    uint32_t field_count;
    const uint8_t *field_bytes;
    struct bytes rest;
};

static struct value_run run_of(const struct heapgraph *graph, uint32_t object)
{
    const struct heapgraph_values *values = &graph->values;
    if (object == NONE || !values->runs || !values->runs[object].count)
        return (struct value_run){0};
    struct bytes all =
        bytes_of(values->data + values->runs[object].first, values->runs[object].count);
    struct value_range layout = values->layouts[graph->objects.at[object].class];
    if (!layout.count)
        return (struct value_run){.rest = all};
    const struct value_field *fields = &values->fields.at[layout.first];
    const struct value_field *last = &fields[layout.count - 1];
    size_t size = (size_t)last->offset + value_type_widths[last->type];
    return size <= all.size
               ? (struct value_run){fields, layout.count, all.data, bytes_after(all, size)}
               : (struct value_run){0};
}

static struct heapgraph_value value_in(struct value_run run, uint32_t position)
{
    const struct value_field *field = &run.fields[position];
    return decode(field->type, field->field, run.field_bytes + field->offset);
}

uint32_t heapgraph_value_count(const struct heapgraph *graph, uint32_t object)
{
    return run_of(graph, object).field_count;
}

struct heapgraph_value heapgraph_value_at(const struct heapgraph *graph, uint32_t object,
                                          uint32_t position)
{
    struct value_run run = run_of(graph, object);
    return position < run.field_count ? value_in(run, position) : (struct heapgraph_value){0};
}

struct heapgraph_value heapgraph_value(const struct heapgraph *graph, uint32_t object,
                                       const char *field_name)
{
    struct value_run run = run_of(graph, object);
    for (uint32_t i = 0; i < run.field_count; i++)
        if (heapgraph_field_is(graph, run.fields[i].field, field_name))
            return value_in(run, i);
    return (struct heapgraph_value){0};
}

static bool has_statics_of(const char *name, const char *class_name)
{
    static const char prefix[] = "java.lang.Class<";
    return name && text_starts_with(name, prefix) &&
           text_starts_with(name + strlen(prefix), class_name) &&
           strcmp(name + strlen(prefix) + strlen(class_name), ">") == 0;
}

uint32_t heapgraph_class_object(const struct heapgraph *graph, const char *class_name)
{
    uint32_t class = 0;
    while (class < heapgraph_stand_in(graph) &&
           !has_statics_of(graph->classes.at[class].name, class_name))
        class ++;
    for (uint32_t i = 0; class < heapgraph_stand_in(graph) && i < graph->objects.count; i++)
        if (graph->objects.at[i].class == class)
            return i;
    return NONE;
}

/* With the fewest digits that read back as the same number. */
static void print_real(struct buf *out, double real, bool is_float)
{
    char text[32];
    for (int digits = is_float ? 6 : 15; digits <= 17; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, real);
        if ((is_float ? (double)strtof(text, NULL) : strtod(text, NULL)) == real)
            break;
    }
    buf_add_text(out, text);
}

void heapgraph_value_print(struct buf *out, struct heapgraph_value value)
{
    if (value.type == VALUE_BOOLEAN)
        buf_add_text(out, value.integer ? "true" : "false");
    else if (value.type != VALUE_FLOAT && value.type != VALUE_DOUBLE)
        buf_printf(out, "%" PRId64, value.integer);
    else if (isfinite(value.real))
        print_real(out, value.real, value.type == VALUE_FLOAT);
    else
        buf_add_text(out, isnan(value.real) ? "NaN" : value.real < 0 ? "-Infinity" : "Infinity");
}

static struct heapgraph_array array_of(enum value_type type, struct bytes bytes)
{
    size_t count = bytes.size / value_type_widths[type];
    return (struct heapgraph_array){type, (uint32_t)count,
                                    bytes_of(bytes.data, count * value_type_widths[type])};
}

static struct heapgraph_array elements_of(const struct heapgraph *graph, uint32_t object)
{
    struct bytes rest = run_of(graph, object).rest;
    bool has_elements = rest.size && rest.data[0] < VALUE_TYPES && value_type_widths[rest.data[0]];
    return has_elements ? array_of(rest.data[0], bytes_after(rest, 1))
                        : (struct heapgraph_array){0};
}

static bool is_string(const struct heapgraph *graph, uint32_t object)
{
    return object != NONE && graph->classes.at[graph->objects.at[object].class].kind == KIND_STRING;
}

struct heapgraph_array heapgraph_array(const struct heapgraph *graph, uint32_t object)
{
    return is_string(graph, object) ? (struct heapgraph_array){0} : elements_of(graph, object);
}

struct heapgraph_value heapgraph_element(struct heapgraph_array array, uint32_t index)
{
    return decode(array.type, NONE,
                  array.bytes.data + (size_t)index * value_type_widths[array.type]);
}

/* Dalvik's strings are stretches of arrays that they may share. */
static struct heapgraph_array stretch_of(const struct heapgraph *graph, uint32_t string,
                                         struct heapgraph_array all)
{
    struct heapgraph_value offset = heapgraph_value(graph, string, "java.lang.String.offset");
    if (!offset.type || all.type != VALUE_CHAR)
        return all;
    uint64_t first = (uint64_t)offset.integer;
    uint64_t count = (uint64_t)heapgraph_value(graph, string, "java.lang.String.count").integer;
    return first <= all.count && count <= all.count - first
               ? array_of(VALUE_CHAR, bytes_of(all.bytes.data + 2 * first, 2 * count))
               : (struct heapgraph_array){0};
}

struct heapgraph_array heapgraph_string(const struct heapgraph *graph, uint32_t object)
{
    struct heapgraph_array text = elements_of(graph, object);
    if (!is_string(graph, object))
        return text.type == VALUE_CHAR ? text : (struct heapgraph_array){0};
    if (!text.type)
        text = stretch_of(graph, object,
                          elements_of(graph, heapgraph_get(graph, object, STRING_VALUE_FIELD)));
    if (text.type == VALUE_BYTE &&
        heapgraph_value(graph, object, "java.lang.String.coder").integer) {
        text = array_of(VALUE_CHAR, text.bytes);
        text.is_little_endian = true; /* HotSpot's order is its machine's */
    }
    return text.type == VALUE_BYTE || text.type == VALUE_CHAR ? text : (struct heapgraph_array){0};
}

static uint32_t character_at(struct heapgraph_array string, uint32_t index)
{
    if (string.type == VALUE_BYTE)
        return string.bytes.data[index];
    uint16_t unit = (uint16_t)be_load(string.bytes.data + 2 * (size_t)index, 2);
    return string.is_little_endian ? __builtin_bswap16(unit) : unit;
}

void heapgraph_string_print(struct buf *out, struct heapgraph_array string, uint32_t limit)
{
    for (uint32_t i = 0; i < string.count && i < limit; i++) {
        uint32_t code = character_at(string, i);
        if (code >> 10 == 0xD800 >> 10 && i + 1 < string.count &&
            character_at(string, i + 1) >> 10 == 0xDC00 >> 10)
            code = 0x10000 + ((code & 0x3FF) << 10 | (character_at(string, ++i) & 0x3FF));
        utf8_add(out, code >> 11 == 0xD800 >> 11 ? 0xFFFD : code);
    }
}

uint32_t heapgraph_root_thread(const struct heapgraph *graph, uint32_t object)
{
    return map_get(&graph->values.thread_by_root, object);
}

struct heapgraph_array heapgraph_thread_name(const struct heapgraph *graph, uint32_t thread)
{
    return heapgraph_string(graph, heapgraph_get(graph, thread, "java.lang.Thread.name"));
}
