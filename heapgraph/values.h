/* What an HPROF dump has beyond references: primitive fields, the elements of arrays, the text of
 * strings, and the thread of a root. For any other graph, each of these finds nothing.
 *
 * Values are private: a heap holds passwords and tokens. An output that gets passed around must
 * carry no text and no elements, unless the user asked for them.
 *
 * Every `object` may be NONE, so calls can nest with heapgraph_get(). None of these allocates or
 * trusts a length, and what they return borrows from the graph. */
#pragma once

#include "base/buf.h"
#include "heapgraph/graph.h"

/* Java's names: "boolean", "char" and so on. NULL for VALUE_NONE. */
extern const char *const value_type_names[VALUE_TYPES];
/* In bytes. 0 for VALUE_NONE. */
extern const uint8_t value_type_widths[VALUE_TYPES];

/* A zeroed one is no value. */
struct heapgraph_value {
    enum value_type type;
    uint32_t field;  /* index into `field_names`; NONE for an element */
    int64_t integer; /* for all types but these two: */
    double real;     /* float and double */
};

/* An object's primitive fields: its class's, then each superclass's. Those of a class object are
 * the statics. */
uint32_t heapgraph_value_count(const struct heapgraph *graph, uint32_t object);
struct heapgraph_value heapgraph_value_at(const struct heapgraph *graph, uint32_t object,
                                          uint32_t position);
/* The same by name, as in "android.app.Activity.mDestroyed". */
struct heapgraph_value heapgraph_value(const struct heapgraph *graph, uint32_t object,
                                       const char *field_name);
/* The object that has the statics of a class such as "a.B", or NONE. It reads every object. */
uint32_t heapgraph_class_object(const struct heapgraph *graph, const char *class_name);
/* As Java would print it: true, 12, 0.5. A char is its number. */
void heapgraph_value_print(struct buf *out, struct heapgraph_value value);

/* A zeroed one is no array. */
struct heapgraph_array {
    enum value_type type;
    uint32_t count;
    struct bytes bytes;
    bool is_little_endian; /* only a string can be */
};

/* A primitive array's elements; no array if the dump was stripped of them. An array of objects
 * has a reference for each element, null ones too, so that a reference's place is its index. */
struct heapgraph_array heapgraph_array(const struct heapgraph *graph, uint32_t object);
/* `index` is below the count. */
struct heapgraph_value heapgraph_element(struct heapgraph_array array, uint32_t index);

/* The characters of a java.lang.String, wherever its runtime keeps them: VALUE_BYTE is Latin-1 and
 * VALUE_CHAR is UTF-16. A char[] is a string too. */
struct heapgraph_array heapgraph_string(const struct heapgraph *graph, uint32_t object);
/* Appends the first `limit` of those characters as UTF-8. Half a surrogate pair becomes U+FFFD;
 * control characters and NULs stay. */
void heapgraph_string_print(struct buf *out, struct heapgraph_array string, uint32_t limit);

/* The java.lang.Thread on whose stack a root is, or NONE. */
uint32_t heapgraph_root_thread(const struct heapgraph *graph, uint32_t object);
/* Of a java.lang.Thread. */
struct heapgraph_array heapgraph_thread_name(const struct heapgraph *graph, uint32_t thread);

static inline bool heapgraph_has_values(const struct heapgraph *graph)
{
    return graph->values.runs;
}
