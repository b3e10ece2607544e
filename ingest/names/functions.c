/* Fills stack_function: each frame as people read it. */
#include "base/text.h"
#include "ingest/names/naming.h"

#include <inttypes.h>

/* From the C++ runtime, whose header is not C. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

enum { MAX_MANGLED_SIZE = 4096 }; /* the demangler recurses, and its stack grows with the name */

/* One function has many frames, and demangling is slow. */
struct demangler {
    struct intern mangled;
    VEC(char *) readable; /* NULL for a name that does not demangle */
};

static struct bytes demangle(struct demangler *demangler, struct bytes name, struct error *err)
{
    if (!bytes_start_with(name, "_Z") || name.size > MAX_MANGLED_SIZE ||
        !vec_reserve(&demangler->readable, 1, err))
        return name;
    uint32_t index = intern_add(&demangler->mangled, name, err);
    if (index == NONE)
        return name;
    if (index == demangler->readable.count) {
        int status;
        demangler->readable.at[demangler->readable.count++] =
            __cxa_demangle(intern_text(&demangler->mangled, index), NULL, NULL, &status);
    }
    const char *readable = demangler->readable.at[index];
    return readable ? bytes_of_text(readable) : name;
}

static void demangler_destroy(struct demangler *demangler)
{
    for (size_t i = 0; i < demangler->readable.count; i++)
        free(demangler->readable.at[i]);
    vec_free(&demangler->readable);
    intern_destroy(&demangler->mangled);
}

struct bytes library_of_path(const char *path)
{
    const char *name = text_base_name(path), *in_archive = strstr(name, ".apk!");
    if (in_archive)
        name = in_archive + strlen(".apk!");
    /* The end of "[anon:dalvik-classes.dex extracted in memory from /data/app/x/base.apk]". */
    bool has_stray_bracket = text_ends_with(name, "]") && !strchr(name, '[');
    return bytes_of(name, strlen(name) - has_stray_bracket);
}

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

enum { FRAME_ID, FRAME_NAME, DEOBFUSCATED, REL_PC, PATH, SYMBOL_NAME, SOURCE_FILE, LINE_NUMBER };

/* Only the outermost function is the one that the frame itself names. */
static struct bytes best_name(const struct naming *naming, sqlite3_stmt *row, bool is_outermost)
{
    static const int columns[] = {DEOBFUSCATED, SYMBOL_NAME, FRAME_NAME};
    if (!is_outermost)
        return sql_bytes(row, SYMBOL_NAME);
    uint32_t label = map_get(&naming->frame_labels, sql_index(row, FRAME_ID));
    struct bytes name = label == NONE ? bytes_of_text("") : intern_bytes(&naming->texts, label);
    for (size_t i = 0; i < COUNT_OF(columns) && !name.size; i++)
        name = sql_bytes(row, columns[i]);
    return name;
}

bool functions_fill(struct naming *naming)
{
    struct error *err = naming->err;
    /* Two question marks and line 0 are how llvm-symbolizer says that it does not know. */
    sqlite3_stmt *rows = sql_query(
        naming->db, err,
        "SELECT f.id, f.name, f.deobfuscated_name, f.rel_pc, m.name, s.name, "
        "nullif(s.source_file, '?\?'), nullif(s.line_number, 0) "
        "FROM stack_profile_frame f LEFT JOIN stack_profile_mapping m ON m.id = f.mapping "
        "LEFT JOIN stack_profile_symbol s USING (symbol_set_id) ORDER BY f.id, s.id DESC",
        "");
    sqlite3_stmt *insert = sql_query(
        naming->db, err, "INSERT INTO stack_function VALUES (?, ?, ?, ?, ?, nullif(?, ''), ?)", "");
    struct demangler demangler = {0};
    struct buf address = {0};
    uint32_t previous = NONE, position = 0;
    while (sql_next(rows, err) && cancel_check(naming->cancel, err)) {
        uint32_t frame = sql_index(rows, FRAME_ID);
        position = frame == previous ? position + 1 : 0;
        previous = frame;
        struct bytes library = library_of_path(sql_text(rows, PATH));
        struct bytes name = demangle(&demangler, best_name(naming, rows, position == 0), err);
        bool named = name.size > 0;
        if (!named)
            name = name_by_address(&address, library, (uint64_t)sqlite3_column_int64(rows, REL_PC));
        struct bytes file = sql_bytes(rows, SOURCE_FILE);
        naming_spend(naming, name.size + sql_bytes(rows, PATH).size + file.size);
        sql_rerun(insert, err, "xxbibbx", frame, position, name, named, library, file,
                  sql_index(rows, LINE_NUMBER));
    }
    buf_check(&address, err);
    sqlite3_finalize(rows);
    sqlite3_finalize(insert);
    buf_destroy(&address);
    demangler_destroy(&demangler);
    return !error_is_set(err);
}
