#include "cli/query/dialect.h"

#include "base/buf.h"
#include "base/mem.h"
#include "base/text.h"

#include <ctype.h>

#define USE_PERFETTO "Run this query in Perfetto's trace processor, on the trace."

/* Each list holds GLOB patterns in lower case, and ends with NULL. */
static const char *const built_in_modules[] = {
    "android.memory.heap_graph.*",
    "android.memory.heap_profile.*",
    "android.memory.process",
    "linux.memory.process",
    "linux.memory.high_watermark",
    "android.memory.[*]",
    "linux.memory.[*]",
    "android.[*]",
    "linux.[*]",
    "[*]",
    NULL,
};
static const char *const ftrace_modules[] = {
    "android.memory.lmk", "android.memory.dmabuf*", "android.oom_adjuster", "sched.*", "slices.*",
    "linux.cpu.*",        "android.binder*",        "android.startup.*",    NULL,
};
static const char *const ftrace_tables[] = {
    "slice",        "slices",       "instant",       "sched",
    "sched_slice",  "thread_state", "ftrace_event",  "raw",
    "flow",         "args",         "process_track", "thread_track",
    "android_lmk*", "android_dma*", "android_logs",  "cpu_counter_track",
    NULL,
};
static const char *const perfetto_functions[] = {
    "experimental_*",
    "cat_stacks",
    "stack_from_*",
    "extract_arg",
    "demangle",
    "run_metric",
    "import",
    "to_*time*",
    "to_monotonic",
    "trace_start",
    "trace_end",
    "trace_dur",
    "time_from_*",
    "time_to_*",
    "str_split",
    "regexp*",
    "hash",
    "span_join*",
    "ancestor_slice*",
    "descendant_slice*",
    "_*",
    NULL,
};

static bool matches(const char *const *patterns, struct bytes name)
{
    char lower[128] = "";
    for (size_t i = 0; i < MIN_OF(name.size, sizeof lower - 1); i++)
        lower[i] = (char)tolower(name.data[i]);
    for (; *patterns; patterns++)
        if (sqlite3_strglob(*patterns, lower) == 0)
            return true;
    return false;
}

const char *dialect_skip_space(const char *text)
{
    for (;;) {
        if (isspace((unsigned char)*text)) {
            text++;
        } else if (text_starts_with(text, "--")) {
            text += strcspn(text, "\n");
        } else if (text_starts_with(text, "/*")) {
            const char *end = strstr(text + 2, "*/");
            text = end ? end + 2 : text + strlen(text);
        } else {
            return text;
        }
    }
}

void dialect_mend_spaces(char *text)
{
    while (*(text += dialect_skip_space(text) - text)) {
        char *closing = strchr("'\"`", *text) ? strchr(text + 1, *text) : NULL;
        if (text_starts_with(text, "\xc2\xa0"))
            text[0] = text[1] = ' ';
        text = (closing ? closing : text) + 1;
    }
}

static size_t word_size(const char *text)
{
    size_t size = 0;
    while (isalnum((unsigned char)text[size]) || (text[size] && strchr("_.*", text[size])))
        size++;
    return size;
}

/* Moves past `word`, and what space follows, if it comes next. */
static bool take_word(char **rest, const char *word)
{
    size_t size = strlen(word);
    if (word_size(*rest) != size || sqlite3_strnicmp(*rest, word, (int)size) != 0)
        return false;
    *rest += dialect_skip_space(*rest + size) - *rest;
    return true;
}

static void blank(char *from, const char *to)
{
    for (; from < to; from++)
        if (*from != '\n')
            *from = ' ';
}

static bool translate_include(char *statement, char *name, struct error *err)
{
    struct bytes module = bytes_of(name, word_size(name));
    if (!matches(built_in_modules, module)) {
        error_set(err, ERROR_USAGE,
                  matches(ftrace_modules, module)
                      ? "module %.*s needs ftrace events, which heaplapse does not ingest"
                      : "module %.*s is not one of Perfetto's memory modules, which are built in",
                  (int)module.size, name);
        return error_advise(err, USE_PERFETTO);
    }
    blank(statement, name + module.size);
    statement[0] = ';';
    return true;
}

/* `keyword` is where PERFETTO stands, and `rest` what follows it. */
static bool translate_create(char *keyword, char *rest, struct error *err)
{
    if (!take_word(&rest, "table") && !take_word(&rest, "view")) {
        error_set(err, ERROR_USAGE, "CREATE PERFETTO %.*s is Perfetto's own, and SQLite lacks it",
                  (int)word_size(rest), rest);
        return error_advise(err, "Write its body out where it is used. Or run this query in "
                                 "Perfetto's trace processor, on the trace.");
    }
    for (const char *temporary = "TEMP    "; *temporary;)
        *keyword++ = *temporary++;
    return true;
}

bool dialect_translate(char *text, struct error *err)
{
    char *rest = text;
    if (take_word(&rest, "include") && take_word(&rest, "perfetto") && take_word(&rest, "module"))
        return translate_include(text, rest, err);

    rest = text;
    if (!take_word(&rest, "create"))
        return true;
    char *after_create = rest;
    if (take_word(&rest, "or"))
        take_word(&rest, "replace");
    char *keyword = rest;
    if (!take_word(&rest, "perfetto"))
        return true;
    blank(after_create, keyword);
    return translate_create(keyword, rest, err);
}

/* Whether the statement calls a macro, as in `name!(...)`. */
static bool calls_macro(const char *text)
{
    const char *call = strstr(text, "!(");
    return call && call < text + strcspn(text, ";");
}

static void suggest_table(sqlite3 *db, const char *wrong, struct error *err)
{
    struct error ignored = {0};
    struct buf nearest = {0};
    size_t least = 4;
    sqlite3_stmt *names = sql_query(
        db, &ignored, "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')", "");
    while (sql_next(names, &ignored)) {
        size_t distance = text_distance(sql_text(names, 0), wrong);
        if (distance < least) {
            least = distance;
            nearest.size = 0;
            buf_add_text(&nearest, sql_text(names, 0));
        }
    }
    sqlite3_finalize(names);
    if (nearest.size)
        error_advise(err, "Did you mean %s? '.tables' lists them all.", buf_text(&nearest));
    error_advise(err, "'.tables' lists the tables, and docs/schema.md describes them.");
    buf_destroy(&nearest);
}

/* What follows `prefix` in a message, or nothing. */
static const char *subject_of(const char *message, const char *prefix)
{
    return text_starts_with(message, prefix) ? message + strlen(prefix) : "";
}

bool dialect_advise(sqlite3 *db, const char *text, struct error *err)
{
    const char *table = subject_of(err->cause, "no such table: ");
    const char *function = subject_of(err->cause, "no such function: ");
    const char *callable = *table ? table : function;
    callable = *callable ? callable : subject_of(err->cause, "no such module: ");

    if (calls_macro(text) && strchr(err->cause, '!'))
        error_advise(err, "Macros are Perfetto's own, and SQLite lacks them. " USE_PERFETTO);
    else if (matches(ftrace_tables, bytes_of_text(table)))
        error_advise(err, "That table needs ftrace or track events, which heaplapse does not "
                          "ingest. " USE_PERFETTO);
    else if (matches(perfetto_functions, bytes_of_text(callable)))
        error_advise(err, "That is one of Perfetto's own functions, which SQLite lacks. "
                          "'heaplapse flame' writes flame graphs and pprof files, and heap_stack "
                          "and heap_class have readable names. Or run this query in Perfetto's "
                          "trace processor, on the trace.");
    else if (*table)
        suggest_table(db, table, err);
    else if (*subject_of(err->cause, "no such column: "))
        error_advise(err, "'.schema TABLE' lists a table's columns. Text goes in 'single quotes'.");
    return error_advise(err, "The dialect is SQLite's; docs/sql.md has recipes.");
}
