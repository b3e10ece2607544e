#include "ingest/names/proguard.h"

#include "base/text.h"

static bool take_char(struct bytes *rest, char c)
{
    bool is_there = rest->size && rest->data[0] == (uint8_t)c;
    *rest = bytes_after(*rest, is_there);
    return is_there;
}

static bool take_number(struct bytes *rest, uint32_t *number)
{
    size_t size = 0;
    for (*number = 0; size < rest->size && rest->data[size] >= '0' && rest->data[size] <= '9';
         size++)
        *number = *number * 10 + (uint32_t)(rest->data[size] - '0');
    *rest = bytes_after(*rest, size);
    return size > 0;
}

/* "FIRST" or "FIRST:LAST". */
static void take_range(struct bytes *rest, struct proguard_range *range)
{
    range->given = take_number(rest, &range->first);
    if (!range->given || !take_char(rest, ':') || !take_number(rest, &range->last))
        range->last = range->first;
}

static bool split_at_arrow(struct bytes text, struct bytes *left, struct bytes *right)
{
    for (size_t end = text.size; end >= 2; end--) {
        if (text.data[end - 2] == '-' && text.data[end - 1] == '>') {
            *left = text_trim(bytes_of(text.data, end - 2));
            *right = text_trim(bytes_after(text, end));
            return left->size && right->size;
        }
    }
    return false;
}

static bool parse_member(struct bytes rest, struct proguard_line *line)
{
    take_range(&rest, &line->short_lines);
    if (line->short_lines.given)
        take_char(&rest, ':');
    line->type = bytes_cut(&rest, ' ');
    size_t size = rest.size;
    struct bytes name = bytes_cut(&rest, '(');
    line->kind = name.size < size ? PROGUARD_METHOD : PROGUARD_FIELD;
    line->name = text_trim(name);
    bytes_cut(&rest, ')');
    if (take_char(&rest, ':'))
        take_range(&rest, &line->lines);
    return line->type.size && line->name.size;
}

bool proguard_parse_line(struct bytes text, struct proguard_line *line)
{
    *line = (struct proguard_line){0};
    struct bytes trimmed = text_trim(text), left;
    if (!trimmed.size || trimmed.data[0] == '#') {
        if (text_contains(trimmed, "com.android.tools.r8.synthesized"))
            line->kind = PROGUARD_SYNTHESIZED;
        return true;
    }
    if (!split_at_arrow(trimmed, &left, &line->short_name))
        return false;
    if (proguard_is_indented(text))
        return parse_member(left, line);
    line->kind = PROGUARD_CLASS;
    line->name = left;
    return line->short_name.data[--line->short_name.size] == ':' && line->short_name.size;
}
