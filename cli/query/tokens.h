/* SQL text as tokens: just enough to find statements, names and brackets. Each function takes from
 * `*rest`, which ends with a NUL. */
#pragma once

#include "base/buf.h"

enum token_kind {
    TOKEN_END,
    TOKEN_WORD,     /* a keyword, a name or a number */
    TOKEN_VARIABLE, /* $name */
    TOKEN_QUOTED,   /* a text or a name, with its quotes */
    TOKEN_SIGN,     /* any other single character */
};

struct token {
    enum token_kind kind;
    const char *start;
    int size;
};

/* Moves past white space and comments. */
const char *token_skip_space(const char *text);

/* Turns the no-break spaces of SQL that was copied from a web page into plain ones, except between
 * quotes. SQLite would take them for letters. */
void token_mend_spaces(char *text);

struct token token_next(const char **rest);
/* Takes the next token if it is this word, in either case, or this sign. */
bool token_take(const char **rest, const char *text);
/* Takes all these words, which have spaces between them, or else none. */
bool token_take_all(const char **rest, const char *words);
/* Takes all before the first of the signs in `stops` that is outside brackets, or before a
 * semicolon or the end. The result starts and ends with a token. */
struct bytes token_take_until(const char **rest, const char *stops);

/* Takes a statement and its semicolon, and sets `statement` to the former. False at the end. */
bool token_take_statement(const char **rest, struct buf *statement);

static inline struct token token_peek(const char *text)
{
    return token_next(&text);
}

static inline struct bytes token_bytes(struct token token)
{
    return bytes_of(token.start, (size_t)token.size);
}

/* In either case. */
bool token_is(struct token token, const char *text);
/* Appends the name that a token stands for, without its quotes. */
void token_add_name(struct buf *out, struct token token);
