#include "cli/query/perfetto/functions.h"

#include "base/buf.h"
#include "cli/query/extension/table_function.h"

/* Each nested call runs a statement within a statement, on the C stack. */
enum { MAX_NESTING = 100 };

struct sql_function {
    struct function_definition definition;
    struct table_function table; /* a scalar uses only its `argument_count` */
    struct sql_functions *functions;
    sqlite3_stmt *idle; /* from the last call, for the next */
    bool is_sound;
};

static void drop_idle_statements(struct sql_functions *functions)
{
    for (size_t i = 0; i < functions->all.count; i++) {
        sqlite3_finalize(functions->all.at[i]->idle);
        functions->all.at[i]->idle = NULL;
    }
}

void functions_destroy(struct sql_functions *functions)
{
    drop_idle_statements(functions);
    for (size_t i = 0; i < functions->all.count; i++)
        free(functions->all.at[i]);
    vec_free(&functions->all);
    intern_destroy(&functions->texts);
}

static struct sql_function *find(const struct sql_functions *functions, const char *name)
{
    for (size_t i = functions->all.count; i-- > 0;)
        if (functions->all.at[i]->is_sound &&
            sqlite3_stricmp(functions->all.at[i]->definition.name, name) == 0)
            return functions->all.at[i];
    return NULL;
}

const struct function_definition *functions_find(const struct sql_functions *functions,
                                                 const char *name)
{
    struct sql_function *function = find(functions, name);
    return function ? &function->definition : NULL;
}

/* The argument that a parameter of the body's statement stands for, or -1. */
static int argument_of(const struct sql_function *function, const char *parameter)
{
    struct bytes names = bytes_of_text(function->definition.parameters);
    for (int i = 0; parameter && *parameter == '$' && names.size; i++)
        if (bytes_is(bytes_cut(&names, ','), parameter + 1))
            return i;
    return -1;
}

static sqlite3_stmt *prepare(const struct sql_function *function, struct error *err)
{
    const struct function_definition *definition = &function->definition;
    char *sql = mem_format(err, "SELECT %s FROM (%s)",
                           definition->columns ? definition->columns : "*", definition->body);
    sqlite3_stmt *statement = extension_prepare(function->functions->extension->db, sql, err);
    free(sql);
    if (statement && !definition->columns && sqlite3_column_count(statement) != 1)
        error_set(err, ERROR_USAGE, "%s() must select one column, or say RETURNS TABLE",
                  definition->name);
    for (int i = 1; statement && i <= sqlite3_bind_parameter_count(statement); i++) {
        const char *parameter = sqlite3_bind_parameter_name(statement, i);
        if (argument_of(function, parameter) < 0)
            error_set(err, ERROR_USAGE, "%s is no parameter of %s()", parameter ? parameter : "?",
                      definition->name);
    }
    return statement;
}

/* The body's statement, bound, to give to end_call() whatever happens. */
static sqlite3_stmt *begin_call(struct sql_function *function, sqlite3_value **arguments,
                                struct error *err)
{
    if (++function->functions->nesting > MAX_NESTING) {
        error_set(err, ERROR_USAGE, "calls of %s() are nested over %d deep",
                  function->definition.name, MAX_NESTING);
        error_advise(err, "Use WITH RECURSIVE instead.");
    }
    sqlite3_stmt *statement = function->idle ? function->idle : prepare(function, err);
    function->idle = NULL;
    for (int i = 1; !error_is_set(err) && i <= sqlite3_bind_parameter_count(statement); i++) {
        int argument = argument_of(function, sqlite3_bind_parameter_name(statement, i));
        if (sqlite3_bind_value(statement, i, arguments[argument]) != SQLITE_OK)
            error_out_of_memory(err);
    }
    return statement;
}

static bool end_call(struct sql_function *function, sqlite3_stmt *statement, struct error *err)
{
    function->functions->nesting--;
    sqlite3_finalize(function->idle);
    sqlite3_reset(statement);
    function->idle = statement;
    return !error_is_set(err);
}

static void call_scalar(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct sql_function *function = sqlite3_user_data(context);
    struct extension *extension = function->functions->extension;
    struct error *err = &extension->failure;
    sqlite3_stmt *statement = begin_call(function, arguments, err);
    if (extension_step(statement, err)) {
        sqlite3_result_value(context, sqlite3_column_value(statement, 0));
        if (extension_step(statement, err)) {
            error_set(err, ERROR_USAGE, "%s() selected more than one row",
                      function->definition.name);
            error_advise(err, "Add LIMIT 1, or say RETURNS TABLE.");
        }
    }
    end_call(function, statement, err);
    extension_check_call(extension, context);
}

static bool call_table(const struct table_function *table, sqlite3 *db, sqlite3_value **arguments,
                       struct row_set *rows, struct error *err)
{
    (void)db;
    struct sql_function *function = CONTAINER_OF(table, struct sql_function, table);
    sqlite3_stmt *statement = begin_call(function, arguments, err);
    while (extension_step(statement, err))
        for (int i = 0; i < table->column_count; i++)
            row_set_add_value(rows, sqlite3_column_value(statement, i), err);
    return end_call(function, statement, err);
}

/* As in Perfetto, an argument is also the hidden column in_NAME. */
static bool describe(struct sql_function *function, struct error *err)
{
    const struct function_definition *definition = &function->definition;
    struct table_function *table = &function->table;
    struct buf columns = {0};
    *table = (struct table_function){.name = definition->name, .fill = call_table};
    buf_add_text(&columns, definition->columns ? definition->columns : "");
    for (struct bytes rest = buf_bytes(&columns); rest.size; bytes_cut(&rest, ','))
        table->column_count++;
    for (struct bytes rest = bytes_of_text(definition->parameters); rest.size;) {
        struct bytes name = bytes_cut(&rest, ',');
        buf_printf(&columns, ", in_%.*s HIDDEN", (int)name.size, (const char *)name.data);
        table->argument_count++;
    }
    table->columns = intern_keep(&function->functions->texts, buf_text(&columns), err);
    buf_check(&columns, err);
    buf_destroy(&columns);
    if (table->argument_count > MAX_FUNCTION_ARGUMENTS)
        error_set(err, ERROR_USAGE, "%s() has more than %d parameters", definition->name,
                  MAX_FUNCTION_ARGUMENTS);
    return !error_is_set(err);
}

static bool install(struct sql_function *function, struct error *err)
{
    struct extension *extension = function->functions->extension;
    struct extension_function scalar = {function->definition.name, function->table.argument_count,
                                        call_scalar};
    return function->definition.columns ? table_function_add(extension, &function->table, err)
                                        : extension_add_function(extension, &scalar, function, err);
}

/* A body may call its own function, so it can only be checked once that is installed. If it is
 * wrong, calls fail as the check did, unless there is an earlier function to put back. */
static bool install_checked(struct sql_function *function, struct sql_function *earlier,
                            struct error *err)
{
    if (install(function, err) && !function->definition.is_built_in)
        sqlite3_finalize(prepare(function, err));
    function->is_sound = !error_is_set(err);
    if (!function->is_sound && earlier)
        install(earlier, &(struct error){0});
    return function->is_sound;
}

bool functions_add(struct sql_functions *functions, struct function_definition definition,
                   struct error *err)
{
    struct intern *texts = &functions->texts;
    definition.name = intern_keep(texts, definition.name, err);
    definition.parameters = intern_keep(texts, definition.parameters, err);
    definition.columns = definition.columns ? intern_keep(texts, definition.columns, err) : NULL;
    definition.body = intern_keep(texts, definition.body, err);

    struct sql_function *earlier = find(functions, definition.name);
    struct sql_function *function =
        vec_reserve(&functions->all, 1, err) ? mem_new(1, sizeof *function, err) : NULL;
    if (!function)
        return false;
    *function = (struct sql_function){.definition = definition, .functions = functions};
    functions->all.at[functions->all.count++] = function;
    drop_idle_statements(functions);
    return describe(function, err) && install_checked(function, earlier, err);
}
