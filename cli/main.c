#include "base/out_file.h"
#include "base/text.h"
#include "cli/budgets/junit_file.h"
#include "cli/command.h"
#include "cli/help.h"
#include "cli/options/option_files.h"
#include "cli/terminal/console.h"

#include <signal.h>
#include <unistd.h>

/* For commands that have nothing to stop in order. The others install their own handlers. */
static void abandon(int signal_number)
{
    out_file_abandon_all();
    if (signal_number == SIGINT)
        _exit(EXIT_CANCELLED);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void handle_signals(void)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (signal(fatal[i], abandon) == SIG_IGN && fatal[i] == SIGHUP)
            signal(SIGHUP, SIG_IGN); /* under nohup */
    signal(SIGXFSZ, SIG_IGN);        /* a file size limit then fails a write as a full disk does */
}

static const struct command *find_command(const char *name, struct error *err)
{
    const char *nearest = NULL;
    size_t least = 3;
    for (const struct command *const *command = commands; *command; command++) {
        size_t distance = text_distance((*command)->name, name);
        if (distance == 0)
            return *command;
        if (distance < least) {
            least = distance;
            nearest = (*command)->name;
        }
    }
    error_set(err, ERROR_USAGE, "unknown command '%s'", name);
    if (name[0] == '-' || name[0] == '@')
        error_advise(err, "The command comes first, and its options after it.");
    else if (nearest)
        error_advise(err, "Did you mean 'heaplapse %s'?", nearest);
    else if (strchr(name, '.') && access(name, R_OK) == 0)
        error_advise(err, "To see what that file holds, run 'heaplapse info %s'.", name);
    error_advise(err, "'heaplapse --help' lists the commands.");
    return NULL;
}

static bool check_operands(const struct command *command, struct arguments *arguments,
                           struct error *err)
{
    text_vec *operands = &arguments->operands;
    for (size_t i = 0; !command->wraps_command && i < arguments->after_dashes.count; i++)
        if (!vec_push(operands, arguments->after_dashes.at[i], err))
            return false;
    if (operands->count < command->min_operands) {
        error_set(err, ERROR_USAGE, "'%s' needs %s", command->name, command->operands);
        return strstr(command->operands, "INPUT") &&
               error_advise(err, "INPUT is a database or a trace, such as run.db or run.pftrace.");
    }
    if (operands->count > command->max_operands)
        return error_set(err, ERROR_USAGE, "unexpected argument '%s'",
                         operands->at[command->max_operands]);
    return true;
}

static bool check_files(const struct command *command, const void *settings,
                        struct arguments *arguments, struct error *err)
{
    bool reads_operands = strstr(command->operands, "INPUT") || strstr(command->operands, "TRACE");
    for (size_t i = 0; reads_operands && i < arguments->operands.count; i++)
        named_files_add(&arguments->files, (struct named_file){arguments->operands.at[i]}, err);
    return option_files_gather(command->groups, settings, arguments, err);
}

static void print_help(const struct command *command, struct error *err)
{
    struct buf text = {0};
    if (command)
        help_add_command(&text, command);
    else
        help_add_overview(&text);
    console_print(&text, err);
}

static enum exit_code run_command(const struct command *command, const char *const *words,
                                  size_t count, struct error *err)
{
    void *settings = mem_new(1, command->settings_size, err);
    if (!settings)
        return EXIT_DONE;

    enum exit_code code = EXIT_DONE;
    struct arguments arguments;
    bool ok = options_parse(command->groups, words, count, settings, &arguments, err);
    if (ok && arguments.help) {
        print_help(command, err);
    } else {
        struct junit_file junit;
        junit_file_begin(&junit, option_text(command->groups, settings, "junit"));
        if (ok && check_operands(command, &arguments, err) &&
            check_files(command, settings, &arguments, err))
            code = command->run(settings, &arguments, err);
        junit_file_end(&junit, err);
    }
    if (err->kind == ERROR_USAGE)
        error_advise(err, "See 'heaplapse %s --help'.", command->name);
    options_release(command->groups, settings, &arguments);
    free(settings);
    return code;
}

static enum exit_code run(const char *const *words, size_t count, struct error *err)
{
    if (count == 0) {
        print_help(NULL, err);
        return EXIT_USAGE;
    }
    const char *first = words[0];
    if (strcmp(first, "--version") == 0 || strcmp(first, "version") == 0) {
        struct buf text = {0};
        buf_add_text(&text, "heaplapse " HEAPLAPSE_VERSION "\n");
        console_print(&text, err);
    } else if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 ||
               strcmp(first, "help") == 0) {
        const struct command *command = count > 1 ? find_command(words[1], err) : NULL;
        if (!error_is_set(err))
            print_help(command, err);
    } else {
        const struct command *command = find_command(first, err);
        if (command)
            return run_command(command, words + 1, count - 1, err);
    }
    return EXIT_DONE;
}

int main(int argc, char **argv)
{
    handle_signals();
    struct error err = {0};
    enum exit_code code = run((const char *const *)argv + 1, argc > 0 ? (size_t)argc - 1 : 0, &err);
    if (error_is_set(&err))
        console_error(&err);
    return (int)exit_code_worse(code, exit_code_of(&err));
}
