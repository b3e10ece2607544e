#include "cli/query/tokens.h"

#include "base/sql.h"
#include "base/text.h"

#include <ctype.h>

const char *token_skip_space(const char *text)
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

static bool is_letter(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

/* A doubled quote stands for itself. */
static const char *end_of_quoted(const char *text)
{
    int quote = *text == '[' ? ']' : *text;
    do {
        const char *closing = strchr(text + 1, quote);
        text = closing ? closing + 1 : text + strlen(text);
    } while (*text == quote && quote != ']');
    return text;
}

void token_mend_spaces(char *text)
{
    while (*(text += token_skip_space(text) - text)) {
        char *closing = strchr("'\"`", *text) ? strchr(text + 1, *text) : NULL;
        if (text_starts_with(text, "\xc2\xa0"))
            text[0] = text[1] = ' ';
        text = (closing ? closing : text) + 1;
    }
}

struct token token_next(const char **rest)
{
    const char *start = token_skip_space(*rest), *end = start;
    enum token_kind kind = TOKEN_END;
    if (is_letter(*start)) {
        kind = *start == '$' ? TOKEN_VARIABLE : TOKEN_WORD;
        while (is_letter(*end))
            end++;
    } else if (*start) {
        kind = strchr("'\"`[", *start) ? TOKEN_QUOTED : TOKEN_SIGN;
        end = kind == TOKEN_QUOTED ? end_of_quoted(start) : start + 1;
    }
    *rest = end;
    return (struct token){kind, start, (int)(end - start)};
}

bool token_is(struct token token, const char *text)
{
    return sqlite3_strnicmp(token.start, text, token.size) == 0 && text[token.size] == '\0';
}

bool token_take(const char **rest, const char *text)
{
    const char *after = *rest;
    if (!token_is(token_next(&after), text))
        return false;
    *rest = after;
    return true;
}

bool token_take_all(const char **rest, const char *words)
{
    const char *after = *rest;
    for (struct token word; (word = token_next(&words)).kind != TOKEN_END;) {
        struct token token = token_next(&after);
        if (token.size != word.size || sqlite3_strnicmp(token.start, word.start, word.size) != 0)
            return false;
    }
    *rest = after;
    return true;
}

struct bytes token_take_until(const char **rest, const char *stops)
{
    const char *start = *rest = token_skip_space(*rest), *after = start;
    for (int depth = 0;; *rest = after) {
        struct token token = token_next(&after);
        char first = *token.start;
        if (token.kind == TOKEN_END || first == ';' || (depth <= 0 && strchr(stops, first)))
            return bytes_of(start, (size_t)(*rest - start));
        depth += (first == '(') - (first == ')');
    }
}

/* Only a trigger has semicolons within it, and it ends with "; END". */
bool token_take_statement(const char **rest, struct buf *statement)
{
    const char *start = *rest = token_skip_space(*rest);
    bool is_trigger = token_take_all(rest, "create temp trigger") ||
                      token_take_all(rest, "create temporary trigger");
    *rest = start;
    token_take_until(rest, "");
    while (is_trigger && token_take(rest, ";")) {
        is_trigger = !token_is(token_peek(*rest), "end");
        token_take_until(rest, "");
    }
    statement->size = 0;
    buf_add(statement, start, (size_t)(*rest - start));
    token_take(rest, ";");
    return *start;
}

void token_add_name(struct buf *out, struct token token)
{
    bool is_quoted = token.kind == TOKEN_QUOTED;
    for (int i = is_quoted; i < token.size - is_quoted; i++) {
        buf_add_char(out, token.start[i]);
        i += is_quoted && token.start[i] == *token.start && *token.start != '[';
    }
}
