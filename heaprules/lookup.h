/* Finds classes, statics and fields in a graph by their names, which R8 may have changed and
 * library versions may spell in several ways: "a.B.mState|a.B.state" is either. */
#pragma once

#include "heapgraph/graph.h"

/* Never NULL. */
const char *lookup_class_name(const struct heapgraph *graph, uint32_t object);
const char *lookup_field_name(const struct heapgraph *graph, uint32_t field);

bool lookup_has_class(const struct heapgraph *graph, const char *name);
/* An array to free. For each class it has the index in `names` of that class or of its nearest
 * superclass there, or NONE. */
uint32_t *lookup_families(const struct heapgraph *graph, const char *const *names, size_t count,
                          struct error *err);

/* The reference in an object's field, null or not. NONE if it has no such field or is NONE. */
uint32_t lookup_reference(const struct heapgraph *graph, uint32_t object, const char *fields);
/* What that points at, or NONE. */
uint32_t lookup_target(const struct heapgraph *graph, uint32_t object, const char *fields);
/* What a static field such as "a.B.sInstance" points at, or NONE. It reads every object. */
uint32_t lookup_static(const struct heapgraph *graph, const char *field);
