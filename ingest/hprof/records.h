/* The records of an HPROF file that is in memory. This knows the layout of the bytes, and nothing
 * of what they mean. It does no I/O, allocates nothing and checks every length.
 *
 *     struct hprof_cursor cursor;
 *     if (hprof_open(&cursor, file, name, err))
 *         for (struct hprof_record record; hprof_next(&cursor, &record);)
 *             use(&record);
 *
 * A copy of a cursor reads on by itself. Damage inside a segment costs the rest of that segment. */
#pragma once

#include "base/bytes.h"
#include "heapgraph/graph.h"

#define HPROF_COPY_AGAIN                                                                           \
    "If it was copied, fetch it again, as with 'adb pull'. Else take another with 'heaplapse "     \
    "dump APP'."

/* The type of a field that is no primitive. */
#define HPROF_REFERENCE ((enum value_type)2)

enum hprof_kind {
    HPROF_TEXT,       /* `data` */
    HPROF_CLASS_NAME, /* `data` is the id of its text */
    HPROF_HEAP,       /* the objects that follow are in `heap_type` */
    HPROF_ROOT,       /* `root_type`, and `thread` unless that is NONE */
    /* The rest are objects. */
    HPROF_CLASS,           /* `other_id` is its superclass; give it to hprof_class_of() */
    HPROF_INSTANCE,        /* `other_id` is its class, and `data` its fields */
    HPROF_OBJECT_ARRAY,    /* the same, with `count` ids in `data` */
    HPROF_PRIMITIVE_ARRAY, /* `count` of `type` in `data`, which is empty if they were stripped */
};

struct hprof_record {
    enum hprof_kind kind;
    uint64_t id, other_id;
    struct bytes data;
    uint32_t count, thread;
    enum value_type type;
    enum root_type root_type;
    enum heap_type heap_type;
};

/* Bytes that were of no use. */
struct hprof_damage {
    uint64_t places, first_offset, size;
};

struct hprof_cursor {
    size_t id_size; /* 4 or 8 */
    bool has_android_version;
    uint64_t time_ms; /* since 1970 */

    const uint8_t *start, *next, *segment_end, *end;
    /* Final once there is no next record. */
    bool has_heap, has_ended; /* a heap dump began, and came to its proper end */
    struct hprof_damage damage;
};

/* Fails if the header is cut off or makes no sense. `name` is for the message. */
bool hprof_open(struct hprof_cursor *cursor, struct bytes file, const char *name,
                struct error *err);
/* False at the end of the first heap dump, or of the file. */
bool hprof_next(struct hprof_cursor *cursor, struct hprof_record *record);
/* Counts a record as damaged, for a reason that only its reader can see. */
void hprof_reject(struct hprof_cursor *cursor, const struct hprof_record *record);
/* Once the dump has ended: whether the file goes on with another. */
bool hprof_has_another(const struct hprof_cursor *cursor);

static inline uint64_t hprof_id_at(const struct hprof_cursor *cursor, const uint8_t *at)
{
    return be_load(at, cursor->id_size);
}

/* 0 for a type that does not exist. */
size_t hprof_width(const struct hprof_cursor *cursor, enum value_type type);

/* What a class record declares. Take its fields off the two lists with hprof_next_field(). */
struct hprof_class {
    uint64_t loader_id;
    uint32_t instance_size;
    struct hprof_fields {
        struct bytes rest;
        bool has_values;
    } statics, fields;
};

struct hprof_field {
    uint64_t name_id;
    enum value_type type;
    const uint8_t *value; /* of a static; it lies in the record's `data` */
};

struct hprof_class hprof_class_of(const struct hprof_cursor *cursor, struct bytes data);
bool hprof_next_field(const struct hprof_cursor *cursor, struct hprof_fields *list,
                      struct hprof_field *field);
