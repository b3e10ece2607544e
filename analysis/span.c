/* Choosing dumps, ranges and times. */
#include "analysis/selection.h"

#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>

enum { MOST_MARKS_LISTED = 12 };

enum role { ROLE_DUMP, ROLE_START, ROLE_END };

/* What one word means, before it is fitted to dumps or to samples. */
struct moment {
    enum { MOMENT_OPEN, MOMENT_DUMP, MOMENT_MARK, MOMENT_TIME } kind;
    uint32_t dump;
    int64_t ts;
};

/* The number of the first whole dump at or after `ts`, or 0 if there is none. */
static uint32_t dump_after(const struct heap *heap, int64_t ts)
{
    for (uint32_t i = 0; i < heap->dumps.count; i++)
        if (heap->dumps.at[i].whole && heap->dumps.at[i].ts >= ts)
            return i + 1;
    return 0;
}

/* The last whole dump at or before `ts`, or 0. */
static uint32_t dump_before(const struct heap *heap, int64_t ts)
{
    uint32_t number = (uint32_t)heap->dumps.count;
    while (number > 0 && !(heap->dumps.at[number - 1].whole && heap->dumps.at[number - 1].ts <= ts))
        number--;
    return number;
}

static uint32_t last_dump(const struct heap *heap)
{
    uint32_t whole = dump_before(heap, INT64_MAX);
    return whole ? whole : (uint32_t)heap->dumps.count;
}

static uint32_t peak_dump(const struct heap *heap)
{
    uint32_t peak = last_dump(heap);
    for (uint32_t number = peak; number > 0; number--) {
        const struct dump *dump = &heap->dumps.at[number - 1];
        if (dump->whole && dump_full_size(dump) >= dump_full_size(&heap->dumps.at[peak - 1]))
            peak = number;
    }
    return peak;
}

/* "NAME#2" is the second mark of that name. A plain name is the first where a range starts, and
 * the last elsewhere. */
static const struct mark *find_mark(const struct catalog *catalog, const char *word, enum role role)
{
    const char *hash = strrchr(word, '#');
    struct error ignored = {0};
    int64_t left = 0;
    if (hash && !integer_parse(hash + 1, &left, &ignored))
        left = 0;

    const struct mark *found = NULL;
    for (size_t i = 0; i < catalog->marks.count; i++) {
        const struct mark *mark = &catalog->marks.at[i];
        if (strcmp(mark->name, word) == 0 && (!found || role != ROLE_START))
            found = mark;
        if (left > 0 && bytes_is(bytes_of(word, (size_t)(hash - word)), mark->name) && --left == 0)
            return mark;
    }
    return found;
}

static bool unknown_moment(const struct catalog *catalog, const struct heap *heap, const char *word,
                           struct error *err)
{
    struct buf choices = {0};
    if (heap)
        buf_printf(&choices, "a dump from 1 to %zu, first, last, peak, or ", heap->dumps.count);
    buf_add_text(&choices, "a time such as 30s");
    size_t listed = 0;
    for (size_t i = 0; i < catalog->marks.count && listed < MOST_MARKS_LISTED; i++) {
        const struct mark *mark = &catalog->marks.at[i];
        if (find_mark(catalog, mark->name, ROLE_START) == mark)
            buf_printf(&choices, "%s%s", listed++ ? ", " : ". The marks are: ", mark->name);
    }
    error_set(err, ERROR_USAGE, "there is no dump, mark or time '%s'", word);
    error_advise(err, "Give %s.", buf_text(&choices));
    buf_destroy(&choices);
    return false;
}

/* 0 if the word names no dump. */
static uint32_t dump_named(const struct heap *heap, const char *word)
{
    struct error ignored = {0};
    int64_t number;
    if (integer_parse(word, &number, &ignored))
        return number > 0 && number <= (int64_t)heap->dumps.count ? (uint32_t)number : 0;
    if (strcmp(word, "first") == 0)
        return MAX_OF(dump_after(heap, 0), 1);
    if (strcmp(word, "last") == 0)
        return last_dump(heap);
    return strcmp(word, "peak") == 0 ? peak_dump(heap) : 0;
}

/* `heap` is NULL where there are no dumps. */
static bool moment_parse(const struct catalog *catalog, const struct heap *heap, const char *word,
                         enum role role, struct moment *moment, struct error *err)
{
    uint32_t dump = heap ? dump_named(heap, word) : 0;
    const struct mark *mark = find_mark(catalog, word, role);
    struct error ignored = {0};
    int64_t time;
    if (dump)
        *moment = (struct moment){MOMENT_DUMP, dump, heap->dumps.at[dump - 1].ts};
    else if (mark)
        *moment = (struct moment){MOMENT_MARK, 0, mark->ts};
    else if (!*word && role != ROLE_DUMP)
        *moment = (struct moment){MOMENT_OPEN, 0, role == ROLE_START ? 0 : INT64_MAX};
    else if ((role == ROLE_START || strcmp(word, "0") != 0) &&
             duration_parse(word, &time, &ignored))
        *moment = (struct moment){MOMENT_TIME, 0, catalog->start_ts + time};
    else
        return duration_check_comma(word, err) && unknown_moment(catalog, heap, word, err);
    return true;
}

static bool range_parse(const struct catalog *catalog, const struct heap *heap, const char *range,
                        struct moment ends[2], struct error *err)
{
    const char *dots = strstr(range, "..");
    if (!dots) {
        error_set(err, ERROR_USAGE, "'%s' is not a range", range);
        return error_advise(err, "Write A..B, such as 3..9, 10s..1m, login..logout or 5.. for "
                                 "the rest.");
    }
    char *start = mem_copy(range, (size_t)(dots - range), err);
    bool ok = start && moment_parse(catalog, heap, start, ROLE_START, &ends[0], err) &&
              moment_parse(catalog, heap, dots + 2, ROLE_END, &ends[1], err);
    free(start);
    return ok;
}

static bool moment_fit(const struct heap *heap, struct moment moment, enum role role,
                       uint32_t *number, struct error *err)
{
    if (moment.kind == MOMENT_DUMP)
        *number = moment.dump;
    else if (role == ROLE_START && moment.kind != MOMENT_MARK)
        *number = moment.kind == MOMENT_TIME ? dump_before(heap, moment.ts) : 0;
    else if ((*number = dump_after(heap, moment.ts)) != 0)
        return true;
    else if (role == ROLE_END && moment.kind != MOMENT_MARK)
        *number = last_dump(heap);
    else {
        error_set(err, ERROR_NO_DATA, "no whole dump was taken after that %s",
                  moment.kind == MOMENT_MARK ? "mark" : "time");
        return error_advise(err, "'last' names the last one before it.");
    }
    return true;
}

struct span span_at(const struct heap *heap, uint32_t number)
{
    return (struct span){.to = number, .to_ts = heap->dumps.at[number - 1].ts};
}

bool span_of_dump(const struct catalog *catalog, const struct heap *heap, const char *dump,
                  struct span *span, struct error *err)
{
    struct moment moment = {0};
    uint32_t number = 0;
    if (!moment_parse(catalog, heap, dump ? dump : "last", ROLE_DUMP, &moment, err) ||
        !moment_fit(heap, moment, ROLE_DUMP, &number, err))
        return false;
    *span = span_at(heap, number);
    return true;
}

bool span_of_range(const struct catalog *catalog, const struct heap *heap, const char *range,
                   struct span *span, struct error *err)
{
    struct moment ends[2] = {0};
    uint32_t from = 0, to = 0;
    if (!range_parse(catalog, heap, range ? range : "..", ends, err) ||
        !moment_fit(heap, ends[0], ROLE_START, &from, err) ||
        !moment_fit(heap, ends[1], ROLE_END, &to, err))
        return false;
    if (from >= to) {
        error_set(err, ERROR_USAGE,
                  "the range '%s' is empty: it runs from dump %" PRIu32 " to dump %" PRIu32, range,
                  from, to);
        return error_advise(err, "A range is what changed between two dumps, so it must end at a "
                                 "later one than it starts at.");
    }
    *span = span_at(heap, to);
    span->is_range = true;
    span->from = from;
    span->from_ts = from ? heap->dumps.at[from - 1].ts : catalog->start_ts;
    return true;
}

bool span_times(const struct catalog *catalog, const struct heap *heap, const char *dump,
                const char *range, int64_t *from_ts, int64_t *to_ts)
{
    struct moment ends[2] = {0};
    struct error ignored = {0};
    if (dump && strcmp(dump, "peak") == 0) {
        dump = NULL;
        range = "..";
    }
    bool ok = dump ? moment_parse(catalog, heap, dump, ROLE_DUMP, &ends[0], &ignored)
                   : range_parse(catalog, heap, range ? range : "..", ends, &ignored);
    bool is_to_end = dump ? strcmp(dump, "last") == 0 : range && text_ends_with(range, "..last");
    *from_ts = ends[0].ts;
    *to_ts = is_to_end ? INT64_MAX : ends[!dump].ts;
    return ok;
}

bool span_of_samples(const struct catalog *catalog, const struct heap_choice *choice,
                     const char *dump, const char *range, struct span *span, struct error *err)
{
    *span = (struct span){.to_ts = INT64_MAX, .is_range = dump || range};
    if (!span->is_range)
        return true;
    if (!choice->samples->has_times || (dump && !choice->heap)) {
        error_set(err, ERROR_USAGE, "this profile has no %s", dump ? "dumps" : "times");
        return error_advise(err, "Leave out %s.", dump ? "--dump" : "--range");
    }
    if (dump) {
        struct span at;
        if (!span_of_dump(catalog, choice->heap, dump, &at, err))
            return false;
        span->from_ts = at.to > 1 ? choice->heap->dumps.at[at.to - 2].ts : 0;
        span->to_ts = at.to_ts;
        return true;
    }
    struct moment ends[2] = {0};
    if (!range_parse(catalog, choice->heap, range, ends, err))
        return false;
    span->from_ts = ends[0].ts;
    span->to_ts = ends[1].ts;
    if (span->from_ts < span->to_ts)
        return true;
    error_set(err, ERROR_USAGE, "the range '%s' does not end after it starts", range);
    return error_advise(err, "Put the earlier time first, as in 10s..20s.");
}

bool span_is_whole(const struct heap *heap, struct span span)
{
    return (span.from == 0 || heap->dumps.at[span.from - 1].whole) &&
           (span.to == 0 || heap->dumps.at[span.to - 1].whole);
}

void span_add_title(struct buf *out, const struct catalog *catalog, const struct heap *heap,
                    struct span span)
{
    struct label from = duration_label(MAX_OF(span.from_ts - catalog->start_ts, 0));
    struct label to = duration_label((span.to_ts == INT64_MAX ? catalog->end_ts : span.to_ts) -
                                     catalog->start_ts);
    if (!heap && !span.is_range)
        buf_add_text(out, "all samples");
    else if (!heap)
        buf_printf(out, "%s to %s", from.text, to.text);
    else if (span.to == 0)
        buf_add_text(out, "the start");
    else if (!span.is_range)
        buf_printf(out, "dump %" PRIu32 " of %zu, at %s", span.to, heap->dumps.count, to.text);
    else if (span.from == 0)
        buf_printf(out, "the start to dump %" PRIu32 ", at %s", span.to, to.text);
    else
        buf_printf(out, "dumps %" PRIu32 " to %" PRIu32 ", %s to %s", span.from, span.to, from.text,
                   to.text);
}
