#include "cli/help.h"

enum { WIDTH = 80, HELP_COLUMN = 30 };

/* Fills lines from `column`, where the cursor already is. */
static void add_wrapped(struct buf *out, struct bytes text, size_t column)
{
    for (size_t used = column; text.size;) {
        struct bytes word = bytes_cut(&text, ' ');
        if (used > column && used + 1 + word.size > WIDTH) {
            buf_add_char(out, '\n');
            buf_add_repeated(out, ' ', column);
            used = column;
        } else if (used > column) {
            buf_add_char(out, ' ');
            used++;
        }
        buf_add_bytes(out, word);
        used += word.size;
    }
    buf_add_char(out, '\n');
}

static void add_option(struct buf *out, const struct option *option)
{
    size_t start = out->size;
    buf_add_text(out, "  ");
    if (option->letter)
        buf_printf(out, "-%c, ", option->letter);
    buf_printf(out, "--%s%s", option->name, option->type == OPTION_FLAG ? "" : " ");
    if (option->choices)
        option_add_choices(out, option, "|");
    else if (option->value)
        buf_add_text(out, option->value);

    size_t used = out->size - start;
    if (used + 2 > HELP_COLUMN) {
        buf_add_char(out, '\n');
        used = 0;
    }
    buf_add_repeated(out, ' ', HELP_COLUMN - used);
    add_wrapped(out, bytes_of_text(option->help), HELP_COLUMN);
}

void help_add_overview(struct buf *out)
{
    buf_add_text(out, "heaplapse: a time-lapse of an Android app's memory\n\n"
                      "Usage: heaplapse COMMAND [OPTIONS]\n\nCommands:\n");
    for (const struct command *const *command = commands; *command; command++)
        buf_printf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);
    buf_add_text(
        out, "\nExamples:\n"
             "  heaplapse record com.example.app -o run.pftrace --duration 1m\n"
             "  heaplapse leaks run.db\n"
             "  heaplapse check run.db --no-leaks --max java=200MiB\n"
             "  heaplapse query run.db 'SELECT * FROM heap_dump'\n"
             "\n'heaplapse COMMAND --help' lists a command's options, and 'heaplapse --version'\n"
             "the version. @FILE stands for the arguments in FILE, one a line.\n");
}

void help_add_command(struct buf *out, const struct command *command)
{
    buf_printf(out, "%s.\n\nUsage: heaplapse %s [OPTIONS]%s%s\n", command->summary, command->name,
               *command->operands ? " " : "", command->operands);
    for (struct bytes rest = bytes_of_text(command->details); rest.size;) {
        buf_add_char(out, '\n');
        add_wrapped(out, bytes_cut(&rest, '\n'), 0);
    }
    for (const struct option_group *group = command->groups; group->options; group++) {
        buf_printf(out, "\n%s:\n", group->title);
        for (const struct option *option = group->options; option->name; option++)
            add_option(out, option);
    }
    buf_add_text(out, "\nExamples:\n");
    for (struct bytes rest = bytes_of_text(command->examples); rest.size;) {
        struct bytes example = bytes_cut(&rest, '\n');
        buf_printf(out, "  %.*s\n", (int)example.size, (const char *)example.data);
    }
}
