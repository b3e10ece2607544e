/* --symbols: from the trace's mappings, through the libraries on this machine, to ModuleSymbols. */
#include "ingest/names/symbol_files.h"

#include "base/units.h"
#include "base/wire.h"
#include "ingest/names/libraries.h"
#include "ingest/names/symbolizer.h"

enum { FIELD_PATH = 1, FIELD_BUILD_ID = 2 };

/* The mappings that agree in all that bears on a lookup. */
struct module {
    uint32_t path; /* in the naming's texts */
    uint32_t library;
    uint64_t offset; /* of the mapping within the library */
    uint64_t load_bias;
    u64_vec rel_pcs; /* sorted, so that a batch touches little debug info */
};

struct symbol_lookup {
    struct naming *naming;
    VEC(struct module) modules;
    struct libraries libraries;
    char *program;
    size_t named_addresses, named_modules;
};

static bool is_same_module(const struct module *a, const struct module *b)
{
    return a->path == b->path && a->library == b->library && a->offset == b->offset &&
           a->load_bias == b->load_bias;
}

static bool load_modules(struct symbol_lookup *lookup)
{
    struct error *err = lookup->naming->err;
    sqlite3_stmt *rows = sql_query(
        lookup->naming->db, err,
        "SELECT DISTINCT m.name, m.build_id, m.exact_offset, m.start_offset, m.load_bias, f.rel_pc "
        "FROM stack_profile_frame f JOIN stack_profile_mapping m ON m.id = f.mapping "
        "WHERE m.build_id != '' ORDER BY 1, 2, 3, 4, 5, 6",
        "");
    for (struct module *module = NULL; sql_next(rows, err);) {
        struct module next = {
            .path = intern_add(&lookup->naming->texts, sql_bytes(rows, 0), err),
            .library = libraries_want(&lookup->libraries, sql_bytes(rows, 1),
                                      library_of_path(sql_text(rows, 0)), err),
            .offset =
                (uint64_t)sqlite3_column_int64(rows, 2) - (uint64_t)sqlite3_column_int64(rows, 3),
            .load_bias = (uint64_t)sqlite3_column_int64(rows, 4),
        };
        if (!module || !is_same_module(module, &next))
            module = vec_push(&lookup->modules, next, err) ? &vec_last(&lookup->modules) : NULL;
        if (!module || !vec_push(&module->rel_pcs, (uint64_t)sqlite3_column_int64(rows, 5), err))
            break;
    }
    sqlite3_finalize(rows);
    return !error_is_set(err);
}

/* What the device left out of the load bias, if the code lies at `offset` in the library. */
static uint64_t missing_bias(const struct module *module, const struct elf_segment *code,
                             uint64_t offset)
{
    uint64_t bias =
        (code->address - code->address % code->alignment) - (offset - offset % code->alignment);
    return bias > module->load_bias ? bias - module->load_bias : 0;
}

/* A rel_pc is an address in the library already, except that Android 10 gets the load bias wrong.
 * The first choice is Perfetto's. It rests on the mapping's offset, which Android 10 does not
 * report, so another wins if it puts more of the addresses inside the library's code. */
static uint64_t choose_correction(const struct module *module, const struct elf_segment *code)
{
    const uint64_t choices[] = {
        missing_bias(module, code, module->offset),
        code->has_contents ? missing_bias(module, code, code->offset) : 0,
        0,
    };
    size_t best = 0, most = 0;
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        size_t inside = 0;
        for (size_t j = 0; j < module->rel_pcs.count; j++)
            inside += module->rel_pcs.at[j] + choices[i] - code->address < code->size;
        if (inside > most) {
            most = inside;
            best = i;
        }
    }
    return choices[best];
}

/* `hex` matched the build id of a file, so it is well formed. */
static void add_build_id(struct buf *message, const char *hex)
{
    wire_add_varint(message, FIELD_BUILD_ID << 3 | WIRE_BYTES);
    wire_add_varint(message, strlen(hex) / 2);
    for (; *hex; hex += 2)
        buf_add_char(message, (char)strtol((const char[]){hex[0], hex[1], '\0'}, NULL, 16));
}

/* A symbolizer that fails costs some names, not the database. */
static void report_failure(struct symbol_lookup *lookup, const char *library,
                           const struct error *failure)
{
    struct naming *naming = lookup->naming;
    naming->report->worth_retrying = true;
    if (failure->kind == ERROR_MEMORY || failure->kind == ERROR_CANCELLED)
        error_copy(naming->err, failure);
    else
        naming_tell(naming, "warning", "symbolizer_failed",
                    "Put the llvm-symbolizer of the NDK that built it first on PATH.",
                    "%s failed on %s: %s", lookup->program, library, failure->cause);
}

static void symbolize(struct symbol_lookup *lookup, const struct module *module,
                      const struct library *library, struct buf *modules)
{
    struct naming *naming = lookup->naming;
    struct out_file scratch;
    struct symbolizer_job job = {lookup->program, library_unpack(library, &scratch, naming->err),
                                 &module->rel_pcs, choose_correction(module, &library->code),
                                 naming->cancel};
    struct buf message = {0};
    wire_add_bytes(&message, FIELD_PATH, intern_bytes(&naming->texts, module->path));
    add_build_id(&message, intern_text(&lookup->libraries.build_ids, module->library));

    struct error failure = {0};
    size_t named = 0;
    if (job.library && !symbolizer_run(&job, &message, &named, &failure)) {
        report_failure(lookup, library->path, &failure);
    } else if (named) {
        wire_add_bytes(modules, FIELD_MODULE_SYMBOLS, buf_bytes(&message));
        naming_keep_packet(naming, FIELD_MODULE_SYMBOLS, buf_bytes(&message));
        lookup->named_addresses += named;
        lookup->named_modules++;
    }
    buf_destroy(&message);
    out_file_destroy(&scratch);
}

/* Says which libraries were near misses. Returns how many can be used. */
static size_t report_libraries(struct symbol_lookup *lookup)
{
    struct naming *naming = lookup->naming;
    size_t usable = 0, missed = 0;
    for (uint32_t i = 0; i < lookup->libraries.all.count; i++) {
        const struct library *library = &lookup->libraries.all.at[i];
        if (library->path && library->detail != ELF_STRIPPED)
            usable++;
        else if (library->path)
            missed += naming_tell(naming, "warning", "symbols_stripped",
                                  "Gradle keeps unstripped libraries under build/intermediates/cxx "
                                  "and merged_native_libs.",
                                  "the only copy of %s, at %s, is stripped", library->name,
                                  library->path);
        else if (library->other_build)
            missed += naming_tell(naming, "warning", "symbols_mismatch",
                                  "Use the libraries of the very build that was installed.",
                                  "%s is from another build: the trace's %s has build id %s",
                                  library->other_build, library->name,
                                  intern_text(&lookup->libraries.build_ids, i));
    }
    if (!usable && !missed && lookup->libraries.all.count)
        naming_tell(naming, "warning", "symbols_unused",
                    "Use the build that was installed, linked with -Wl,--build-id.",
                    "no file under --symbols has the build id of a library in the trace");
    return usable;
}

static void symbolize_all(struct symbol_lookup *lookup, struct buf *modules)
{
    struct naming *naming = lookup->naming;
    lookup->program = symbolizer_find(naming->err);
    if (!lookup->program) {
        naming->report->worth_retrying = true;
        naming_tell(naming, "warning", "symbolizer_missing",
                    "Every Android NDK has it: set ANDROID_NDK_HOME. Or run 'apt install llvm' or "
                    "'brew install llvm'.",
                    "--symbols needs llvm-symbolizer, which is neither on PATH nor in an NDK");
        return;
    }
    for (size_t i = 0; i < lookup->modules.count && !error_is_set(naming->err); i++) {
        const struct library *library = &lookup->libraries.all.at[lookup->modules.at[i].library];
        if (library->path && library->detail != ELF_STRIPPED)
            symbolize(lookup, &lookup->modules.at[i], library, modules);
    }
    if (lookup->named_modules || !naming->report->worth_retrying)
        naming_tell(naming, "note", "symbols_applied", NULL,
                    "--symbols named %s address%s in %zu librar%s",
                    count_label((int64_t)lookup->named_addresses).text,
                    lookup->named_addresses == 1 ? "" : "es", lookup->named_modules,
                    lookup->named_modules == 1 ? "y" : "ies");
}

bool symbol_files_resolve(struct naming *naming, const text_vec *dirs, struct buf *modules)
{
    struct symbol_lookup lookup = {.naming = naming};
    if (load_modules(&lookup) && lookup.modules.count &&
        libraries_search(&lookup.libraries, dirs, naming->cancel, naming->err) &&
        report_libraries(&lookup))
        symbolize_all(&lookup, modules);
    for (size_t i = 0; i < lookup.modules.count; i++)
        vec_free(&lookup.modules.at[i].rel_pcs);
    vec_free(&lookup.modules);
    libraries_destroy(&lookup.libraries);
    free(lookup.program);
    return buf_check(modules, naming->err) && !error_is_set(naming->err);
}
