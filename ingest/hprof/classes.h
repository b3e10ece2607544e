/* The classes of one HPROF dump: their names, sizes and fields, as a Perfetto graph would have
 * them.
 *
 * An object can come before its class, so give every record to hprof_classes_note() first, and then
 * call hprof_classes_describe(). Failures are sticky in the context. */
#pragma once

#include "heapgraph/builder.h"
#include "ingest/core/context.h"
#include "ingest/hprof/records.h"

enum hprof_runtime { RUNTIME_HOTSPOT, RUNTIME_DALVIK, RUNTIME_ART };

/* A field, and where its value is in a record's `data`. */
struct hprof_slot {
    uint32_t field, offset;
    uint8_t width;
};

/* How to read the objects of one of the graph's classes. */
struct hprof_layout {
    bool is_ready;
    uint32_t first_slot, reference_count, value_count; /* the references come first */
    uint64_t data_size;                                /* that a record must have */
    uint64_t object_size;
    /* ART shows a string's characters, and what the runtime holds for a class loader, as an array
     * behind a field that it makes up. */
    struct hprof_slot made_up; /* `width` is 0 if there is none */
};

/* A class of the dump is two of the graph: that of its instances, at twice its index, and then that
 * of its class object. */
struct hprof_type {
    uint64_t id, superclass_id;
    const char *name;
    struct bytes record; /* empty if the dump has none */
    struct hprof_fields fields;
    struct hprof_layout layouts[2];
};

struct hprof_classes {
    struct context *context;
    const struct hprof_cursor *cursor;
    struct heapgraph_builder *builder;

    enum hprof_runtime runtime;
    VEC(struct hprof_type) types;
    VEC(struct hprof_slot) slots;
    VEC(struct value_range) value_layouts; /* by class, for the graph */
    struct map type_by_id;
    struct map type_by_overhead_id; /* Android shows a class's vtable as a byte[] */
    uint64_t missing_names;

    VEC(struct bytes) texts;
    struct map text_by_id, name_by_class_id;
    uint32_t primitive_arrays[VALUE_TYPES]; /* types, plus one */
};

void hprof_classes_note(struct hprof_classes *classes, const struct hprof_record *record);
void hprof_classes_describe(struct hprof_classes *classes);

/* The graph's class for an object's record, with its layout ready. NONE if the record does not fit
 * its class, and after a failure. */
uint32_t hprof_classes_find(struct hprof_classes *classes, const struct hprof_record *record);

static inline struct hprof_layout *hprof_layout_of(const struct hprof_classes *classes,
                                                   uint32_t class)
{
    return &classes->types.at[class / 2].layouts[class % 2];
}

static inline uint64_t round_up_to_8(uint64_t size)
{
    return (size + 7) & ~UINT64_C(7);
}

/* What the object takes in the heap. */
int64_t hprof_classes_size_of(const struct hprof_classes *classes, uint32_t class,
                              const struct hprof_record *record);

void hprof_classes_destroy(struct hprof_classes *classes);
