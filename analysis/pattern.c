#include "analysis/pattern.h"

#include "base/text.h"

#include <ctype.h>
#include <stdio.h>

#ifndef REG_ENHANCED /* which macOS needs for \s, \w and \b */
#define REG_ENHANCED 0
#endif

static const char special[] = "^$.[]()|*+?{}\\";

bool pattern_is_plain(const char *text)
{
    return !strpbrk(text, special);
}

/* The length of the set that opens at `at`, or 0 if it is open or has "[." or "[=". */
static size_t set_length(const char *at)
{
    const char *end = at + 1 + (at[1] == '^');
    for (end += *end == ']'; *end != ']'; end++) {
        if (!*end || text_starts_with(end, "[.") || text_starts_with(end, "[="))
            return 0;
        if (text_starts_with(end, "[:") && !(end = strchr(end, ']')))
            return 0;
    }
    return (size_t)(end + 1 - at);
}

/* The length of the `*`, `+`, `?` or "{2,5}" at `at`, or 0. */
static size_t repeat_length(const char *at)
{
    if (*at == '{' && isdigit((unsigned char)at[1])) {
        size_t length = 1 + strspn(at + 1, "0123456789,");
        return at[length] == '}' ? length + 1 : 0;
    }
    return *at && strchr("*+?", *at);
}

/* Writes what regcomp() takes for the character after a backslash. */
static bool write_escape(FILE *out, char c)
{
    if (c == 'd' || c == 'D')
        fputs(c == 'd' ? "[0-9]" : "[^0-9]", out);
    else if (c && (strchr("sSwWbB", c) || strchr(special, c)))
        fprintf(out, "\\%c", c);
    else if (c && !isalnum((unsigned char)c))
        fputc(c, out);
    else
        return false;
    return true;
}

/* False if the text is no regular expression. Much is left to regcomp() to refuse. */
static bool write_posix(FILE *out, const char *at)
{
    long depth = 0;
    while (*at && depth >= 0) {
        size_t repeat = repeat_length(at), length = *at == '[' ? set_length(at) : MAX_OF(repeat, 1);
        if (*at == '\\') {
            if (!write_escape(out, at[1]))
                return false;
            at += 2;
            continue;
        }
        if (length == 0 || (*at == '{' && !repeat))
            return false;
        fwrite(at, 1, length, out);
        depth += (*at == '(') - (*at == ')');
        at += text_starts_with(at, "(?:") ? 3 : length;
        at += repeat && *at == '?'; /* a lazy repeat matches the same texts */
        if (repeat && repeat_length(at))
            return false;
    }
    return depth == 0;
}

void pattern_init(struct pattern *pattern, const char *text)
{
    *pattern = (struct pattern){text};
    char *posix = NULL;
    size_t size;
    /* Most patterns are plain words, for which a search is many times faster. */
    FILE *out = pattern_is_plain(text) ? NULL : open_memstream(&posix, &size);
    bool is_valid = out && write_posix(out, text);
    if (out && fclose(out) == 0 && is_valid) {
        pattern->locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
        locale_t usual = uselocale(pattern->locale);
        pattern->is_regex =
            regcomp(&pattern->regex, posix, REG_EXTENDED | REG_ENHANCED | REG_NOSUB) == 0;
        uselocale(usual);
    }
    free(posix);
}

void pattern_destroy(struct pattern *pattern)
{
    if (pattern->is_regex)
        regfree(&pattern->regex);
    if (pattern->locale)
        freelocale(pattern->locale);
    *pattern = (struct pattern){0};
}

bool pattern_matches_as_regex(const struct pattern *pattern, const char *text)
{
    if (!pattern->is_regex)
        return strstr(text, pattern->text);
    locale_t usual = uselocale(pattern->locale);
    bool matches = regexec(&pattern->regex, text, 0, NULL, 0) == 0;
    uselocale(usual);
    return matches;
}

bool pattern_matches_text(const struct pattern *pattern, const char *text)
{
    return strstr(text, pattern->text) ||
           (pattern->is_regex && *text && pattern_matches_as_regex(pattern, text));
}

bool pattern_matches(const struct pattern *pattern, const struct frame *frame)
{
    return pattern_matches_text(pattern, frame->short_name) ||
           (frame->name != frame->short_name && pattern_matches_text(pattern, frame->name)) ||
           pattern_matches_text(pattern, frame->library);
}
