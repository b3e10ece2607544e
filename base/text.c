#define _GNU_SOURCE /* NOLINT: for memmem() */
#include "base/text.h"

#include "base/mem.h"

#include <ctype.h>
#include <fnmatch.h>
#include <iconv.h>
#include <utf8proc.h>

enum { REPLACEMENT = 0xfffd };

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t size = strlen(text), suffix_size = strlen(suffix);
    return size >= suffix_size && strcmp(text + size - suffix_size, suffix) == 0;
}

bool text_matches_glob(const char *text, const char *pattern)
{
    if (!strchr(pattern, '*'))
        return strcmp(text, pattern) == 0;
    char escaped[4096], *end = escaped;
    for (; *pattern && end < escaped + sizeof escaped - 2; *end++ = *pattern++)
        if (*pattern == '?' || *pattern == '[' || *pattern == '\\')
            *end++ = '\\';
    *end = '\0';
    return !*pattern && fnmatch(escaped, text, 0) == 0;
}

bool text_skip_past(struct bytes *rest, const char *part)
{
    size_t size = strlen(part);
    const uint8_t *found = rest->size ? memmem(rest->data, rest->size, part, size) : NULL;
    if (found)
        *rest = bytes_after(*rest, (size_t)(found - rest->data) + size);
    return found;
}

bool text_contains(struct bytes text, const char *part)
{
    return text_skip_past(&text, part);
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

size_t text_distance(const char *a, const char *b)
{
    size_t row[256];
    size_t a_size = strnlen(a, COUNT_OF(row) - 1), b_size = strnlen(b, COUNT_OF(row) - 1);
    for (size_t j = 0; j <= b_size; j++)
        row[j] = j;
    for (size_t i = 0; i < a_size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_size; j++) {
            size_t replace = diagonal + (a[i] != b[j]);
            size_t add_or_drop = MIN_OF(row[j], row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = MIN_OF(replace, add_or_drop);
        }
    }
    return row[b_size];
}

struct bytes text_trim(struct bytes text)
{
    while (text.size && isspace(text.data[0]))
        text = bytes_after(text, 1);
    while (text.size && isspace(text.data[text.size - 1]))
        text.size--;
    return text;
}

uint32_t utf8_next(struct bytes *rest)
{
    int32_t character;
    ssize_t size = utf8proc_iterate(rest->data, (ssize_t)rest->size, &character);
    *rest = bytes_after(*rest, size > 0 ? (size_t)size : 1);
    return size > 0 ? (uint32_t)character : REPLACEMENT;
}

void utf8_add(struct buf *out, uint32_t character)
{
    uint8_t encoded[4];
    buf_add(out, encoded, (size_t)utf8proc_encode_char((int32_t)character, encoded));
}

size_t text_width(struct bytes text)
{
    size_t width = 0;
    while (text.size)
        width += (size_t)utf8proc_charwidth((int32_t)utf8_next(&text));
    return width;
}

/* Copies the leading printable ASCII that is not in `special`, which is most of any name, and
 * takes the character after it. False at the end of the text. */
static bool next_unusual(struct buf *out, struct bytes *rest, const char *special, uint32_t *c)
{
    size_t plain = 0;
    while (plain < rest->size && rest->data[plain] >= ' ' && rest->data[plain] < 0x7f &&
           !(*special && strchr(special, rest->data[plain])))
        plain++;
    buf_add(out, rest->data, plain);
    *rest = bytes_after(*rest, plain);
    if (!rest->size)
        return false;
    *c = utf8_next(rest);
    return true;
}

void text_add_valid(struct buf *out, struct bytes text)
{
    for (uint32_t c; next_unusual(out, &text, "", &c);)
        utf8_add(out, c);
}

void text_add_printable(struct buf *out, struct bytes text)
{
    for (uint32_t c; next_unusual(out, &text, "", &c);) {
        bool reorders = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
        if (c == '\n' || c == '\t')
            buf_add_text(out, c == '\n' ? "\\n" : "\\t");
        else if (c < 0xa0 || reorders)
            buf_printf(out, reorders ? "\\u%04x" : "\\x%02x", (unsigned)c);
        else
            utf8_add(out, c);
    }
}

void text_add_markup(struct buf *out, struct bytes text)
{
    for (uint32_t c; next_unusual(out, &text, "<>&\"'", &c);) {
        bool allowed = (c >= ' ' || c == '\n' || c == '\t') && c != 0xfffe && c != 0xffff;
        if (!allowed)
            utf8_add(out, REPLACEMENT);
        else if (c == '<' || c == '>')
            buf_add_text(out, c == '<' ? "&lt;" : "&gt;");
        else if (c == '&' || c == '"')
            buf_add_text(out, c == '&' ? "&amp;" : "&quot;");
        else if (c == '\'')
            buf_add_text(out, "&#39;");
        else
            utf8_add(out, c);
    }
}

void text_add_shell_word(struct buf *out, const char *word)
{
    size_t plain = 0;
    while (word[plain] && (isalnum((unsigned char)word[plain]) || strchr("_-+.,/:@%", word[plain])))
        plain++;
    if (plain && !word[plain]) {
        buf_add_text(out, word);
        return;
    }
    buf_add_char(out, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            buf_add_text(out, "'\\''");
        else
            buf_add_char(out, *word);
    }
    buf_add_char(out, '\'');
}

bool text_is_utf16(struct bytes text)
{
    return bytes_start_with(text, "\xff\xfe") || bytes_start_with(text, "\xfe\xff");
}

/* iconv takes the byte order from the BOM, and drops it. False if it stopped before the end. */
static bool add_utf16(struct buf *out, struct bytes text)
{
    size_t room = text.size / 2 * 3;
    char *from = (char *)text.data, *to = buf_reserve(out, room);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1) /* NOLINT(performance-no-int-to-ptr) */
        return false;
    if (to) {
        iconv(converter, &from, &text.size, &to, &room);
        out->size = (size_t)(to - out->data);
    }
    iconv_close(converter);
    return text.size == 0;
}

bool text_decode(struct buf *out, struct bytes text, struct error *err)
{
    struct buf converted = {0};
    bool is_utf16 = text_is_utf16(text), is_valid = !is_utf16 || add_utf16(&converted, text);
    struct bytes rest = is_utf16
                            ? buf_bytes(&converted)
                            : bytes_after(text, bytes_start_with(text, "\xef\xbb\xbf") ? 3 : 0);
    bool has_nul = rest.size && memchr(rest.data, '\0', rest.size);
    while (rest.size) {
        size_t size = rest.size;
        struct bytes run = bytes_cut(&rest, '\r');
        buf_add_bytes(out, run);
        if (run.size < size && !bytes_start_with(rest, "\n"))
            buf_add_char(out, '\n');
    }
    out->failed |= converted.failed;
    buf_destroy(&converted);
    if (!buf_check(out, err) || (is_valid && !has_nul))
        return !out->failed;
    error_set(err, ERROR_INPUT,
              has_nul ? "it has NUL bytes, as UTF-16 without a BOM does"
                      : "its UTF-16 is damaged or cut off");
    return error_advise(err, "Save it as UTF-8, or as UTF-16 with a BOM.");
}
