/* The script needs neither the bash-completion package nor a bash newer than 3.2, which macOS has.
 */
#include "cli/manual/manual.h"

static const char engine[] =
    "# Completion for heaplapse, written from its option tables.\n"
    "\n"
    "# Offers the words of $1 that start with $cur. A prefix, such as tcp:, gets no space.\n"
    "_heaplapse_words() {\n"
    "    COMPREPLY=($(compgen -W \"$1\" -- \"$cur\"))\n"
    "    [[ ${COMPREPLY[*]} != *[:/] || ${#COMPREPLY[@]} -ne 1 ]] || compopt -o nospace "
    "2>/dev/null\n"
    "}\n"
    "\n"
    "# Offers files (-f), folders (-d) or programs (-c).\n"
    "_heaplapse_paths() {\n"
    "    local path\n"
    "    compopt -o filenames 2>/dev/null\n"
    "    while IFS= read -r path; do COMPREPLY+=(\"$path\"); done < <(compgen \"$1\" -- \"$cur\")\n"
    "}\n"
    "\n"
    "_heaplapse() {\n"
    "    local cur=${COMP_WORDS[COMP_CWORD]} prev=${COMP_WORDS[COMP_CWORD-1]} options operands i\n"
    "    COMPREPLY=()\n"
    "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
    "        [[ ${COMP_WORDS[i]} == -- ]] || continue\n"
    "        if [[ $prev == -- ]]; then _heaplapse_paths -c; else _heaplapse_paths -f; fi\n"
    "        return\n"
    "    done\n"
    "    # Bash cuts --name=VALUE into three words.\n"
    "    if [[ $cur == = ]]; then\n"
    "        cur=\n"
    "    elif [[ $prev == = ]]; then\n"
    "        prev=${COMP_WORDS[COMP_CWORD-2]}\n"
    "    fi\n"
    "\n";

static const char ending[] = "    esac\n"
                             "    if [[ $cur == -* ]]; then\n"
                             "        _heaplapse_words \"$options\"\n"
                             "    elif [[ $operands ]]; then\n"
                             "        _heaplapse_paths \"$operands\"\n"
                             "    fi\n"
                             "}\n"
                             "\n"
                             "complete -F _heaplapse heaplapse\n";

static const char *path_kind(enum offer offer)
{
    return offer == OFFER_FILES ? "-f" : offer == OFFER_FOLDERS ? "-d" : "";
}

static void add_value(struct buf *out, const struct option *option)
{
    buf_printf(out, "        --%s", option->name);
    if (option->letter)
        buf_printf(out, " | -%c", option->letter);
    buf_add_text(out, ") ");
    enum offer offer = offer_for_value(option);
    if (offer == OFFER_WORDS) {
        buf_add_text(out, "_heaplapse_words '");
        offer_add_words(out, option);
        buf_add_text(out, "'; ");
    } else if (offer != OFFER_NOTHING) {
        buf_printf(out, "_heaplapse_paths %s; ", path_kind(offer));
    }
    buf_add_text(out, "return ;;\n");
}

static void add_command(struct buf *out, const struct command *command)
{
    buf_printf(out, "    %s)\n        case $prev in\n", command->name);
    for (const struct option_group *group = command->groups; group->options; group++)
        for (const struct option *option = group->options; option->name; option++)
            if (option->type != OPTION_FLAG)
                add_value(out, option);
    buf_add_text(out, "        esac\n        options='--help");
    for (const struct option_group *group = command->groups; group->options; group++)
        for (const struct option *option = group->options; option->name; option++)
            buf_printf(out, " --%s", option->name);
    buf_printf(out, "'\n        operands=%s\n        ;;\n", path_kind(offer_for_operands(command)));
}

void bash_completion_write(struct buf *out)
{
    buf_add_text(out, engine);
    buf_add_text(out, "    if [[ $COMP_CWORD -eq 1 || $prev == help && $COMP_CWORD -eq 2 ]]; then\n"
                      "        options='help");
    for (const struct command *const *command = commands; *command; command++)
        buf_printf(out, " %s", (*command)->name);
    buf_add_text(out, "'\n"
                      "        [[ $cur != -* ]] || options='--help --version'\n"
                      "        _heaplapse_words \"$options\"\n"
                      "        return\n"
                      "    fi\n"
                      "\n"
                      "    case ${COMP_WORDS[1]} in\n");
    for (const struct command *const *command = commands; *command; command++)
        add_command(out, *command);
    buf_add_text(out, ending);
}
