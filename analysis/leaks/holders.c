#include "analysis/leaks/holders.h"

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

/* Classes of one name from several loaders count as one. */
static struct class_total *find_total(struct holders *holders, struct map *by_name,
                                      const char *name, struct error *err)
{
    uint32_t text = intern_add_text(&holders->frames.texts, name, err);
    uint32_t next = (uint32_t)holders->classes.count;
    uint32_t index = text == NONE ? NONE : map_get_or_add(by_name, text, next, err);
    if (index == next &&
        !vec_push(&holders->classes,
                  ((struct class_total){intern_text(&holders->frames.texts, text)}), err))
        return NULL;
    return index == NONE ? NULL : &holders->classes.at[index];
}

static int compare_totals(const void *a, const void *b)
{
    const struct class_total *x = a, *y = b;
    return x->count != y->count ? COMPARE(y->count, x->count) : strcmp(x->name, y->name);
}

/* Lists the ids of the classes that match in `type_ids`, with commas between them. */
static bool count_classes(struct holders *holders, sqlite3 *db, const struct dump *dump,
                          const char *pattern, struct buf *type_ids, struct error *err)
{
    /* A class without instances may be known only by the object that holds its statics. */
    sqlite3_stmt *rows = sql_query(db, err,
                                   "SELECT class, type_id, live_count, live_bytes,"
                                   " retained_bytes + retained_native_bytes, garbage_count,"
                                   " CASE WHEN class GLOB '" STATICS_PREFIX "*>'"
                                   "  THEN substr(class, 17, length(class) - 17) END"
                                   " FROM heap_class WHERE dump_id = ?",
                                   "I", dump->id);
    struct map by_name = {0};
    while (sql_next(rows, err)) {
        if (*sql_text(rows, 6) && class_matches(pattern, sql_text(rows, 6)))
            find_total(holders, &by_name, sql_text(rows, 6), err);
        struct class_total *total = class_matches(pattern, sql_text(rows, 0))
                                        ? find_total(holders, &by_name, sql_text(rows, 0), err)
                                        : NULL;
        if (!total)
            continue;
        total->count += read_size(rows, 2);
        total->bytes += read_size(rows, 3);
        total->retained += read_size(rows, 4);
        total->garbage_count += read_size(rows, 5);
        buf_printf(type_ids, "%s%lld", type_ids->size ? "," : "", sqlite3_column_int64(rows, 1));
    }
    sqlite3_finalize(rows);
    map_destroy(&by_name);
    if (holders->classes.at)
        vec_sort(&holders->classes, compare_totals);
    return !error_is_set(err) && buf_check(type_ids, err);
}

bool holders_count(struct holders *holders, sqlite3 *db, const struct dump *dump,
                   const char *pattern, struct error *err)
{
    *holders = (struct holders){0};
    struct buf type_ids = {0};
    bool ok = count_classes(holders, db, dump, pattern, &type_ids, err);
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
                  const char *pattern, size_t limit, struct error *err)
{
    *holders = (struct holders){0};
    struct places places;
    struct buf type_ids = {0};
    crowd_vec crowds = {0};
    bool ok = places_init(&places, db, err) &&
              count_classes(holders, db, dump, pattern, &type_ids, err) &&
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
