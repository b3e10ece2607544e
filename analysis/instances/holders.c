#include "analysis/instances/holders.h"

#include "analysis/leaks/places.h"
#include "base/text.h"

#define STATICS_PREFIX "java.lang.Class<"

/* The instances in one place. */
struct crowd {
    uint32_t node; /* the path node that has the most of them */
    int64_t node_count;
    int64_t count, bytes, retained;
};

typedef VEC(struct crowd) crowd_vec;

struct class_query class_query_of(const char *text)
{
    return (struct class_query){text, !strchr(text, '*')};
}

bool class_matches(const char *pattern, const char *name)
{
    /* The holder of a class's statics is no instance of anything that a user would name. */
    if (text_starts_with(name, STATICS_PREFIX))
        return strchr(pattern, '<') && text_matches_glob(name, pattern);
    for (const char *rest = name;; rest += strcspn(rest, ".$") + 1) {
        if (text_matches_glob(rest, pattern))
            return true;
        if (!rest[strcspn(rest, ".$")])
            return false;
    }
}

static int64_t read_size(sqlite3_stmt *row, int column)
{
    return size_within_reason(sqlite3_column_int64(row, column));
}

/* A row of _java_class. */
struct class_row {
    struct class_total total;
    uint32_t id, superclass;
    int64_t type_id;
    const char *family; /* the name of the class that matches: itself or a superclass; or NULL */
    bool is_settled;
};

struct class_rows {
    VEC(struct class_row) all;
    struct map by_id;
};

/* A class without instances may be known only by the object that holds its statics, which then
 * gets a second row, with no id. */
static bool load_classes(struct class_rows *classes, struct intern *texts, sqlite3 *db,
                         const struct dump *dump, const char *pattern, struct error *err)
{
    /* Database 1 has no extends_id, and the name then means the outer column. */
    sqlite3_stmt *rows =
        sql_query(db, err,
                  "SELECT class, live_count, live_bytes, retained_bytes + retained_native_bytes,"
                  " garbage_count, class_id,"
                  " (SELECT coalesce(extends_id, superclass_id) FROM _java_class WHERE id = "
                  "class_id), type_id,"
                  " CASE WHEN class GLOB '" STATICS_PREFIX
                  "*>' THEN substr(class, 17, length(class) - 17) END"
                  " FROM (SELECT *, NULL AS extends_id FROM heap_class WHERE dump_id = ?)",
                  "I", dump->id);
    while (sql_next(rows, err)) {
        struct class_row row = {{intern_keep(texts, sql_text(rows, 0), err), read_size(rows, 1),
                                 read_size(rows, 2), read_size(rows, 3), read_size(rows, 4)},
                                sql_index(rows, 5),
                                sql_index(rows, 6),
                                sqlite3_column_int64(rows, 7)};
        const char *owner = sql_text(rows, 8);
        row.family = class_matches(pattern, row.total.name) ? row.total.name : NULL;
        row.is_settled = *owner;
        map_set(&classes->by_id, row.id, (uint32_t)classes->all.count, err);
        if (vec_push(&classes->all, row, err) && *owner && class_matches(pattern, owner)) {
            owner = intern_keep(texts, owner, err);
            row = (struct class_row){{owner}, NONE, NONE, -1, owner, true};
            (void)vec_push(&classes->all, row, err);
        }
    }
    sqlite3_finalize(rows);
    return !error_is_set(err);
}

/* Hands each family down to the subclasses. Each class is climbed past once, also in a dump whose
 * classes extend each other in a circle. */
static bool inherit_families(struct class_rows *classes, struct error *err)
{
    struct class_row *rows = classes->all.at;
    u32_vec line = {0};
    for (uint32_t i = 0; i < classes->all.count; i++) {
        uint32_t at = i;
        for (; at != NONE && !rows[at].is_settled && vec_push(&line, at, err);
             at = map_get(&classes->by_id, rows[at].superclass))
            rows[at].is_settled = true;
        for (; line.count; at = line.at[--line.count])
            if (at != NONE && rows[at].family)
                rows[vec_last(&line)].family = rows[at].family;
    }
    vec_free(&line);
    return !error_is_set(err);
}

/* Classes of one name from several loaders count as one. Equal names are equal pointers. */
static bool add_class(struct holders *holders, struct map *totals, struct map *families,
                      const struct class_row *row, struct error *err)
{
    size_t known = holders->classes.count;
    uint32_t class = map_get_or_add(totals, (uintptr_t)row->total.name, (uint32_t)known, err);
    uint32_t index =
        map_get_or_add(families, (uintptr_t)row->family, (uint32_t)holders->families.count, err);
    if (error_is_set(err) || !vec_resize(&holders->classes, totals->count, err) ||
        !vec_resize(&holders->families, families->count, err))
        return false;
    struct class_total *total = &holders->classes.at[class];
    total->name = row->total.name;
    total->count += row->total.count;
    total->bytes += row->total.bytes;
    total->retained += row->total.retained;
    total->garbage_count += row->total.garbage_count;

    struct class_family *family = &holders->families.at[index];
    family->name = row->family;
    family->count += row->total.count;
    family->subclasses += class == known && row->family != row->total.name;
    return true;
}

static int compare_families(const void *a, const void *b)
{
    const struct class_family *x = a, *y = b;
    return x->count != y->count ? COMPARE(y->count, x->count) : strcmp(x->name, y->name);
}

static int compare_totals(const void *a, const void *b)
{
    const struct class_total *x = a, *y = b;
    return x->count != y->count ? COMPARE(y->count, x->count) : strcmp(x->name, y->name);
}

/* Lists the ids of the classes that match in `type_ids`, with commas between them. */
static bool count_classes(struct holders *holders, sqlite3 *db, const struct dump *dump,
                          struct class_query query, struct buf *type_ids, struct error *err)
{
    struct class_rows classes = {0};
    struct map totals = {0}, families = {0};
    bool ok = load_classes(&classes, &holders->frames.texts, db, dump, query.pattern, err) &&
              (!query.with_subclasses || inherit_families(&classes, err));
    holders->lacks_superclasses = query.with_subclasses;
    for (size_t i = 0; ok && i < classes.all.count; i++) {
        const struct class_row *row = &classes.all.at[i];
        holders->lacks_superclasses &= row->superclass == NONE;
        if (row->family == row->total.name ||
            (row->family && row->total.count + row->total.garbage_count)) {
            ok = add_class(holders, &totals, &families, row, err);
            buf_printf(type_ids, "%s%lld", type_ids->size ? "," : "", (long long)row->type_id);
        }
    }
    vec_free(&classes.all);
    map_destroy(&classes.by_id);
    map_destroy(&totals);
    map_destroy(&families);
    if (!ok)
        return false;
    vec_sort(&holders->classes, compare_totals);
    vec_sort(&holders->families, compare_families);
    return buf_check(type_ids, err);
}

bool holders_count(struct holders *holders, sqlite3 *db, const struct dump *dump,
                   struct class_query query, struct error *err)
{
    *holders = (struct holders){0};
    struct buf type_ids = {0};
    bool ok = count_classes(holders, db, dump, query, &type_ids, err);
    buf_destroy(&type_ids);
    return ok;
}

static bool gather_crowds(crowd_vec *crowds, struct places *places, sqlite3 *db,
                          const struct dump *dump, const char *type_ids, struct error *err)
{
    char *select = mem_format(err,
                              "SELECT n.id, s.self_count, s.self_bytes, s.retained_bytes"
                              " FROM java_path_node n CROSS JOIN java_path_size s"
                              "  ON s.dump_id = ? AND s.node_id = n.id WHERE n.type_id IN (%s)",
                              type_ids);
    sqlite3_stmt *rows = select ? sql_query(db, err, select, "I", dump->id) : NULL;
    while (sql_next(rows, err)) {
        uint32_t node = places_find_node(places, sqlite3_column_int64(rows, 0), err);
        if (node == NONE || !vec_resize(crowds, places->all.count, err))
            break;
        struct crowd *crowd = &crowds->at[places->nodes.at[node].place];
        int64_t count = read_size(rows, 1);
        if (count > crowd->node_count) {
            crowd->node = node;
            crowd->node_count = count;
        }
        crowd->count += count;
        crowd->bytes += read_size(rows, 2);
        crowd->retained += read_size(rows, 3);
    }
    sqlite3_finalize(rows);
    free(select);
    return !error_is_set(err);
}

static int compare_crowds(const void *a, const void *b)
{
    const struct crowd *x = a, *y = b;
    if (x->retained != y->retained)
        return COMPARE(y->retained, x->retained);
    return x->count != y->count ? COMPARE(y->count, x->count) : COMPARE(x->node, y->node);
}

static bool add_path(struct holders *holders, const struct places *places,
                     const struct crowd *crowd, struct error *err)
{
    const char *class = places->classes.at[places->nodes.at[crowd->node].type].name;
    struct holder holder = {.class = intern_keep(&holders->frames.texts, class, err),
                            .count = crowd->count,
                            .bytes = crowd->bytes,
                            .retained = crowd->retained};
    return vec_push(&holders->paths, holder, err) &&
           places_trace(places, crowd->node, &holders->frames, &vec_last(&holders->paths).path,
                        &vec_last(&holders->paths).root, err);
}

bool holders_find(struct holders *holders, sqlite3 *db, const struct dump *dump,
                  struct class_query query, size_t limit, struct error *err)
{
    *holders = (struct holders){0};
    struct places places;
    struct buf type_ids = {0};
    crowd_vec crowds = {0};
    bool ok = places_init(&places, db, err) &&
              count_classes(holders, db, dump, query, &type_ids, err) &&
              gather_crowds(&crowds, &places, db, dump, buf_text(&type_ids), err);
    vec_sort(&crowds, compare_crowds);
    for (size_t i = 0; ok && i < crowds.count; i++) {
        if (crowds.at[i].count == 0)
            continue;
        if (holders->paths.count < limit) {
            ok = add_path(holders, &places, &crowds.at[i], err);
        } else {
            holders->omitted_paths++;
            holders->omitted_count += crowds.at[i].count;
        }
    }
    vec_free(&crowds);
    buf_destroy(&type_ids);
    places_destroy(&places);
    return ok;
}

void holders_destroy(struct holders *holders)
{
    for (size_t i = 0; i < holders->paths.count; i++)
        vec_free(&holders->paths.at[i].path);
    vec_free(&holders->paths);
    vec_free(&holders->classes);
    vec_free(&holders->families);
    frame_table_destroy(&holders->frames);
}

static const char *simple_name(const char *name)
{
    const char *simple = name;
    for (; *name; name++)
        if (*name == '.' || *name == '$')
            simple = name + 1;
    return simple;
}

bool classes_add_similar(struct buf *out, sqlite3 *db, const struct dump *dump, const char *pattern,
                         struct error *err)
{
    enum { MOST = 5, MAX_EDITS = 2 };
    const char *wanted = simple_name(pattern);
    sqlite3_stmt *rows = sql_query(db, err,
                                   "SELECT class, instr(lower(class), lower(?2)) FROM heap_class"
                                   " WHERE dump_id = ?1 AND class NOT GLOB '" STATICS_PREFIX "*'"
                                   " GROUP BY class ORDER BY sum(retained_bytes) DESC, class",
                                   "It", dump->id, wanted);
    for (int listed = 0; *wanted && listed < MOST && sql_next(rows, err);) {
        const char *name = sql_text(rows, 0);
        if (sqlite3_column_int(rows, 1) || (strlen(wanted) > 2 * MAX_EDITS &&
                                            text_distance(simple_name(name), wanted) <= MAX_EDITS))
            buf_printf(out, "%s%s", listed++ ? ", " : "", name);
    }
    sqlite3_finalize(rows);
    return !error_is_set(err);
}
