#include "cli/input/input.h"

#include "base/file.h"
#include "base/out_file.h"
#include "base/text.h"
#include "cli/input/cache.h"
#include "cli/input/database.h"
#include "cli/terminal/console.h"
#include "cli/terminal/problems.h"
#include "ingest/ingest.h"

#include <fcntl.h>
#include <unistd.h>

const struct option input_option_table[] = {
    {OPTION("input-format", CHOICE, struct input_options, format), NULL,
     "what the file holds (default: told by its content)", .choices = input_format_names},
    {OPTION("symbols", LIST, struct input_options, symbols), "DIR",
     "find unstripped libraries here, by build id; repeatable (also PERFETTO_BINARY_PATH)"},
    {OPTION("mapping", LIST, struct input_options, mappings), "FILE",
     "apply an R8 or ProGuard map, as FILE or PACKAGE=FILE; repeatable (also "
     "PERFETTO_PROGUARD_MAP)"},
    {0},
};

/* The options' folders and files, and then the environment's. */
struct name_sources {
    struct names_options names;
    struct intern texts;
};

/* A variable serves many projects, so a path in it that is missing here is no error. */
static void add_paths(text_vec *paths, const text_vec *given, const char *variable,
                      struct intern *texts, struct error *err)
{
    for (size_t i = 0; i < given->count; i++)
        (void)vec_push(paths, given->at[i], err);
    const char *value = getenv(variable);
    for (struct bytes rest = bytes_of_text(value ? value : ""); rest.size;) {
        uint32_t index = intern_add(texts, bytes_cut(&rest, ':'), err);
        const char *entry = index == NONE ? "" : intern_text(texts, index);
        const char *equals = strchr(entry, '=');
        if (access(entry, F_OK) == 0 || (equals && access(equals + 1, F_OK) == 0))
            (void)vec_push(paths, entry, err);
        else if (*entry)
            console_warn("%s names %s, which is not there", variable, entry);
    }
}

static bool name_sources_init(struct name_sources *sources, const struct input_options *options,
                              struct error *err)
{
    *sources = (struct name_sources){0};
    struct names_options *names = &sources->names;
    add_paths(&names->symbol_dirs, &options->symbols, "PERFETTO_BINARY_PATH", &sources->texts, err);
    add_paths(&names->mapping_files, &options->mappings, "PERFETTO_PROGUARD_MAP", &sources->texts,
              err);
    return !error_is_set(err) && names_check_options(names, err);
}

static void name_sources_destroy(struct name_sources *sources)
{
    vec_free(&sources->names.symbol_dirs);
    vec_free(&sources->names.mapping_files);
    intern_destroy(&sources->texts);
}

bool input_check_options(const struct input_options *options, struct error *err)
{
    return names_check_options(&(struct names_options){options->symbols, options->mappings}, err);
}

struct ingest_progress_line {
    const char *name;
    int64_t next_drawing;
};

static void progress_draw(void *context, uint64_t done, uint64_t total)
{
    struct ingest_progress_line *progress = context;
    int64_t now = clock_now();
    if (now < progress->next_drawing)
        return;
    progress->next_drawing = now + 100 * MILLISECOND;

    struct buf line = {0};
    if (total) {
        double share = MIN_OF((double)done / (double)total, 1);
        console_add_gauge(&line, share, 24);
        buf_printf(&line, " %3d%%  ", (int)(share * 100));
    }
    if (total && done >= total)
        buf_printf(&line, "finishing %s", progress->name);
    else
        buf_printf(&line, "ingesting %s: %s", progress->name, size_label((int64_t)done).text);
    console_status(buf_text(&line));
    buf_destroy(&line);
}

static bool run_ingest(const struct input *input, struct ingest_options *ingestion,
                       struct names_report *report, struct error *err)
{
    if (strcmp(ingestion->trace, "-") == 0 && isatty(STDIN_FILENO)) {
        error_set(err, ERROR_USAGE, "'-' means a trace on standard input, but that is a terminal");
        return error_advise(err, "Pipe a trace in, or name a file.");
    }
    struct ingest_progress_line progress = {text_base_name(input->name),
                                            clock_now() + 300 * MILLISECOND};
    ingestion->progress = progress_draw;
    ingestion->context = &progress;
    bool ok = ingest(ingestion, report, err);
    ingestion->context = NULL;
    console_status("");
    return ok;
}

/* A database's notes on names were told when it was made. */
static bool tell_problems(struct input *input, const struct input_options *options,
                          struct error *err)
{
    struct overview overview;
    bool ok = overview_load_problems(&overview, input->db, err);
    input->lost_data = !overview.whole;
    for (size_t i = 0; ok && i < overview.problems.count; i++) {
        const struct overview_problem *problem = &overview.problems.at[i];
        bool is_note = problem->severity == OVERVIEW_NOTE;
        if (problem_is_about_names(problem) ? !options->hide_names && (input->is_trace || !is_note)
                                            : !options->hide_problems && !is_note)
            problem_print_stored(problem);
    }
    overview_destroy(&overview);
    return ok;
}

/* An entry that is missing or damaged is made again. */
static sqlite3 *open_cached(const char *path)
{
    struct error ignored = {0};
    sqlite3 *db = path ? database_open(path, path, &ignored) : NULL;
    if (db)
        cache_touch(path);
    return db;
}

static bool open_scratch(struct out_file *file, struct error *err)
{
    const char *folder = getenv("TMPDIR");
    char *path =
        mem_format(err, "%s/heaplapse-%ld.db", folder && *folder ? folder : "/tmp", (long)getpid());
    bool ok = path && out_file_open(file, path, err);
    free(path);
    return ok && (file->temporary || error_set(err, ERROR_OUTPUT, "%s is in the way", file->path));
}

/* The database is opened under a temporary name, so that no other run can remove it first. It
 * then becomes the cache's, or is unlinked and lasts for as long as it is open. */
static bool ingest_once(struct input *input, const struct cache_entry *entry, bool *cache_failed,
                        struct ingest_options *ingestion, struct error *err)
{
    struct out_file file = {0};
    struct names_report report = {0};
    struct error ignored = {0};
    bool is_kept = entry->folder && out_file_open(&file, entry->path, &ignored) && file.temporary;
    if (!is_kept)
        out_file_destroy(&file);
    if (is_kept || open_scratch(&file, err)) {
        ingestion->database = file.temporary;
        if (run_ingest(input, ingestion, &report, err))
            input->db = database_open(file.temporary, input->name, err);
    }
    *cache_failed =
        is_kept && !input->db && (err->kind == ERROR_OUTPUT || access(file.temporary, F_OK) != 0);
    if (input->db && is_kept && !report.worth_retrying && out_file_commit(&file, &ignored))
        cache_trim(entry);
    if (err->kind == ERROR_OUTPUT) {
        err->remedy[0] = '\0';
        error_advise(err, "A trace is first made into a database. Free some space, or point "
                          "XDG_CACHE_HOME and TMPDIR at a disk that has more.");
    }
    out_file_destroy(&file);
    names_report_destroy(&report);
    return input->db;
}

/* The cache may be deleted, or fill up, at any time. */
static bool ingest_to_cache(struct input *input, const struct cache_entry *entry,
                            struct ingest_options *ingestion, struct error *err)
{
    bool cache_failed;
    if (ingest_once(input, entry, &cache_failed, ingestion, err) || !cache_failed)
        return input->db;
    error_clear(err);
    return ingest_once(input, &(struct cache_entry){0}, &cache_failed, ingestion, err);
}

static bool open_trace(struct input *input, const char *path, const struct input_options *options,
                       struct error *err)
{
    struct name_sources sources;
    struct cache_entry entry = {0};
    if (name_sources_init(&sources, options, err) &&
        cache_entry_init(&entry, path, options->format, &sources.names, err) &&
        !(input->db = open_cached(entry.path))) {
        struct ingest_options ingestion = {
            .trace = path,
            .objects = INGEST_OBJECTS_PACKED,
            .format = options->format,
            .names = sources.names,
            .cancel = options->cancel,
        };
        ingest_to_cache(input, &entry, &ingestion, err);
    }
    cache_entry_destroy(&entry);
    name_sources_destroy(&sources);
    return input->db;
}

static const char *name_of(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

bool input_open(struct input *input, const char *path, const struct input_options *options,
                struct error *err)
{
    const char *file = strcmp(path, "-") == 0 ? "/dev/stdin" : path;
    *input = (struct input){.name = name_of(path), .is_trace = !database_is_at(file)};
    if (input->is_trace)
        return open_trace(input, path, options, err) && tell_problems(input, options, err);

    if (options->symbols.count || options->mappings.count)
        console_warn("--symbols and --mapping apply to a trace, and %s is a database: give them "
                     "with its trace instead",
                     input->name);
    input->db = database_open(file, input->name, err);
    return input->db && tell_problems(input, options, err);
}

void input_close(struct input *input)
{
    sqlite3_close_v2(input->db);
    input->db = NULL;
}

sqlite3 *input_peek(const char *trace, int64_t offset, const struct input_options *options,
                    struct error *err)
{
    struct out_file file = {0};
    struct names_report report = {0};
    struct ingest_options ingestion = {.trace = trace,
                                       .offset = (uint64_t)offset,
                                       .objects = INGEST_OBJECTS_NONE,
                                       .names.mapping_files = options->mappings,
                                       .cancel = options->cancel};
    bool ok = open_scratch(&file, err);
    ingestion.database = file.temporary;
    sqlite3 *db =
        ok && ingest(&ingestion, &report, err) ? database_open(file.temporary, trace, err) : NULL;
    out_file_destroy(&file);
    names_report_destroy(&report);
    return db;
}

/* The database has the names already, so a failure here costs only a warning. */
static void append_names(const struct input *input, const char *trace, struct bytes packets)
{
    struct error err = {0};
    if (sql_number(input->db, &err, "SELECT count(*) FROM problem WHERE code = 'file_cut_off'", ""))
        return; /* they would be read as the rest of the last packet */
    int fd = open(trace, O_WRONLY | O_APPEND | O_CLOEXEC);
    off_t size = fd < 0 ? -1 : lseek(fd, 0, SEEK_END);
    if (size < 0)
        error_set_errno(&err, ERROR_OUTPUT, "cannot write %s", trace);
    else if (!file_write(fd, packets.data, packets.size, trace, &err) && ftruncate(fd, size) != 0)
        error_prefix(&err, "it now ends in part of a packet");
    if (error_is_set(&err))
        console_warn("the names were not added to the trace: %s", err.cause);
    if (fd >= 0)
        close(fd);
}

bool input_ingest(struct input *input, const struct input_job *job,
                  const struct input_options *options, struct error *err)
{
    *input = (struct input){.name = name_of(job->trace), .is_trace = true};
    struct name_sources sources;
    struct names_report report = {0};
    if (name_sources_init(&sources, options, err)) {
        struct ingest_options ingestion = {
            .trace = job->trace,
            .database = job->database,
            .objects = job->objects,
            .more_dumps = job->more_dumps,
            .format = options->format,
            .names = sources.names,
            .cancel = options->cancel,
        };
        if (run_ingest(input, &ingestion, &report, err))
            input->db = database_open(job->database, job->database, err);
    }
    if (input->db && job->append_names && report.packets.size && !report.packets.failed)
        append_names(input, job->trace, buf_bytes(&report.packets));
    names_report_destroy(&report);
    name_sources_destroy(&sources);
    return input->db && tell_problems(input, options, err);
}
