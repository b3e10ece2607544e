/* Fills stack_function: each frame as people read it. */
#include "ingest/names/functions.h"

#include "base/text.h"
#include "ingest/names/demangler.h"

#include <inttypes.h>

static struct bytes name_by_address(struct buf *out, struct bytes library, uint64_t rel_pc)
{
    out->size = 0;
    buf_add_bytes(out, library);
    if (library.size || rel_pc)
        buf_printf(out, "%s0x%" PRIx64, library.size ? "+" : "", rel_pc);
    else
        buf_add_text(out, "unknown");
    return buf_bytes(out);
}

enum {
    FRAME_ID,
    FRAME_NAME,
    DEOBFUSCATED,
    REL_PC,
    PATH,
    SYMBOL_NAME,
    SOURCE_FILE,
    LINE_NUMBER,
    SYMBOL_ID
};

/* A row for each function of each frame, from the outermost to the last that was inlined. */
struct functions {
    sqlite3_stmt *row;
    uint32_t frame, position;
};

static struct functions functions_open(const struct naming *naming)
{
    /* Two question marks and line 0 are how llvm-symbolizer says that it does not know. */
    sqlite3_stmt *row = sql_query(
        naming->db, naming->err,
        "SELECT f.id, f.name, f.deobfuscated_name, f.rel_pc, m.name, s.name, "
        "nullif(s.source_file, '?\?'), nullif(s.line_number, 0), s.id "
        "FROM stack_profile_frame f LEFT JOIN stack_profile_mapping m ON m.id = f.mapping "
        "LEFT JOIN stack_profile_symbol s USING (symbol_set_id) ORDER BY f.id, s.id DESC",
        "");
    return (struct functions){row, .frame = NONE};
}

static bool functions_next(const struct naming *naming, struct functions *functions)
{
    do {
        if (!sql_next(functions->row, naming->err) || !cancel_check(naming->cancel, naming->err))
            return false;
    } while (map_get(&naming->hidden_symbols, sql_index(functions->row, SYMBOL_ID)) != NONE);
    uint32_t frame = sql_index(functions->row, FRAME_ID);
    functions->position = frame == functions->frame ? functions->position + 1 : 0;
    functions->frame = frame;
    return true;
}

/* Only the outermost function is the one that the frame itself names. */
static struct bytes best_name(const struct naming *naming, const struct functions *functions)
{
    static const int columns[] = {DEOBFUSCATED, SYMBOL_NAME, FRAME_NAME};
    if (functions->position > 0)
        return sql_bytes(functions->row, SYMBOL_NAME);
    uint32_t label = map_get(&naming->frame_labels, functions->frame);
    struct bytes name = label == NONE ? bytes_of_text("") : intern_bytes(&naming->texts, label);
    for (size_t i = 0; i < COUNT_OF(columns) && !name.size; i++)
        name = sql_bytes(functions->row, columns[i]);
    return name;
}

static bool demangle_names(const struct naming *naming, struct demangler *demangler)
{
    struct functions functions = functions_open(naming);
    while (functions_next(naming, &functions))
        demangler_add(demangler, best_name(naming, &functions), naming->err);
    sqlite3_finalize(functions.row);
    return !error_is_set(naming->err) &&
           demangler_run(demangler, naming->allowance, naming->cancel, naming->err);
}

static bool insert_functions(struct naming *naming, const struct demangler *demangler)
{
    struct error *err = naming->err;
    struct functions functions = functions_open(naming);
    sqlite3_stmt *row = functions.row;
    sqlite3_stmt *insert = sql_query(
        naming->db, err, "INSERT INTO stack_function VALUES (?, ?, ?, ?, ?, nullif(?, ''), ?)", "");
    struct buf address = {0};
    while (functions_next(naming, &functions)) {
        struct bytes library = library_of_path(sql_text(row, PATH));
        struct bytes name = demangler_look_up(demangler, best_name(naming, &functions));
        bool named = name.size > 0;
        if (!named)
            name = name_by_address(&address, library, (uint64_t)sqlite3_column_int64(row, REL_PC));
        struct bytes file = sql_bytes(row, SOURCE_FILE);
        naming_spend(naming, name.size + sql_bytes(row, PATH).size + file.size);
        sql_rerun(insert, err, "xxbibbx", functions.frame, functions.position, name, named, library,
                  file, sql_index(row, LINE_NUMBER));
    }
    buf_check(&address, err);
    sqlite3_finalize(row);
    sqlite3_finalize(insert);
    buf_destroy(&address);
    return !error_is_set(err);
}

bool functions_fill(struct naming *naming)
{
    struct demangler demangler = {0};
    bool ok = demangle_names(naming, &demangler) && insert_functions(naming, &demangler);
    demangler_destroy(&demangler);
    return ok;
}
