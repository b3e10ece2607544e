/* The types of one dump, as Perfetto defines them. They may follow their objects, and field names
 * come last, so nothing can be named before the dump has ended. */
#pragma once

#include "heapgraph/builder.h"

/* Field 0 of every graph: references from the runtime's own structures. */
enum { RUNTIME_FIELD = 0 };

struct perfetto_type {
    uint64_t id;
    const char *name;
    bool has_location;
    uint64_t location_id, superclass_id, loader_id;
    int64_t object_size;
    enum class_kind kind;
    uint32_t first_field, field_count; /* in `fields` below */
    uint32_t super_type;               /* found at the end */
};

struct perfetto_types {
    VEC(struct perfetto_type) list;
    u32_vec fields;
    text_vec locations;
    struct map location_by_id;
    int64_t unnamed_fields, unknown_locations; /* counted at the end */
};

/* Describes the classes, and gives objects the sizes and field names that their types imply. */
void perfetto_types_apply(struct perfetto_types *types, struct heapgraph_builder *builder);
void perfetto_types_destroy(struct perfetto_types *types);
