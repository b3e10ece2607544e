#include "ingest/foreign/foreign.h"

#include "base/text.h"
#include "base/units.h"
#include "ingest/foreign/formats.h"
#include "ingest/foreign/lines.h"

/* Enough to get past long comment headers, and past the keys that come before the telling one. */
#define HEAD_SIZE ((size_t)(256 * KIB))

const char *const input_format_names[] = {
    "auto",       "perfetto",     "folded",      "pprof", "perf",
    "cpuprofile", "trace-events", "nflxprofile", "luau",  NULL,
};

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
    if (text_contains(text, "\"callFrame\"") || text_contains(text, "\"functionName\"") ||
        text_contains(text, "\"timeDeltas\""))
        return INPUT_FORMAT_CPUPROFILE;
    if (text_contains(text, "\"TotalDuration\"") ||
        (text_contains(text, "\"Version\"") && text_contains(text, "\"Functions\"")))
        return INPUT_FORMAT_LUAU;
    return INPUT_FORMAT_PERFETTO;
}

static enum input_format detect_line(struct bytes line)
{
    if (luau_list_matches(line))
        return INPUT_FORMAT_LUAU;
    if (perf_script_matches(line))
        return INPUT_FORMAT_PERF;
    return folded_matches(line) ? INPUT_FORMAT_FOLDED : INPUT_FORMAT_PERFETTO;
}

/* A config's "duration_ms: 1000" is a folded stack too. So where the file looks like something
 * else, its next lines must bear the first out. */
static enum input_format detect_text(struct bytes text, bool in_doubt)
{
    if (opens_json(text, '[', '{'))
        return text_contains(text, "\"ph\"") ? INPUT_FORMAT_TRACE_EVENTS : INPUT_FORMAT_PERFETTO;
    if (opens_json(text, '{', '"'))
        return detect_json(text);

    enum input_format format = INPUT_FORMAT_PERFETTO;
    for (int seen = 0; text.size && seen < 8;) {
        struct bytes line = bytes_cut(&text, '\n');
        if (line_is_filler(line))
            continue;
        enum input_format found = detect_line(line);
        if (seen++ == 0)
            format = found;
        if (!in_doubt || format != INPUT_FORMAT_FOLDED)
            break;
        if (found != format && text.size)
            return INPUT_FORMAT_PERFETTO;
    }
    return format;
}

/* The start of the file as plain UTF-8. The last line is whole, if the limit on lines allows. */
static void load_text_head(struct source *source, struct buf *text, struct error *err)
{
    size_t size = HEAD_SIZE;
    while (source_fill(source, size, err) && !source->ended && size < MAX_LINE_SIZE &&
           !memchr(source_bytes(source).data, '\n', size) && source_bytes(source).data[0] != '{')
        size *= 2;
    struct bytes head = source_bytes(source);
    text_decode(text, bytes_of(head.data, MIN_OF(head.size, size)), &(struct error){0});
    buf_check(text, err);
}

enum input_format foreign_detect(struct source *source, struct error *err)
{
    enum trace_format seeming = source_format(source, err);
    if (error_is_set(err) || seeming == TRACE_FORMAT_BINARY_CONFIG || seeming == TRACE_FORMAT_EMPTY)
        return INPUT_FORMAT_PERFETTO;
    if (pprof_matches(source_bytes(source)))
        return INPUT_FORMAT_PPROF;
    if (seeming == TRACE_FORMAT_PACKETS || seeming == TRACE_FORMAT_MANGLED)
        return INPUT_FORMAT_PERFETTO;
    if (nflxprofile_matches(source_bytes(source)))
        return INPUT_FORMAT_NFLXPROFILE;

    struct buf text = {0};
    load_text_head(source, &text, err);
    enum input_format format = detect_text(buf_bytes(&text), seeming != TRACE_FORMAT_TEXT);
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
    };
    struct profile profile;
    stacks->context->profile_source = source;
    profile_start(&profile, stacks, processes, source, input_format_names[format]);
    if (!error_is_set(profile.err))
        readers[format](&profile);
    profile_finish(&profile);
}
