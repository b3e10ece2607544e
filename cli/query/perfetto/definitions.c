#include "cli/query/perfetto/definitions.h"

#include "cli/query/tokens.h"

struct definition_parts {
    const struct perfetto_definition *definition;
    const char *rest;
    struct buf name, parameters, columns, body;
    struct buf *out;
    struct error *err;
};

static bool expect(struct definition_parts *parts, const char *word)
{
    if (token_take(&parts->rest, word))
        return true;
    struct token found = token_peek(parts->rest);
    if (found.kind == TOKEN_END)
        return error_set(parts->err, ERROR_USAGE, "the statement ends where it needs '%s'", word);
    return error_set(parts->err, ERROR_USAGE, "near \"%.*s\": expected '%s'", found.size,
                     found.start, word);
}

static bool take_name(struct definition_parts *parts, struct buf *name)
{
    enum token_kind kind = token_peek(parts->rest).kind;
    if (kind != TOKEN_WORD && kind != TOKEN_QUOTED)
        return expect(parts, "a name");
    token_add_name(name, token_next(&parts->rest));
    return buf_check(name, parts->err);
}

/* From "(a LONG, b JOINID(t.id))": "a,b". */
static bool take_typed_names(struct definition_parts *parts, struct buf *names)
{
    if (!expect(parts, "("))
        return false;
    if (token_take(&parts->rest, ")"))
        return true;
    do {
        buf_add_text(names, names->size ? "," : "");
        if (!take_name(parts, names))
            return false;
        token_take_until(&parts->rest, ",)");
    } while (token_take(&parts->rest, ","));
    return expect(parts, ")");
}

/* It gets the line ends that came before it, so that a fault in it keeps its line. */
static bool take_body(struct definition_parts *parts)
{
    if (!expect(parts, "AS"))
        return false;
    for (const char *at = parts->definition->statement; at < parts->rest; at++)
        buf_add_text(&parts->body, *at == '\n' ? "\n" : "");
    return macros_expand(parts->definition->macros, parts->rest, &parts->body, parts->err);
}

static bool may_define(struct definition_parts *parts, const char *kind, bool is_taken)
{
    if (!is_taken || parts->definition->replaces)
        return true;
    error_set(parts->err, ERROR_USAGE, "%s %s already exists", kind, buf_text(&parts->name));
    return error_advise(parts->err, "Use CREATE OR REPLACE, or another name.");
}

static bool is_temporary(struct definition_parts *parts, const char *type, struct buf *name)
{
    return sql_number(parts->definition->db, parts->err,
                      "SELECT 1 FROM sqlite_temp_master WHERE type = ? AND name = ? COLLATE NOCASE"
                      " AND sql NOT LIKE 'CREATE VIRTUAL%'",
                      "tt", type, buf_text(name));
}

/* The format is that of sqlite3_mprintf(). */
static bool emit(struct definition_parts *parts, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *sql = sqlite3_vmprintf(format, args);
    va_end(args);
    buf_add_text(parts->out, sql ? sql : "");
    parts->out->failed |= !sql;
    sqlite3_free(sql);
    return buf_check(parts->out, parts->err);
}

static bool take_columns_and_body(struct definition_parts *parts)
{
    if (token_take(&parts->rest, "USING"))
        token_next(&parts->rest);
    return (!token_is(token_peek(parts->rest), "(") || take_typed_names(parts, &parts->columns)) &&
           take_body(parts);
}

/* The new table may be made of the one that it replaces. */
static bool define_table(struct definition_parts *parts)
{
    const char *name = buf_text(&parts->name);
    bool exists = is_temporary(parts, "table", &parts->name);
    if (!may_define(parts, "table", exists) || !take_columns_and_body(parts))
        return false;
    return emit(parts, "CREATE TEMP TABLE \"%w\" AS %s", exists ? "_replacement" : name,
                buf_text(&parts->body)) &&
           (!exists || emit(parts,
                            "; DROP TABLE temp.\"%w\"; CREATE TEMP TABLE \"%w\" AS"
                            " SELECT * FROM _replacement; DROP TABLE _replacement",
                            name, name));
}

static bool define_view(struct definition_parts *parts)
{
    const char *name = buf_text(&parts->name);
    bool exists = is_temporary(parts, "view", &parts->name);
    return may_define(parts, "view", exists) && take_columns_and_body(parts) &&
           (!exists || emit(parts, "DROP VIEW temp.\"%w\"; ", name)) &&
           emit(parts, "CREATE TEMP VIEW \"%w\" AS %s", name, buf_text(&parts->body));
}

/* An index changes no answer. So one on a table of the database, which cannot be written, is only
 * checked. */
static bool define_index(struct definition_parts *parts)
{
    const char *name = buf_text(&parts->name);
    struct buf *table = &parts->body;
    if (!may_define(parts, "index", is_temporary(parts, "index", &parts->name)) ||
        !expect(parts, "ON") || !take_name(parts, table) ||
        !take_typed_names(parts, &parts->columns))
        return false;
    const char *columns = buf_text(&parts->columns);
    if (!is_temporary(parts, "table", table))
        return emit(parts,
                    "CREATE TEMP TABLE _replacement AS SELECT %s FROM \"%w\" LIMIT 0;"
                    " DROP TABLE _replacement",
                    columns, buf_text(table));
    return emit(parts, "DROP INDEX IF EXISTS temp.\"%w\"; CREATE INDEX temp.\"%w\" ON \"%w\"(%s)",
                name, name, buf_text(table), columns);
}

/* A script may define what is built in here, since in Perfetto that takes an INCLUDE. */
static bool define_function(struct definition_parts *parts)
{
    struct sql_functions *functions = parts->definition->functions;
    const struct function_definition *earlier = functions_find(functions, buf_text(&parts->name));
    if (!may_define(parts, "function", earlier && !earlier->is_built_in) ||
        !take_typed_names(parts, &parts->parameters) || !expect(parts, "RETURNS"))
        return false;
    bool gives_table = token_is(token_next(&parts->rest), "TABLE");
    if (token_is(token_peek(parts->rest), "(") && !take_typed_names(parts, &parts->columns))
        return false;
    if (gives_table && !parts->columns.size)
        return expect(parts, "(");
    return take_body(parts) && functions_add(functions,
                                             (struct function_definition){
                                                 buf_text(&parts->name),
                                                 buf_text(&parts->parameters),
                                                 gives_table ? buf_text(&parts->columns) : NULL,
                                                 buf_text(&parts->body),
                                                 parts->definition->is_built_in,
                                             },
                                             parts->err);
}

static bool define_macro(struct definition_parts *parts)
{
    struct macros *macros = parts->definition->macros;
    const struct macro *earlier = macros_find(macros, buf_text(&parts->name));
    if (!may_define(parts, "macro", earlier && !earlier->is_built_in) ||
        !take_typed_names(parts, &parts->parameters) || !expect(parts, "RETURNS") ||
        !take_name(parts, &parts->columns) || !expect(parts, "AS"))
        return false;
    return macros_add(macros,
                      (struct macro){buf_text(&parts->name), buf_text(&parts->parameters),
                                     parts->rest, NULL, parts->definition->is_built_in},
                      parts->err);
}

bool definition_translate(const struct perfetto_definition *definition, struct buf *out,
                          struct error *err)
{
    static const struct {
        const char *word;
        bool (*define)(struct definition_parts *parts);
    } kinds[] = {
        {"TABLE", define_table},       {"VIEW", define_view},   {"INDEX", define_index},
        {"FUNCTION", define_function}, {"MACRO", define_macro},
    };
    struct definition_parts parts = {definition, definition->rest, .out = out, .err = err};
    size_t kind = 0;
    while (kind < COUNT_OF(kinds) && !token_take(&parts.rest, kinds[kind].word))
        kind++;
    if (kind == COUNT_OF(kinds))
        error_set(err, ERROR_USAGE, "CREATE PERFETTO takes TABLE, VIEW, INDEX, FUNCTION or MACRO");
    else if (take_name(&parts, &parts.name))
        kinds[kind].define(&parts);
    buf_destroy(&parts.name);
    buf_destroy(&parts.parameters);
    buf_destroy(&parts.columns);
    buf_destroy(&parts.body);
    return !error_is_set(err);
}
