#include "analysis/leaks/places.h"

#include "base/text.h"
#include "heaprules/names.h"

/* A row of java_path_node. */
struct node_row {
    int64_t id, field, type; /* the field is -1 if it has none */
    const char *root;
};

bool places_init(struct places *places, sqlite3 *db, struct error *err)
{
    *places = (struct places){0};
    places->select_node =
        sql_query(db, err,
                  "SELECT coalesce(parent_id, -1), coalesce(field_id, -1), type_id, root_type"
                  " FROM java_path_node WHERE id = ?",
                  "");
    places->select_class =
        sql_query(db, err, "SELECT name, location FROM java_type WHERE id = ?", "");
    places->select_field = sql_query(db, err, "SELECT name FROM java_field WHERE id = ?", "");
    struct place top = {NONE, NONE, NONE, NONE, NONE};
    return !error_is_set(err) && vec_push(&places->all, top, err);
}

void places_destroy(struct places *places)
{
    sqlite3_finalize(places->select_node);
    sqlite3_finalize(places->select_class);
    sqlite3_finalize(places->select_field);
    vec_free(&places->classes);
    vec_free(&places->fields);
    vec_free(&places->nodes);
    vec_free(&places->all);
    map_destroy(&places->class_by_id);
    map_destroy(&places->field_by_id);
    map_destroy(&places->node_by_id);
    intern_destroy(&places->texts);
    intern_destroy(&places->keys);
}

static uint32_t find_class(struct places *places, int64_t id, struct error *err)
{
    uint32_t count = (uint32_t)places->classes.count;
    uint32_t index = map_get_or_add(&places->class_by_id, (uint64_t)id, count, err);
    if (index != count)
        return index;
    struct java_class class = {""};
    sqlite3_stmt *row = places->select_class;
    if (sql_rebind(row, err, "I", id) && sql_next(row, err)) {
        class.name = intern_keep(&places->texts, sql_text(row, 0), err);
        class.is_container = class_is_container(class.name);
        class.is_platform =
            text_starts_with(sql_text(row, 1), "/apex/") || strstr(sql_text(row, 1), "/framework/");
    }
    return !error_is_set(err) && vec_push(&places->classes, class, err) ? index : NONE;
}

static uint32_t find_field(struct places *places, int64_t id, struct error *err)
{
    uint32_t count = (uint32_t)places->fields.count;
    uint32_t index = id < 0 ? NONE : map_get_or_add(&places->field_by_id, (uint64_t)id, count, err);
    if (index != count)
        return index;
    struct java_field field = {""};
    sqlite3_stmt *row = places->select_field;
    if (sql_rebind(row, err, "I", id) && sql_next(row, err)) {
        field.name = intern_keep(&places->texts, sql_text(row, 0), err);
        field.is_internal = class_is_container(field.name);
    }
    return !error_is_set(err) && vec_push(&places->fields, field, err) ? index : NONE;
}

static uint32_t find_place(struct places *places, const struct path_node *node, struct error *err)
{
    const struct java_field *field = node->field == NONE ? NULL : &places->fields.at[node->field];
    struct place place = {
        .parent = node->parent == NONE ? 0 : places->nodes.at[node->parent].place,
        .first_child = NONE,
        .field = node->field,
        .type = node->type,
        .is_collection = places->classes.at[node->type].is_container,
    };
    /* A static field is a holder in its own right, even if a collection class declares it. */
    bool is_static =
        place.parent && text_starts_with(place_class(places, place.parent), "java.lang.Class<");
    bool in_collection = places->all.at[place.parent].is_collection;
    if (in_collection && place.is_collection)
        return place.parent;
    if (in_collection || (field && field->is_internal && !is_static)) {
        place.is_key = field && field_is_key(field->name);
        place.field = NONE;
    }

    /* A field holds one collection, whatever its class; but roots have no field. */
    bool by_type = !place.is_collection || !place.parent;
    uint32_t root = intern_find(&places->texts, bytes_of_text(node->root));
    uint32_t key[] = {place.parent, place.field, by_type ? place.type : NONE, place.is_key, root};
    uint32_t index = intern_add(&places->keys, bytes_of(key, sizeof key), err);
    if (index == NONE)
        return NONE;
    if (++index == places->all.count) {
        place.next_sibling = places->all.at[place.parent].first_child;
        if (!vec_push(&places->all, place, err))
            return NONE;
        places->all.at[place.parent].first_child = index;
    }
    return index;
}

static uint32_t add_node(struct places *places, uint32_t parent, const struct node_row *row,
                         struct error *err)
{
    struct path_node node = {.parent = parent, .root = row->root};
    node.field = find_field(places, row->field, err);
    node.type = find_class(places, row->type, err);
    if (error_is_set(err) || (node.place = find_place(places, &node, err)) == NONE)
        return NONE;
    uint32_t index = (uint32_t)places->nodes.count;
    bool ok = vec_push(&places->nodes, node, err) &&
              map_set(&places->node_by_id, (uint64_t)row->id, index, err);
    return ok ? index : NONE;
}

uint32_t places_find_node(struct places *places, int64_t id, struct error *err)
{
    VEC(struct node_row) unknown = {0};
    sqlite3_stmt *select = places->select_node;
    uint32_t node = NONE;
    do {
        if ((node = map_get(&places->node_by_id, (uint64_t)id)) != NONE)
            break;
        if (!sql_rebind(select, err, "I", id) || !sql_next(select, err) ||
            sqlite3_column_int64(select, 0) >= id) {
            database_damaged("java_path_node", err);
            break;
        }
        struct node_row row = {id, sqlite3_column_int64(select, 1), sqlite3_column_int64(select, 2),
                               intern_keep(&places->texts, sql_text(select, 3), err)};
        id = sqlite3_column_int64(select, 0);
        if (!vec_push(&unknown, row, err))
            break;
    } while (id >= 0);
    while (unknown.count && !error_is_set(err))
        node = add_node(places, node, &unknown.at[--unknown.count], err);
    vec_free(&unknown);
    return error_is_set(err) ? NONE : node;
}

uint32_t places_next(const struct places *places, uint32_t top, uint32_t place, bool descend)
{
    const struct place *all = places->all.at;
    if (descend && all[place].first_child != NONE)
        return all[place].first_child;
    while (place != top && all[place].next_sibling == NONE)
        place = all[place].parent;
    return place == top ? NONE : all[place].next_sibling;
}

bool places_trace(const struct places *places, uint32_t node, struct frame_table *frames,
                  step_vec *path, const char **root, struct error *err)
{
    size_t end = path->count;
    for (uint32_t above = node; above != NONE; above = places->nodes.at[above].parent)
        end++;
    if (!vec_resize(path, end, err))
        return false;
    for (; node != NONE && !error_is_set(err); node = places->nodes.at[node].parent) {
        const struct path_node *from = &places->nodes.at[node];
        const char *field = from->field == NONE ? "" : places->fields.at[from->field].name;
        path->at[--end] =
            (struct step){frame_add_class(frames, places->classes.at[from->type].name, err), NONE,
                          intern_keep(&frames->texts, field, err)};
        if (from->parent == NONE)
            *root = intern_keep(&frames->texts, from->root, err);
    }
    return !error_is_set(err);
}
