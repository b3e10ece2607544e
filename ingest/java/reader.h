/* Builds a graph from the packets of one dump. Start from a zeroed reader, give it each packet with
 * graph_reader_add(), and call graph_reader_finish(). Nothing can be named before the end, since
 * types may follow their objects, and field names come last. */
#pragma once

#include "ingest/context.h"
#include "ingest/java/graph.h"

/* A type as the trace defines it. It becomes a class when an object uses it, or at the end. */
struct graph_type {
    uint64_t id;
    const char *name;
    bool has_location;
    uint64_t location_id, superclass_id, loader_id;
    int64_t object_size;
    enum class_kind kind;
    uint32_t first_field, field_count; /* in the reader's `type_fields` */
    uint32_t super_type;               /* found at the end */
};

struct graph_root {
    uint64_t id;
    enum root_type type;
};

struct graph_reader {
    struct graph graph;
    struct map object_by_id, class_by_type_id, type_by_id, field_by_id, location_by_id;
    u64_vec class_type_ids;
    VEC(struct graph_type) types;
    u32_vec type_fields;
    text_vec locations;
    VEC(struct graph_root) roots;
    struct map registry_by_object; /* index into `registry_sizes` */
    i64_vec registry_sizes;

    /* Both carry over from one object to the next, across packets. */
    uint64_t last_id;
    enum heap_type heap_type;

    uint64_t next_index;
    bool has_heap_size;
    int64_t heap_size;

    bool has_ended;  /* its last packet has come */
    bool is_unsound; /* bytes or objects had to be skipped */
    int64_t missing_packets, unnamed_fields, unknown_locations;
};

/* What one dump's reader leaves to the next. Dumps are much alike, and growing arrays from nothing
 * costs a quarter of the time and leaves holes in the heap. */
struct graph_leftovers {
    struct map object_by_id;
    size_t object_count, reference_count;
};

void graph_reader_inherit(struct graph_reader *reader, struct graph_leftovers *leftovers,
                          struct error *err);
/* Before the graph is moved out. */
void graph_reader_bequeath(struct graph_reader *reader, struct graph_leftovers *leftovers);

/* Field 0 of every graph: references from the runtime's own structures. */
enum { RUNTIME_FIELD = 0 };

/* Failures are sticky in the context. */
void graph_reader_add(struct context *context, struct graph_reader *reader, struct bytes packet);
/* Completes `reader->graph`. `first_class` is the first class of the whole trace, or zeroed while
 * there is none. */
void graph_reader_finish(struct context *context, struct graph_reader *reader,
                         struct graph_class *first_class);
/* Destroys the graph too, unless it was moved out. */
void graph_reader_destroy(struct graph_reader *reader);

/* For graph_reader_finish(). They make the object or the class at first mention, and return NONE
 * when memory runs out. */
uint32_t graph_reader_object(struct graph_reader *reader, uint64_t id, struct error *err);
uint32_t graph_reader_class(struct graph_reader *reader, uint64_t type_id, struct error *err);
