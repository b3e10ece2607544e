#include "cli/manual/manual.h"

static void add_description(struct buf *out, const char *text)
{
    buf_add_text(out, " -d '");
    manual_add_escaped(out, text, "'\\");
    buf_add_text(out, "'\n");
}

static void add_start(struct buf *out, const struct command *command)
{
    buf_printf(out, "complete -c heaplapse -n '__heaplapse_runs %s'", command->name);
}

static void add_offer(struct buf *out, enum offer offer)
{
    if (offer == OFFER_FILES)
        buf_add_text(out, " -F");
    else if (offer == OFFER_FOLDERS)
        buf_add_text(out, " -f -a '(__fish_complete_directories (commandline -ct))'");
    else
        buf_add_text(out, " -f");
}

static void add_option(struct buf *out, const struct command *command, const struct option *option)
{
    add_start(out, command);
    buf_printf(out, " -l %s", option->name);
    if (option->letter)
        buf_printf(out, " -s %c", option->letter);
    if (option->type != OPTION_FLAG) {
        buf_add_text(out, " -r");
        add_offer(out, offer_for_value(option));
    }
    if (offer_for_value(option) == OFFER_WORDS) {
        buf_add_text(out, " -a '");
        offer_add_words(out, option);
        buf_add_char(out, '\'');
    }
    add_description(out, option->help);
}

static void add_command(struct buf *out, const struct command *command)
{
    buf_printf(out, "\ncomplete -c heaplapse -n '__heaplapse_runs \"\" help' -f -a %s",
               command->name);
    add_description(out, command->summary);
    add_start(out, command);
    add_offer(out, offer_for_operands(command));
    buf_add_char(out, '\n');
    for (const struct option_group *group = command->groups; group->options; group++)
        for (const struct option *option = group->options; option->name; option++)
            add_option(out, command, option);
}

void fish_completion_write(struct buf *out)
{
    buf_add_text(out, "# Completion for heaplapse, written from its option tables.\n"
                      "\n"
                      "# Whether the command is one of these. What follows -- is not ours.\n"
                      "function __heaplapse_runs\n"
                      "    set -l words (commandline -opc) ''\n"
                      "    contains -- $words[2] $argv; and not contains -- -- $words\n"
                      "end\n"
                      "\n"
                      "complete -c heaplapse -l help -d 'list the commands or the options'\n"
                      "complete -c heaplapse -n '__heaplapse_runs \"\"' -l version"
                      " -d 'print the version'\n"
                      "complete -c heaplapse -n '__heaplapse_runs \"\"' -f -a help"
                      " -d 'List the options of a command'\n");
    for (const struct command *const *command = commands; *command; command++)
        add_command(out, *command);
}
