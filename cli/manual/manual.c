#include "cli/manual/manual.h"

enum offer offer_for_value(const struct option *option)
{
    if (option->choices || option->suggestions)
        return OFFER_WORDS;
    if (option->value && strcmp(option->value, "FILE") == 0)
        return OFFER_FILES;
    return option->value && strcmp(option->value, "DIR") == 0 ? OFFER_FOLDERS : OFFER_NOTHING;
}

enum offer offer_for_operands(const struct command *command)
{
    if (strstr(command->operands, "INPUT") || strstr(command->operands, "TRACE"))
        return OFFER_FILES;
    return strstr(command->operands, "DIR") ? OFFER_FOLDERS : OFFER_NOTHING;
}

void offer_add_words(struct buf *out, const struct option *option)
{
    if (option->choices)
        option_add_choices(out, option, " ");
    else
        buf_add_text(out, option->suggestions);
}

void manual_add_escaped(struct buf *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            buf_add_char(out, '\\');
        buf_add_char(out, *text);
    }
}
