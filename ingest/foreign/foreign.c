#include "ingest/foreign/foreign.h"

#include "base/text.h"
#include "base/units.h"
#include "ingest/foreign/formats.h"
#include "ingest/foreign/lines.h"

/* Enough to get past long comment headers, and past the keys that come before the telling one. */
#define HEAD_SIZE ((size_t)(256 * KIB))
enum { HEAD_LINES = 64 };

/* A folded stack can open with a bracket too, but not with what follows it here. */
static bool opens_json(struct bytes text, uint8_t bracket, uint8_t next)
{
    text = text_trim(text);
    if (!text.size || text.data[0] != bracket)
        return false;
    text = text_trim(bytes_after(text, 1));
    return text.size && text.data[0] == next;
}

static enum input_format detect_json(struct bytes text)
{
    if (text_contains(text, "\"traceEvents\""))
        return INPUT_FORMAT_TRACE_EVENTS;
    if (text_contains(text, "speedscope.app") ||
        (text_contains(text, "\"shared\"") && text_contains(text, "\"frames\"")) ||
        (text_contains(text, "\"profiles\"") &&
         (text_contains(text, "\"sampled\"") || text_contains(text, "\"evented\""))))
        return INPUT_FORMAT_SPEEDSCOPE;
    if (text_contains(text, "\"callFrame\"") || text_contains(text, "\"functionName\"") ||
        text_contains(text, "\"timeDeltas\""))
        return INPUT_FORMAT_CPUPROFILE;
    if (text_contains(text, "\"TotalDuration\"") ||
        (text_contains(text, "\"Version\"") && text_contains(text, "\"Functions\"")))
        return INPUT_FORMAT_LUAU;
    return INPUT_FORMAT_PERFETTO;
}

/* How many of a file's first lines each format could have written. */
struct line_counts {
    int all, luau, perf, folded;
    bool has_perf_sample;
};

static struct line_counts count_lines(struct bytes text)
{
    struct line_counts counts = {0};
    for (enum perf_line before = PERF_OTHER; text.size && counts.all < HEAD_LINES;) {
        struct bytes line = bytes_cut(&text, '\n');
        if (line_is_filler(line))
            continue;
        enum perf_line perf = perf_script_classify(line);
        counts.all++;
        counts.luau += luau_list_matches(line);
        counts.folded += folded_matches(line);
        counts.perf += perf != PERF_OTHER;
        counts.has_perf_sample |=
            perf == PERF_TELLING_HEADER || (perf == PERF_FRAME && before == PERF_HEADER);
        before = perf;
    }
    return counts;
}

/* Most of the lines must agree, so that the reader can name one that is damaged. Where the file
 * looks like something else, such as a config, all must. */
static enum input_format detect_text(struct bytes text, bool is_whole, bool in_doubt,
                                     struct error *err)
{
    if (opens_json(text, '[', '{'))
        return text_contains(text, "\"ph\"") ? INPUT_FORMAT_TRACE_EVENTS : INPUT_FORMAT_PERFETTO;
    if (opens_json(text, '{', '"'))
        return detect_json(text);

    if (!is_whole && text.size && memchr(text.data, '\n', text.size))
        line_take_last(&text, '\n');
    struct line_counts counts = count_lines(text);
    int needed = in_doubt ? MAX_OF(counts.all, 1) : counts.all / 2 + 1;
    if (counts.luau >= needed)
        return INPUT_FORMAT_LUAU;
    if (counts.has_perf_sample && counts.perf >= (counts.all + 1) / 2)
        return INPUT_FORMAT_PERF;
    if (counts.folded < needed)
        return INPUT_FORMAT_PERFETTO;
    return folded_is_difference(text, err) ? INPUT_FORMAT_FOLDED_DIFF : INPUT_FORMAT_FOLDED;
}

/* The start of the file as plain UTF-8: with a whole line, if the limit on lines allows. True if
 * that is all of it. */
static bool load_text_head(struct source *source, struct buf *text, struct error *err)
{
    size_t size = HEAD_SIZE;
    while (source_fill(source, size, err) && !source->ended && size < MAX_LINE_SIZE &&
           !memchr(source_bytes(source).data, '\n', size) && source_bytes(source).data[0] != '{')
        size *= 2;
    struct bytes head = source_bytes(source);
    text_decode(text, bytes_of(head.data, MIN_OF(head.size, size)), &(struct error){0});
    buf_check(text, err);
    return source->ended && head.size <= size;
}

enum input_format foreign_detect(struct source *source, struct error *err)
{
    enum trace_format seeming = source_format(source, err);
    if (error_is_set(err) || seeming == TRACE_FORMAT_BINARY_CONFIG || seeming == TRACE_FORMAT_EMPTY)
        return INPUT_FORMAT_PERFETTO;
    if (pprof_matches(source_bytes(source)))
        return INPUT_FORMAT_PPROF;
    if (seeming == TRACE_FORMAT_PACKETS || seeming == TRACE_FORMAT_MANGLED ||
        seeming == TRACE_FORMAT_OLD_PPROF || seeming == TRACE_FORMAT_NATIVE_HEAP_DUMP)
        return INPUT_FORMAT_PERFETTO;
    if (nflxprofile_matches(source_bytes(source)))
        return INPUT_FORMAT_NFLXPROFILE;

    struct buf text = {0};
    bool is_whole = load_text_head(source, &text, err);
    enum input_format format =
        detect_text(buf_bytes(&text), is_whole, seeming != TRACE_FORMAT_TEXT, err);
    buf_destroy(&text);
    return format;
}

static void luau_read(struct profile *profile)
{
    struct buf text = {0};
    load_text_head(profile->source, &text, profile->err);
    bool is_json = opens_json(buf_bytes(&text), '{', '"');
    buf_destroy(&text);
    (is_json ? luau_json_read : luau_list_read)(profile);
}

void foreign_read(struct stacks *stacks, struct processes *processes, struct source *source,
                  enum input_format format)
{
    static void (*const readers[])(struct profile * profile) = {
        [INPUT_FORMAT_FOLDED] = folded_read,
        [INPUT_FORMAT_PPROF] = pprof_read,
        [INPUT_FORMAT_PERF] = perf_script_read,
        [INPUT_FORMAT_CPUPROFILE] = cpuprofile_read,
        [INPUT_FORMAT_TRACE_EVENTS] = trace_events_read,
        [INPUT_FORMAT_NFLXPROFILE] = nflxprofile_read,
        [INPUT_FORMAT_LUAU] = luau_read,
        [INPUT_FORMAT_SPEEDSCOPE] = speedscope_read,
        [INPUT_FORMAT_FOLDED_DIFF] = folded_difference_read,
    };
    struct profile profile;
    stacks->context->profile_source = source;
    profile_start(&profile, stacks, processes, source, input_format_names[format]);
    if (!error_is_set(profile.err))
        readers[format](&profile);
    profile_finish(&profile);
}
