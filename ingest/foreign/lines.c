#include "ingest/foreign/lines.h"

#include "base/text.h"
#include "base/units.h"

#include <ctype.h>

enum { CHUNK_SIZE = 256 * 1024 };

static bool needs_converting(struct bytes head)
{
    bool is_wide = bytes_start_with(head, "\xff\xfe") || bytes_start_with(head, "\xfe\xff") ||
                   (head.size > 1 && (!head.data[0] || !head.data[1]));
    return is_wide ||
           (head.size && !memchr(head.data, '\n', head.size) && memchr(head.data, '\r', head.size));
}

struct lines lines_open(struct profile *profile)
{
    struct lines lines = {.profile = profile};
    source_fill(profile->source, CHUNK_SIZE, profile->err);
    struct bytes head = source_bytes(profile->source);
    if (needs_converting(head)) {
        lines.is_converted = true;
        text_normalize(&lines.converted, profile_load(profile));
        buf_check(&lines.converted, profile->err);
        lines.rest = buf_bytes(&lines.converted);
    } else if (bytes_start_with(head, "\xef\xbb\xbf")) {
        source_skip(profile->source, 3);
    }
    return lines;
}

void lines_close(struct lines *lines)
{
    buf_destroy(&lines->converted);
}

static bool take_line(struct lines *lines, struct bytes *line)
{
    if (lines->is_converted) {
        bool has_more = lines->rest.size > 0;
        *line = bytes_cut(&lines->rest, '\n');
        return has_more;
    }
    struct source *source = lines->profile->source;
    for (;;) {
        struct bytes ahead = source_bytes(source), rest = ahead;
        *line = bytes_cut(&rest, '\n');
        if (line->size > MAX_LINE_SIZE) {
            profile_refuse(lines->profile, "line %ld is longer than %s", lines->number + 1,
                           size_label((int64_t)MAX_LINE_SIZE).text);
        } else if (line->size < ahead.size || source->ended) {
            source_skip(source, ahead.size - rest.size);
            return ahead.size > 0;
        }
        if (error_is_set(lines->profile->err) ||
            !source_fill(source, 2 * ahead.size + CHUNK_SIZE, lines->profile->err))
            return false;
    }
}

static struct bytes trim_end(struct bytes line)
{
    while (line.size && isspace(line.data[line.size - 1]))
        line.size--;
    return line;
}

bool lines_next(struct lines *lines, struct bytes *line)
{
    while (!error_is_set(lines->profile->err) && take_line(lines, line)) {
        lines->number++;
        *line = trim_end(*line);
        if (!line_is_filler(*line))
            return true;
    }
    return false;
}

void lines_refuse(const struct lines *lines, struct bytes line, const char *expected)
{
    enum { QUOTED = 60 };
    profile_refuse(lines->profile, "line %ld is not %s: '%.*s%s'", lines->number, expected,
                   (int)MIN_OF(line.size, (size_t)QUOTED), (const char *)line.data,
                   line.size > QUOTED ? "..." : "");
}

/* A stack whose first frame is a private JavaScript method, "#run;work 3", is no comment. */
bool line_is_filler(struct bytes line)
{
    line = trim_end(line);
    if (!line.size || line.data[0] != '#')
        return !line.size;
    return line.size < 2 || !isalpha(line.data[1]) || !isdigit(line.data[line.size - 1]) ||
           !memchr(line.data, ';', line.size);
}

struct bytes line_take_word(struct bytes *rest)
{
    size_t start = 0;
    while (start < rest->size && isblank(rest->data[start]))
        start++;
    size_t end = start;
    while (end < rest->size && !isblank(rest->data[end]))
        end++;
    struct bytes word = bytes_after(bytes_of(rest->data, end), start);
    *rest = bytes_after(*rest, end);
    return word;
}

struct bytes line_take_last(struct bytes *rest, char separator)
{
    size_t start = rest->size;
    while (start > 0 && rest->data[start - 1] != (uint8_t)separator)
        start--;
    struct bytes last = bytes_after(*rest, start);
    rest->size = start ? start - 1 : 0;
    return last;
}

bool word_to_number(struct bytes word, int64_t scale, int64_t *value)
{
    struct bytes fraction = word, whole = bytes_cut(&fraction, '.');
    *value = 0;
    for (size_t i = 0; i < whole.size; i++) {
        if (!isdigit(whole.data[i]) || *value > (INT64_MAX / scale - 10) / 10)
            return false;
        *value = *value * 10 + (whole.data[i] - '0');
    }
    *value *= scale;
    for (size_t i = 0; i < fraction.size; i++, scale /= 10) {
        if (!isdigit(fraction.data[i]))
            return false;
        *value += scale == 1 ? fraction.data[i] >= '5' : scale / 10 * (fraction.data[i] - '0');
    }
    return whole.size > 0;
}
