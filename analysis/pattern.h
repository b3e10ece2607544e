/* A pattern that users type to pick frames. It matches a text that contains it as typed, or that it
 * matches as a regular expression. That is POSIX's extended kind, on UTF-8, with \d, \s, \w, \b,
 * their capitals, `(?:` and lazy repeats. Whatever else C libraries and browsers disagree on is no
 * regular expression. report/web/model/pattern.js is the same for the viewer, and
 * tests/data/rule-cases.json tests both. */
#pragma once

#include "analysis/frame.h"

#include <locale.h>
#include <regex.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

struct pattern {
    const char *text;
    bool is_regex; /* "byte[]" is not one, and matches only as typed */
    regex_t regex;
    locale_t locale; /* so that `.` is a character, and not a byte */
};

/* Borrows the text. */
void pattern_init(struct pattern *pattern, const char *text);
void pattern_destroy(struct pattern *pattern);
/* Whether it has no special character, so that it can only match as typed. */
bool pattern_is_plain(const char *text);
bool pattern_matches_text(const struct pattern *pattern, const char *text);
/* As typed only if it is no regular expression: "a|b" then matches "a", and "^a" no "b^a". */
bool pattern_matches_as_regex(const struct pattern *pattern, const char *text);
/* By its full name, short name or library. */
bool pattern_matches(const struct pattern *pattern, const struct frame *frame);
