/* Each specification for _arguments stands in double quotes. */
#include "cli/manual/manual.h"

/* Escapes first for _arguments, then for the quotes. */
static void add_text(struct buf *out, const char *text)
{
    struct buf once = {0};
    manual_add_escaped(&once, text, "[]:\\");
    manual_add_escaped(out, buf_text(&once), "\"$`\\");
    out->failed |= once.failed;
    buf_destroy(&once);
}

static const char *path_action(enum offer offer)
{
    return offer == OFFER_FILES ? "_files" : offer == OFFER_FOLDERS ? "_files -/" : " ";
}

static void add_action(struct buf *out, const struct option *option)
{
    enum offer offer = offer_for_value(option);
    if (offer != OFFER_WORDS) {
        buf_add_text(out, path_action(offer));
        return;
    }
    struct buf words = {0};
    offer_add_words(&words, option);
    buf_add_text(out, "{_heaplapse_words ");
    add_text(out, buf_text(&words));
    buf_add_char(out, '}');
    out->failed |= words.failed;
    buf_destroy(&words);
}

static void add_option(struct buf *out, const struct option *option, bool by_letter)
{
    bool has_value = option->type != OPTION_FLAG;
    buf_printf(out, " \\\n            \"%s", option->type == OPTION_LIST ? "*" : "");
    if (by_letter)
        buf_printf(out, "-%c%s[", option->letter, has_value ? "+" : "");
    else
        buf_printf(out, "--%s%s[", option->name, has_value ? "=" : "");
    add_text(out, option->help);
    buf_add_char(out, ']');
    if (has_value) {
        buf_add_char(out, ':');
        add_text(out, option->value ? option->value : option->name);
        buf_add_char(out, ':');
        add_action(out, option);
    }
    buf_add_char(out, '"');
}

static void add_command(struct buf *out, const struct command *command)
{
    buf_printf(out, "    %s)\n", command->name);
    if (command->wraps_command)
        buf_add_text(out, "        local dashes=${words[(i)--]}\n"
                          "        if (( dashes < CURRENT )); then\n"
                          "            shift $dashes words\n"
                          "            (( CURRENT -= dashes ))\n"
                          "            _normal\n"
                          "            return\n"
                          "        fi\n");
    buf_add_text(out, "        _arguments \"--help[list the options]\"");
    for (const struct option_group *group = command->groups; group->options; group++) {
        for (const struct option *option = group->options; option->name; option++) {
            add_option(out, option, false);
            if (option->letter)
                add_option(out, option, true);
        }
    }
    if (command->max_operands > 0) {
        buf_add_text(out, " \\\n            \"*:");
        add_text(out, command->operands);
        buf_printf(out, ":%s\"", path_action(offer_for_operands(command)));
    }
    buf_add_text(out, "\n        ;;\n");
}

void zsh_completion_write(struct buf *out)
{
    buf_add_text(out, "#compdef heaplapse\n"
                      "# Completion for heaplapse, written from its option tables.\n"
                      "\n"
                      "# A prefix, such as tcp:, gets no space after it.\n"
                      "_heaplapse_words() {\n"
                      "    local status_of_whole\n"
                      "    compadd -- ${@:#*[:/]}\n"
                      "    status_of_whole=$?\n"
                      "    compadd -S '' -- ${(M)@:#*[:/]} || return $status_of_whole\n"
                      "}\n"
                      "\n"
                      "_heaplapse() {\n"
                      "    local -a subcommands=(\n"
                      "        \"help:List the options of a command\"\n");
    for (const struct command *const *command = commands; *command; command++) {
        buf_printf(out, "        \"%s:", (*command)->name);
        manual_add_escaped(out, (*command)->summary, "\"$`\\");
        buf_add_text(out, "\"\n");
    }
    buf_add_text(out, "    )\n"
                      "    if (( CURRENT == 2 )) && [[ $PREFIX == -* ]]; then\n"
                      "        compadd -- --help --version\n"
                      "        return\n"
                      "    elif (( CURRENT == 2 )) || [[ $words[2] == help ]]; then\n"
                      "        _describe command subcommands\n"
                      "        return\n"
                      "    fi\n"
                      "\n"
                      "    shift words\n"
                      "    (( CURRENT-- ))\n"
                      "    case $words[1] in\n");
    for (const struct command *const *command = commands; *command; command++)
        add_command(out, *command);
    buf_add_text(out, "    esac\n}\n\n_heaplapse \"$@\"\n");
}
