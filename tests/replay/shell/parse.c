#include "shell/parse.h"

#include "base/text.h"
#include "phone/storage.h"

#include <fnmatch.h>

#define BLANKS " \t"
#define OPERATORS ";&|>\n"
#define UNSUPPORTED "$`()<"

static bool take(const char **script, const char *token)
{
    if (!text_starts_with(*script, token))
        return false;
    *script += strlen(token);
    return true;
}

static bool read_quoted(const char **script, char quote, struct buf *word)
{
    for (; **script != quote; ++*script) {
        if (!**script || (quote == '"' && strchr("$`", **script)))
            return false;
        if (quote == '"' && **script == '\\' && (*script)[1] && strchr("$`\"\\", (*script)[1]))
            ++*script;
        buf_add_char(word, **script);
    }
    ++*script;
    return true;
}

static bool read_word(const char **script, struct buf *word, bool *is_pattern)
{
    const char *start = *script += strspn(*script, BLANKS);
    word->size = 0;
    *is_pattern = false;
    while (**script && !strchr(BLANKS OPERATORS UNSUPPORTED, **script)) {
        char c = *(*script)++;
        if (c == '\'' || c == '"') {
            if (!read_quoted(script, c, word))
                return false;
            continue;
        }
        *is_pattern |= c == '*';
        if (c == '\\' && **script)
            c = *(*script)++;
        buf_add_char(word, c);
    }
    return *script != start;
}

static void add_word(struct simple_command *command, const char *word, bool is_pattern)
{
    size_t count = command->words.count;
    for (size_t i = 0; is_pattern && i < files.count; i++)
        if (fnmatch(word, files.at[i].name, FNM_PATHNAME) == 0)
            PUSH(&command->words, must_copy(bytes_of_text(files.at[i].name)));
    if (command->words.count == count)
        PUSH(&command->words, must_copy(bytes_of_text(word)));
}

static bool parse_part(struct simple_command *command, const char **script, struct buf *word)
{
    bool is_pattern;
    if (take(script, "2>&1"))
        return command->merges_errors = true;
    if (take(script, "2>/dev/null"))
        return command->drops_errors = true;
    bool redirects = take(script, ">");
    if (redirects)
        command->appends = take(script, ">");
    if (!read_word(script, word, &is_pattern))
        return false;
    if (redirects) {
        free(command->output);
        command->output = must_copy(buf_bytes(word));
    } else {
        add_word(command, buf_text(word), is_pattern);
    }
    return true;
}

static bool parse_end(struct simple_command *command, const char **script)
{
    *script += strspn(*script, BLANKS);
    command->next = take(script, "&&") ? JOINT_AND : take(script, "||") ? JOINT_OR : JOINT_ALWAYS;
    return command->next != JOINT_ALWAYS || !**script || take(script, ";") || take(script, "\n");
}

bool command_parse(struct simple_command *command, const char **script)
{
    struct buf word = {0};
    bool ok = true;
    while (ok && !parse_end(command, script))
        ok = parse_part(command, script, &word);
    buf_destroy(&word);
    return ok;
}

void command_destroy(struct simple_command *command)
{
    for (size_t i = 0; i < command->words.count; i++)
        free(command->words.at[i]);
    vec_free(&command->words);
    free(command->output);
    *command = (struct simple_command){0};
}
