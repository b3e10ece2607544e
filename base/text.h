/* Text from users and devices, made safe for where it is going. Input may be any bytes. */
#pragma once

#include "base/buf.h"

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* A `*` in the pattern stands for any run of characters, and all else for itself. Patterns over 2
 * KiB may match nothing. */
bool text_matches_glob(const char *text, const char *pattern);
bool text_contains(struct bytes text, const char *part);
/* Drops all up to the end of the first `part`. If there is none, `rest` stays. */
bool text_skip_past(struct bytes *rest, const char *part);
/* What follows the last slash. */
const char *text_base_name(const char *path);
/* How many single-character edits turn one into the other. Looks at the first 255 bytes. */
size_t text_distance(const char *a, const char *b);
/* Without white space at either end. */
struct bytes text_trim(struct bytes text);

/* Takes one character off `rest`, which must not be empty. A byte that starts no valid sequence
 * comes back as U+FFFD. */
uint32_t utf8_next(struct bytes *rest);
void utf8_add(struct buf *out, uint32_t character);
/* The columns that the text takes on a terminal. */
size_t text_width(struct bytes text);

/* Whether it starts with the BOM of UTF-16. */
bool text_is_utf16(struct bytes text);
/* Appends a file's text as UTF-8, with LF for CRLF and CR. A BOM names the encoding, and text
 * without one is copied as UTF-8. If it is no such text, what could be read is still appended. */
bool text_decode(struct buf *out, struct bytes text, struct error *err);

/* Each of these appends valid UTF-8. */
void text_add_valid(struct buf *out, struct bytes text);
/* On one line, with control characters spelt out as \n or \x1b. */
void text_add_printable(struct buf *out, struct bytes text);
/* For XML and HTML, between tags or in a quoted attribute. */
void text_add_markup(struct buf *out, struct bytes text);

/* Appends one word of a POSIX shell command, quoted if it needs to be. */
void text_add_shell_word(struct buf *out, const char *word);
