#include "base/text.h"

#include "base/mem.h"

#include <ctype.h>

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
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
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
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    uint32_t lead = rest->data[0];
    *rest = bytes_after(*rest, 1);
    if (lead < 0x80)
        return lead;

    size_t more = (size_t)(lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
    if (more == 0 || lead >= 0xf8 || more > rest->size)
        return REPLACEMENT;
    uint32_t c = lead & (0x3fU >> more);
    for (size_t i = 0; i < more; i++) {
        if ((rest->data[i] & 0xc0) != 0x80)
            return REPLACEMENT;
        c = c << 6 | (rest->data[i] & 0x3fU);
    }
    if (c < smallest[more] || c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff))
        return REPLACEMENT;
    *rest = bytes_after(*rest, more);
    return c;
}

void utf8_add(struct buf *out, uint32_t character)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    size_t more = (size_t)(character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    uint8_t encoded[4];
    for (size_t i = more; i > 0; i--, character >>= 6)
        encoded[i] = 0x80 | (character & 0x3f);
    encoded[0] = (uint8_t)(leads[more] | character);
    buf_add(out, encoded, more + 1);
}

/* wcwidth() would tie the result to the locale, so the common ranges are listed here. */
static size_t character_width(uint32_t c)
{
    if ((c >= 0x300 && c <= 0x36f) || (c >= 0x200b && c <= 0x200f) || (c >= 0xfe00 && c <= 0xfe0f))
        return 0;
    bool wide = (c >= 0x1100 && c <= 0x115f) || (c >= 0x2e80 && c <= 0xa4cf) ||
                (c >= 0xac00 && c <= 0xd7a3) || (c >= 0xf900 && c <= 0xfaff) ||
                (c >= 0xff00 && c <= 0xff60) || (c >= 0x1f300 && c <= 0x1faff) ||
                (c >= 0x20000 && c <= 0x3fffd);
    return wide ? 2 : 1;
}

size_t text_width(struct bytes text)
{
    size_t width = 0;
    while (text.size)
        width += character_width(utf8_next(&text));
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

static void add_utf16(struct buf *out, struct bytes text, bool big_endian)
{
    uint32_t high = 0;
    for (size_t i = 0; i + 1 < text.size; i += 2) {
        uint32_t unit = (uint32_t)text.data[i + !big_endian] << 8 | text.data[i + big_endian];
        bool is_high = (unit & 0xfc00) == 0xd800, is_low = (unit & 0xfc00) == 0xdc00;
        if (high && is_low)
            utf8_add(out, 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff)));
        else if (high || is_low)
            utf8_add(out, 0xfffd);
        if (!is_high && !is_low)
            utf8_add(out, unit);
        high = is_high ? unit : 0;
    }
}

static void add_with_line_feeds(struct buf *out, struct bytes text)
{
    if (bytes_start_with(text, "\xef\xbb\xbf"))
        text = bytes_after(text, 3);
    while (text.size) {
        size_t size = text.size;
        struct bytes run = bytes_cut(&text, '\r');
        buf_add_bytes(out, run);
        if (run.size < size && !bytes_start_with(text, "\n"))
            buf_add_char(out, '\n');
    }
}

void text_normalize(struct buf *out, struct bytes text)
{
    /* With no BOM, UTF-16 shows by the NUL beside a first character that is ASCII. */
    bool big = bytes_start_with(text, "\xfe\xff") || (text.size > 1 && !text.data[0]);
    bool little = bytes_start_with(text, "\xff\xfe") || (text.size > 1 && !text.data[1]);
    if (big == little) {
        add_with_line_feeds(out, text);
        return;
    }
    struct buf utf8 = {0};
    add_utf16(&utf8, text, big);
    add_with_line_feeds(out, buf_bytes(&utf8));
    out->failed |= utf8.failed;
    buf_destroy(&utf8);
}
