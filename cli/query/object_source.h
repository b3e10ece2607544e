/* What the per-object tables of one connection read: the dumps, their columns, and the names that
 * their numbers stand for. Start with only `cache.db`. */
#pragma once

#include "base/intern.h"
#include "cli/query/column_cache.h"
#include "heapgraph/value_tables.h"

/* Each has its own ids in SQL, of which a dump has one range. */
enum id_kind { OBJECT_IDS, REFERENCE_IDS, CLASS_IDS, ID_KINDS };

struct source_dump {
    struct cached_dump columns;
    int64_t first_id[ID_KINDS];
    int64_t upid, ts;
};

enum field_text { FIELD_NAME, FIELD_TYPE_NAME, FIELD_DEOBFUSCATED_NAME, FIELD_TEXTS };

struct object_source {
    struct column_cache cache;
    VEC(struct source_dump) dumps; /* in the order of their ids */
    double row_counts[ID_KINDS];
    struct value_source values; /* its `db` is NULL if the dumps have none */

    /* Read when they are first asked for. */
    bool has_fields, has_data;
    text_vec field_texts; /* FIELD_TEXTS for each field */
    struct intern texts;
    struct map data_by_object;
};

bool object_source_list_dumps(struct object_source *source, struct error *err);
void object_source_destroy(struct object_source *source);

/* The place of the only dump that can have this id. There must be a dump. */
size_t object_source_find(const struct object_source *source, enum id_kind kind, int64_t id);
/* NULL for the field -1, and for a text that it lacks. */
const char *object_source_field(struct object_source *source, int64_t field, enum field_text text,
                                struct error *err);
/* An object's row of heap_graph_object_data, or -1. */
int64_t object_source_data(struct object_source *source, int64_t object_id, struct error *err);
