#include "ingest/names/names.h"

#include "ingest/names/functions.h"
#include "ingest/names/mappings.h"
#include "ingest/names/symbols.h"
#include "ingest/names/unnamed.h"

#include <sys/stat.h>
#include <unistd.h>

bool names_check_options(const struct names_options *options, struct error *err)
{
    for (size_t i = 0; i < options->symbol_dirs.count; i++) {
        if (access(options->symbol_dirs.at[i], R_OK) != 0) {
            error_set_errno(err, ERROR_INPUT, "cannot read symbols from %s",
                            options->symbol_dirs.at[i]);
            return error_advise(
                err,
                "--symbols takes a folder with unstripped libraries in it, such as app/build.");
        }
    }
    for (size_t i = 0; i < options->mapping_files.count; i++) {
        const char *path = mapping_path(options->mapping_files.at[i]);
        struct stat status;
        if (access(path, R_OK) != 0 || stat(path, &status) != 0)
            error_set_errno(err, ERROR_INPUT, "cannot read the map %s", path);
        else if (S_ISDIR(status.st_mode))
            error_set(err, ERROR_INPUT, "%s is a folder, not a map", path);
        else
            continue;
        return error_advise(err, "R8 writes it to app/build/outputs/mapping/VARIANT/mapping.txt.");
    }
    return true;
}

bool names_resolve(sqlite3 *db, struct bytes found, const u64_vec *callsites,
                   const struct names_options *options, const struct cancel *cancel,
                   struct names_report *report, struct error *err)
{
    struct naming naming = {.db = db, .cancel = cancel, .report = report, .err = err};
    /* Names from the user's own files are in no proportion to the trace. */
    bool has_files = options->symbol_dirs.count || options->mapping_files.count;
    naming.allowance =
        has_files ? UINT64_MAX : limit_allowance((uint64_t)sql_file_size(db, err) + found.size);
    naming.symbol_count =
        (uint32_t)sql_number(db, err, "SELECT max(id) + 1 FROM stack_profile_symbol", "");
    naming.insert_symbol = sql_query(
        db, err, "INSERT INTO stack_profile_symbol VALUES (?, ?, ?, nullif(?, ''), ?, ?)", "");
    bool ok = !error_is_set(err) && names_check_options(options, err) &&
              symbols_resolve(&naming, found, &options->symbol_dirs) &&
              mappings_resolve(&naming, found, &options->mapping_files) &&
              functions_fill(&naming) &&
              unnamed_fill(&naming, callsites, options->symbol_dirs.count > 0) &&
              buf_check(&report->packets, err);
    sqlite3_finalize(naming.insert_symbol);
    map_destroy(&naming.frame_labels);
    map_destroy(&naming.hidden_symbols);
    intern_destroy(&naming.texts);
    return ok;
}
