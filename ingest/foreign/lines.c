#include "ingest/foreign/lines.h"

#include <ctype.h>

struct lines lines_open(struct profile *profile)
{
    return (struct lines){profile, {profile->source}};
}

void lines_close(struct lines *lines)
{
    line_reader_destroy(&lines->reader);
}

static struct bytes trim_end(struct bytes line)
{
    while (line.size && isspace(line.data[line.size - 1]))
        line.size--;
    return line;
}

bool lines_next(struct lines *lines, struct bytes *line)
{
    struct error *err = lines->profile->err;
    while (!error_is_set(err) && line_reader_next(&lines->reader, line, err)) {
        *line = trim_end(*line);
        if (!line_is_filler(*line))
            return true;
    }
    return false;
}

void lines_refuse(const struct lines *lines, struct bytes line, const char *expected)
{
    enum { QUOTED = 60 };
    profile_refuse(lines->profile, "line %ld is not %s: '%.*s%s'", lines->reader.number, expected,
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
