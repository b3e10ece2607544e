#include "cli/query/perfetto/text_functions.h"

#include "analysis/pattern.h"
#include "base/units.h"

#define MAX_DEMANGLED_SIZE (256 * MIB) /* of all names together */

/* NULL for NULL. */
static const char *text_of(sqlite3_value *value, struct error *err)
{
    const char *text = (const char *)sqlite3_value_text(value);
    if (!text && sqlite3_value_type(value) != SQLITE_NULL)
        error_out_of_memory(err);
    return text;
}

struct kept_pattern {
    struct pattern pattern;
    char text[];
};

static void free_pattern(void *kept)
{
    pattern_destroy(&((struct kept_pattern *)kept)->pattern);
    free(kept);
}

static struct kept_pattern *compile(const char *text, struct error *err)
{
    size_t size = strlen(text) + 1;
    struct kept_pattern *kept = mem_new(1, sizeof *kept + size, err);
    if (!kept)
        return NULL;
    pattern_init(&kept->pattern, memcpy(kept->text, text, size));
    if (kept->pattern.is_regex || pattern_is_plain(text))
        return kept;
    free_pattern(kept);
    error_set(err, ERROR_USAGE, "'%s' is not a regular expression that heaplapse knows", text);
    error_advise(err, "It knows POSIX's extended ones, with \\d, \\s, \\w and \\b. To ignore case, "
                      "match lower(name).");
    return NULL;
}

/* `text REGEXP pattern`. SQLite keeps a constant pattern from row to row. */
static void regexp(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct extension *extension = ((struct text_functions *)sqlite3_user_data(context))->extension;
    const char *pattern = text_of(arguments[0], &extension->failure);
    const char *text = text_of(arguments[1], &extension->failure);
    struct kept_pattern *kept = sqlite3_get_auxdata(context, 0), *fresh = NULL;
    if (pattern && text && (kept || (kept = fresh = compile(pattern, &extension->failure))))
        sqlite3_result_int(context, pattern_matches_as_regex(&kept->pattern, text));
    if (fresh)
        sqlite3_set_auxdata(context, 0, fresh, free_pattern);
    extension_check_call(extension, context);
}

/* str_split(text, separator, index): NULL past the last part. */
static void str_split(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct extension *extension = ((struct text_functions *)sqlite3_user_data(context))->extension;
    struct error *err = &extension->failure;
    const char *text =
        sqlite3_value_type(arguments[0]) == SQLITE_TEXT ? text_of(arguments[0], err) : NULL;
    const char *separator = text_of(arguments[1], err);
    int64_t index = sqlite3_value_int64(arguments[2]);
    if (!separator || !*separator || sqlite3_value_type(arguments[2]) != SQLITE_INTEGER ||
        index < 0) {
        error_set(err, ERROR_USAGE, "str_split takes a text, a separator, and an index from 0");
        text = NULL;
    }
    for (; text; index--) {
        const char *end = strstr(text, separator);
        if (index == 0) {
            sqlite3_result_text(context, text, end ? (int)(end - text) : -1, SQLITE_TRANSIENT);
            break;
        }
        text = end ? end + strlen(separator) : NULL;
    }
    extension_check_call(extension, context);
}

/* Each run of the demangler starts a process, so the first takes all names of the database. */
static bool add_frames(struct text_functions *functions, struct error *err)
{
    sqlite3_stmt *row = sql_query(functions->extension->db, err,
                                  "SELECT name FROM main.stack_profile_frame"
                                  " UNION ALL SELECT name FROM main.stack_profile_symbol",
                                  "");
    while (sql_next(row, err))
        demangler_add(&functions->demangler, sql_bytes(row, 0), err);
    sqlite3_finalize(row);
    return functions->knows_frames = !error_is_set(err);
}

/* NULL for a name that is not mangled. */
static void demangle(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct text_functions *functions = sqlite3_user_data(context);
    struct error *err = &functions->extension->failure;
    const char *name = text_of(arguments[0], err);
    if (name && (functions->knows_frames || add_frames(functions, err)) &&
        demangler_add(&functions->demangler, bytes_of_text(name), err) &&
        demangler_run(&functions->demangler, MAX_DEMANGLED_SIZE, NULL, err)) {
        struct bytes readable = demangler_look_up(&functions->demangler, bytes_of_text(name));
        if (!bytes_is(readable, name))
            sqlite3_result_text(context, (const char *)readable.data, (int)readable.size,
                                SQLITE_TRANSIENT);
    }
    extension_check_call(functions->extension, context);
}

bool text_functions_install(struct text_functions *functions, struct error *err)
{
    static const struct extension_function all[] = {
        {"regexp", 2, regexp},
        {"str_split", 3, str_split},
        {"demangle", 1, demangle},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        extension_add_function(functions->extension, &all[i], functions, err);
    return !error_is_set(err);
}

void text_functions_destroy(struct text_functions *functions)
{
    demangler_destroy(&functions->demangler);
}
