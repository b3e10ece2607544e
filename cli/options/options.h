/* Options described in tables. Parsing, help, the man page and completions all read them.
 *
 * A table fills a struct that starts zeroed, so zero always means "the default". */
#pragma once

#include "base/buf.h"
#include "base/intern.h"
#include "base/units.h"
#include "cli/files/named_files.h"

enum option_type {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* const char *; the last one given wins */
    OPTION_LIST,     /* text_vec; repeatable */
    OPTION_CHOICE,   /* an enum: the position in `choices` */
    OPTION_NUMBER,   /* struct amount, not negative */
    OPTION_SIZE,     /* struct amount, in bytes */
    OPTION_DURATION, /* struct amount, in nanoseconds */
};

struct option {
    const char *name; /* without its dashes; NULL ends a table */
    enum option_type type;
    size_t offset; /* of the field that it fills */
    const char
        *value;       /* the value's name in help: "FILE", "DIR", "SIZE"; NULL for flags, choices */
    const char *help; /* a phrase with no full stop; defaults in parentheses */
    char letter;
    const char *const *choices; /* ends with NULL; an empty one cannot be typed */
    const char *suggestions;    /* for a shell to complete a free value with: "first last" */
    bool writes;                /* its FILE is replaced, or written to unread */
};

/* The start of a table's row:
 *     {OPTION("output", TEXT, struct my_settings, output), "FILE", "where to write", .letter = 'o'}
 */
#define OPTION(name_, type_, owner, field)                                                         \
    .name = (name_), .type = OPTION_##type_, .offset = offsetof(owner, field)

/* A table, and where its struct lies inside a command's settings. */
struct option_group {
    const char *title;
    const struct option *options; /* NULL ends a list of groups */
    size_t offset;
};

/* What is left after the options. It also owns the texts that the settings point at. */
struct arguments {
    text_vec operands;
    text_vec after_dashes; /* what follows "--", followed by NULL */
    named_file_vec files;  /* each @FILE; main() adds the rest */
    bool help;
    struct intern texts;
};

/* Takes `--name VALUE`, `--name=VALUE`, `-x VALUE` and `@FILE`, in any order among the operands.
 * FILE holds more arguments, one a line; blank lines and lines that start with '#' are skipped.
 * It reads on after an error, so that the settings still tell which outputs were asked for. */
bool options_parse(const struct option_group *groups, const char *const *words, size_t count,
                   void *settings, struct arguments *arguments, struct error *err);
/* The same for the content of such a FILE, from someone who may not name another. */
bool options_parse_text(const struct option_group *groups, struct bytes text, void *settings,
                        struct arguments *arguments, struct error *err);
/* Frees what parsing made, also after a failure. */
void options_release(const struct option_group *groups, void *settings,
                     struct arguments *arguments);

/* Whether its field in `settings`, the struct that its table fills, differs from the default. */
bool option_is_given(const struct option *option, const void *settings);
/* Appends the choices, as "svg|folded" if `between` is "|". */
void option_add_choices(struct buf *out, const struct option *option, const char *between);
