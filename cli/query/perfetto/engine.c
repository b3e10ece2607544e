#include "cli/query/perfetto/engine.h"

#include "cli/query/perfetto/definitions.h"
#include "cli/query/perfetto/flamegraph.h"
#include "cli/query/perfetto/graphs.h"
#include "cli/query/perfetto/missing.h"
#include "cli/query/perfetto/profile.h"
#include "cli/query/tokens.h"

extern const char asset_cli_query_perfetto_library_sql[];

/* All that we have of a module is there without it. */
static bool translate_include(const char *rest, struct error *err)
{
    return perfetto_check_module(token_take_until(&rest, ""), err);
}

static bool translate(struct perfetto_engine *engine, const char *statement, bool is_built_in,
                      struct buf *out, struct error *err)
{
    const char *rest = statement;
    if (token_take_all(&rest, "include perfetto module"))
        return translate_include(rest, err);
    if (token_take_all(&rest, "drop perfetto index")) {
        struct token name = token_next(&rest);
        buf_printf(out, "DROP INDEX IF EXISTS temp.%.*s", name.size, name.start);
        return buf_check(out, err);
    }
    bool replaces = token_take_all(&rest, "create or replace perfetto");
    if (!replaces && !token_take_all(&rest, "create perfetto"))
        return macros_expand(&engine->macros, statement, out, err);

    struct perfetto_definition definition = {
        .db = engine->extension.db,
        .macros = &engine->macros,
        .functions = &engine->functions,
        .statement = statement,
        .rest = rest,
        .replaces = replaces,
        .is_built_in = is_built_in,
    };
    return definition_translate(&definition, out, err);
}

bool perfetto_translate(struct perfetto_engine *engine, const char *statement, struct buf *out,
                        struct error *err)
{
    return translate(engine, statement, false, out, err);
}

static bool load_library(struct perfetto_engine *engine, struct error *err)
{
    struct buf statement = {0}, sql = {0};
    const char *rest = asset_cli_query_perfetto_library_sql;
    while (token_take_statement(&rest, &statement) && buf_check(&statement, err) &&
           translate(engine, buf_text(&statement), true, &sql, err) &&
           sql_script(engine->extension.db, buf_text(&sql), err))
        sql.size = 0;
    buf_destroy(&statement);
    buf_destroy(&sql);
    return !error_is_set(err);
}

bool perfetto_engine_init(struct perfetto_engine *engine, sqlite3 *db, struct error *err)
{
    struct extension *extension = &engine->extension;
    *engine = (struct perfetto_engine){
        .extension.db = db,
        .functions.extension = extension,
        .text_functions.extension = extension,
    };
    return text_functions_install(&engine->text_functions, err) &&
           profile_functions_install(extension, err) &&
           graphs_install(extension, &engine->macros, err) &&
           table_function_add(extension, &flamegraph_function, err) && load_library(engine, err);
}

void perfetto_engine_destroy(struct perfetto_engine *engine)
{
    functions_destroy(&engine->functions);
    text_functions_destroy(&engine->text_functions);
    macros_destroy(&engine->macros);
}
