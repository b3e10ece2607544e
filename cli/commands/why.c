#include "cli/command.h"
#include "cli/input/input.h"
#include "cli/terminal/console.h"
#include "cli/terminal/problems.h"
#include "heapgraph/load.h"
#include "report/leaks/holders.h"

enum why_format { FORMAT_TEXT, FORMAT_JSON };
enum { DEFAULT_TOP = 10, DEFAULT_JSON_TOP = 1000 };

struct why_settings {
    const char *process, *dump;
    text_vec without;
    struct amount top;
    enum why_format format;
    struct input_options input;
};

static const struct option options[] = {
    {OPTION("without", LIST, struct why_settings, without), "FIELD",
     "say how much would be freed if this field were null, and what would still hold"},
    {OPTION("process", TEXT, struct why_settings, process), "NAME|PID",
     "the process (the one with the most Java dumps)"},
    {OPTION("dump", TEXT, struct why_settings, dump), "N|MARK",
     "a number, first, last, peak, a mark or a time (last)", .suggestions = "first last peak"},
    {OPTION("top", NUMBER, struct why_settings, top), "N",
     "how many paths to show (10; 1000 in JSON)"},
    {OPTION("format", CHOICE, struct why_settings, format), NULL, "how to print the result (text)",
     .choices = (const char *const[]){"text", "json", NULL}},
    {0},
};

static bool refuse_class(sqlite3 *db, const struct dump *dump, const char *class, struct error *err)
{
    struct buf similar = {0};
    if (classes_add_similar(&similar, db, dump, class, err)) {
        error_set(err, ERROR_NO_DATA, "the dump knows no class '%s'", class);
        if (similar.size)
            error_advise(err, "Similar names: %s.", buf_text(&similar));
        error_advise(err, "Quote a name that has a '$', and give --mapping if the app is "
                          "obfuscated.");
    }
    buf_destroy(&similar);
    return false;
}

static size_t top(const struct why_settings *settings)
{
    return (size_t)amount_or(settings->top,
                             settings->format == FORMAT_JSON ? DEFAULT_JSON_TOP : DEFAULT_TOP);
}

/* Adds what only the objects can tell, if the dump has them. --without cannot do without. */
static bool print_report(const struct why_settings *settings, sqlite3 *db, const struct dump *dump,
                         struct holders_report report, struct error *err)
{
    struct loaded_graph loaded;
    struct cut cut = {0};
    struct instance_groups groups = {0};
    if (heapgraph_load(&loaded, db, (uint32_t)dump->id, err)) {
        report.groups = &groups;
        report.cut = settings->without.count ? &cut : NULL;
        if (!report.cut || cut_fields(&cut, &loaded.graph, &settings->without, err))
            instance_groups_find(&groups, &loaded.graph, report.holders, top(settings), err);
    } else if (err->kind == ERROR_NO_DATA && !settings->without.count) {
        error_clear(err);
    }
    if (!error_is_set(err)) {
        struct buf out = {0};
        if (settings->format == FORMAT_JSON)
            json_add_document(&out, holders_json(&report));
        else
            holders_write_text(&out, &report);
        console_print(&out, err);
    }
    instance_groups_destroy(&groups);
    cut_destroy(&cut);
    loaded_graph_destroy(&loaded);
    return !error_is_set(err);
}

static bool print_holders(const struct why_settings *settings, sqlite3 *db,
                          const struct catalog *catalog, const char *class, struct error *err)
{
    struct heap_choice choice;
    struct span span;
    if (!heap_choose(catalog, &(struct heap_query){settings->process, "java"}, &choice, err) ||
        !span_of_dump(catalog, choice.heap, settings->dump, &span, err))
        return false;
    const struct dump *dump = &choice.heap->dumps.at[span.to - 1];
    if (!dump->whole) {
        error_set(err, ERROR_NO_DATA, "Java dump %u is partial, so its paths are unknown", span.to);
        return error_advise(err, "'heaplapse info' shows which dumps are whole.");
    }
    if (choice.had_others)
        console_note(
            "Several processes have Java dumps. Showing pid %lld; --process picks another.",
            (long long)choice.heap->pid);

    struct holders holders = {0};
    struct holders_report report = {catalog, choice.heap, span, &holders};
    bool ok =
        !class || (holders_find(&holders, db, dump, class_query_of(class), top(settings), err) &&
                   (holders.classes.count || refuse_class(db, dump, class, err)));
    ok = ok && print_report(settings, db, dump, report, err);
    holders_destroy(&holders);
    return ok && problem_print_java_omissions(db, err);
}

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    const struct why_settings *settings = context;
    const char *class = arguments->operands.count > 1 ? arguments->operands.at[1] : NULL;
    if (!class && !settings->without.count) {
        error_set(err, ERROR_USAGE, "what holds which class?");
        error_advise(err, "Name one after the input, as in MainActivity or '*Fragment'.");
        return EXIT_DONE;
    }
    struct input input;
    struct catalog catalog = {0};
    if (input_open(&input, arguments->operands.at[0], &settings->input, err) &&
        catalog_load(&catalog, input.db, err))
        print_holders(settings, input.db, &catalog, class, err);
    enum exit_code code = input_exit_code(&input);
    catalog_destroy(&catalog);
    input_close(&input);
    return code;
}

const struct command why_command = {
    .name = "why",
    .operands = "INPUT [CLASS]",
    .summary = "Show what holds the instances of a Java class",
    .details =
        "It names every field that holds them, each with its path from a GC root. Instances that "
        "have the same holders are one entry, with their number and the bytes that they retain. "
        "Weak, phantom and finalizer references do not hold; soft ones do.\n"
        "CLASS may leave out its package and outer class, and stands for its subclasses too. "
        "With a '*', which is any run of characters, classes match by name alone.",
    .examples = "heaplapse why run.db com.example.app.MainActivity\n"
                "heaplapse why run.db '*Fragment' --dump peak\n"
                "heaplapse why run.db MainActivity --without Session.lastScreen",
    .min_operands = 1,
    .max_operands = 2,
    .groups = (const struct option_group[]){{"Options", options, 0},
                                            {"Input", input_option_table,
                                             offsetof(struct why_settings, input)},
                                            {0}},
    .settings_size = sizeof(struct why_settings),
    .run = run,
};
