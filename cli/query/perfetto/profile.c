/* A stack is a blob of parts, the outermost first. Each is a letter, a text and a NUL. */
#include "cli/query/perfetto/profile.h"

#include "base/wire.h"
#include "report/graph/pprof_writer.h"

#define PART_CALLSITE 'c' /* with its callers; the text is its id */
#define PART_FRAME 'f'
#define PART_NAME 'n'

struct stack_profile {
    struct buf file;
    struct pprof_writer writer;
    size_t value_count;
    struct intern stacks;
    u64_vec values; /* `value_count` for each stack; unsigned, since sums may wrap */

    struct intern locations; /* a location's id is its key's index, plus 1 */
    sqlite3_stmt *callers, *functions;
};

static void return_blob(sqlite3_context *context, struct buf *blob)
{
    struct extension *extension = sqlite3_user_data(context);
    if (buf_check(blob, &extension->failure))
        sqlite3_result_blob64(context, buf_text(blob), blob->size, SQLITE_TRANSIENT);
    extension_check_call(extension, context);
}

static void return_part(sqlite3_context *context, char kind, sqlite3_value *id)
{
    struct buf stack = {0};
    buf_printf(&stack, "%c%lld%c", kind, sqlite3_value_int64(id), '\0');
    if (sqlite3_value_type(id) != SQLITE_NULL)
        return_blob(context, &stack);
    buf_destroy(&stack);
}

static void stack_from_callsite(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    return_part(context, PART_CALLSITE, arguments[0]);
}

static void stack_from_frame(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    return_part(context, PART_FRAME, arguments[0]);
}

/* A text stands for a frame of that name. */
static void add_stack(struct buf *out, sqlite3_value *value)
{
    if (sqlite3_value_type(value) == SQLITE_BLOB) {
        const void *data = sqlite3_value_blob(value);
        buf_add(out, data, (size_t)sqlite3_value_bytes(value));
    } else if (sqlite3_value_type(value) != SQLITE_NULL) {
        const char *name = (const char *)sqlite3_value_text(value);
        buf_printf(out, "%c%s%c", PART_NAME, name ? name : "", '\0');
        out->failed |= !name;
    }
}

static void cat_stacks(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct buf stack = {0};
    for (int i = 0; i < count; i++)
        add_stack(&stack, arguments[i]);
    return_blob(context, &stack);
    buf_destroy(&stack);
}

/* After the stack come a type, a unit and a value, any number of times. */
static bool begin_profile(struct stack_profile *profile, int count, sqlite3_value **arguments,
                          struct error *err)
{
    pprof_writer_init(&profile->writer, &profile->file, err);
    profile->value_count = MAX_OF((size_t)count / 3, 1);
    if (count == 1)
        pprof_add_sample_type(&profile->writer, "samples", "count");
    for (int i = 1; i < count || count == 0; i += 3) {
        const char *type = i + 2 < count ? (const char *)sqlite3_value_text(arguments[i]) : NULL;
        const char *unit = type ? (const char *)sqlite3_value_text(arguments[i + 1]) : NULL;
        if (!unit)
            return error_set(err, ERROR_USAGE,
                             "EXPERIMENTAL_PROFILE takes a stack, and then a type, a unit and a "
                             "value for each measure");
        pprof_add_sample_type(&profile->writer, type, unit);
    }
    return !error_is_set(err);
}

static void gather_sample(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct extension *extension = sqlite3_user_data(context);
    struct error *err = &extension->failure;
    struct stack_profile *profile = sqlite3_aggregate_context(context, sizeof *profile);
    struct buf stack = {0};
    if (!profile) {
        error_out_of_memory(err);
    } else if (profile->value_count || begin_profile(profile, count, arguments, err)) {
        add_stack(&stack, arguments[0]);
        size_t index = intern_add(&profile->stacks, buf_bytes(&stack), err),
               n = profile->value_count;
        if (buf_check(&stack, err) && index != NONE &&
            vec_resize(&profile->values, intern_count(&profile->stacks) * n, err))
            for (size_t i = 0; i < n; i++)
                profile->values.at[index * n + i] +=
                    count == 1 ? 1 : (uint64_t)sqlite3_value_int64(arguments[3 * i + 3]);
    }
    buf_destroy(&stack);
    extension_check_call(extension, context);
}

static void add_location(struct stack_profile *profile, struct bytes key,
                         const struct pprof_location *location, u32_vec *ids, struct error *err)
{
    uint32_t next = intern_count(&profile->locations);
    uint32_t index = intern_add(&profile->locations, key, err);
    if (index == next)
        pprof_add_location(&profile->writer, index + 1, location);
    (void)vec_push(ids, index + 1, err);
}

static void add_frame(struct stack_profile *profile, int64_t frame, u32_vec *ids, struct error *err)
{
    sqlite3_stmt *row = profile->functions;
    sql_rebind(row, err, "I", frame);
    while (sql_next(row, err)) {
        int64_t key[] = {frame, sqlite3_column_int64(row, 0)};
        struct pprof_location location = {
            .name = sql_text(row, 1),
            .library = sql_text(row, 2),
            .file = *sql_text(row, 3) ? sql_text(row, 3) : NULL,
            .line = (uint32_t)sqlite3_column_int64(row, 4),
        };
        add_location(profile, bytes_of(key, sizeof key), &location, ids, err);
    }
}

/* `part` is followed by a NUL. */
static void add_part(struct stack_profile *profile, struct bytes part, u32_vec *ids,
                     struct error *err)
{
    const char *text = (const char *)part.data;
    if (*text == PART_NAME) {
        add_location(profile, part, &(struct pprof_location){text + 1, .library = ""}, ids, err);
    } else if (*text == PART_FRAME) {
        add_frame(profile, strtoll(text + 1, NULL, 10), ids, err);
    } else if (*text == PART_CALLSITE) {
        sql_rebind(profile->callers, err, "t", text + 1);
        while (sql_next(profile->callers, err))
            add_frame(profile, sqlite3_column_int64(profile->callers, 0), ids, err);
    } else {
        error_set(err, ERROR_USAGE, "EXPERIMENTAL_PROFILE was given a blob that is no stack");
    }
}

static void write_samples(struct stack_profile *profile, sqlite3 *db, struct error *err)
{
    profile->callers = sql_query(
        db, err,
        "WITH RECURSIVE up AS (SELECT * FROM main.stack_profile_callsite WHERE id = ? UNION ALL"
        " SELECT c.* FROM up JOIN main.stack_profile_callsite c ON c.id = up.parent_id"
        " AND c.id < up.id) SELECT frame_id FROM up ORDER BY id",
        "");
    profile->functions = sql_query(db, err,
                                   "SELECT position, name, library, source_file, line_number"
                                   " FROM main.stack_function WHERE frame_id = ? ORDER BY position",
                                   "");
    u32_vec ids = {0};
    struct buf locations = {0};
    for (uint32_t i = 0; i < intern_count(&profile->stacks) && !error_is_set(err); i++) {
        for (struct bytes rest = intern_bytes(&profile->stacks, i); rest.size;)
            add_part(profile, bytes_cut(&rest, '\0'), &ids, err);
        for (locations.size = 0; ids.count; ids.count--)
            wire_add_varint(&locations, vec_last(&ids));
        if (buf_check(&locations, err))
            pprof_add_sample(&profile->writer, buf_bytes(&locations),
                             &profile->values.at[i * profile->value_count], profile->value_count,
                             false);
    }
    vec_free(&ids);
    buf_destroy(&locations);
    sqlite3_finalize(profile->callers);
    sqlite3_finalize(profile->functions);
}

static void finish_profile(sqlite3_context *context)
{
    struct extension *extension = sqlite3_user_data(context);
    struct stack_profile *profile = sqlite3_aggregate_context(context, 0);
    if (!profile)
        return;
    write_samples(profile, extension->db, &extension->failure);
    return_blob(context, &profile->file);
    pprof_writer_destroy(&profile->writer);
    buf_destroy(&profile->file);
    intern_destroy(&profile->stacks);
    intern_destroy(&profile->locations);
    vec_free(&profile->values);
}

bool profile_functions_install(struct extension *extension, struct error *err)
{
    static const struct extension_function all[] = {
        {"stack_from_stack_profile_callsite", 1, stack_from_callsite},
        {"stack_from_stack_profile_frame", 1, stack_from_frame},
        {"cat_stacks", -1, cat_stacks},
        {"experimental_profile", -1, gather_sample, finish_profile},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        extension_add_function(extension, &all[i], extension, err);
    return !error_is_set(err);
}
