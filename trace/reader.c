/* The reader keeps a stack of sources: the file at the bottom, then each wrapping that was found
 * in it. It walks them depth first, and gives those that hold packets to the splitter. */
#include "trace/reader.h"

#include "trace/bundle.h"
#include "trace/splitter.h"

enum { NESTING_LIMIT = 6 };

struct layer {
    struct source *source;
    bool is_bundle;
};

struct trace_reader {
    struct audit *audit;
    struct layer layers[NESTING_LIMIT];
    size_t depth;
    struct splitter splitter;
    bool splitting;            /* the top source is with the splitter */
    bool is_at_hprof;          /* the top source is one, and was not handed out */
    bool found_trace;          /* in any source so far */
    enum trace_format refusal; /* what to call the file if none is found */

    uint32_t part;
    bool part_has_config, part_has_uuid;
};

static struct source *top(const struct trace_reader *reader)
{
    return reader->layers[reader->depth - 1].source;
}

static bool is_in_bundle(const struct trace_reader *reader)
{
    for (size_t i = 0; i < reader->depth; i++)
        if (reader->layers[i].is_bundle)
            return true;
    return false;
}

static void begin_part(struct trace_reader *reader)
{
    reader->part++;
    reader->part_has_config = reader->part_has_uuid = false;
}

static void begin_splitting(struct trace_reader *reader)
{
    if (reader->found_trace)
        begin_part(reader);
    splitter_start(&reader->splitter, top(reader), reader->audit);
    reader->splitting = true;
}

/* Opens the wrappings of the top source, down to a bundle or to what is none. */
static bool descend(struct trace_reader *reader, struct error *err)
{
    for (;;) {
        struct source *source = top(reader);
        enum trace_format format = source_format(source, err);
        if (error_is_set(err))
            return false;
        if (!is_in_bundle(reader) && source->damage == SOURCE_SOUND)
            reader->refusal = format;
        reader->is_at_hprof = format == TRACE_FORMAT_HPROF;
        if (format == TRACE_FORMAT_PACKETS)
            begin_splitting(reader);

        bool is_bundle = format == TRACE_FORMAT_TAR || format == TRACE_FORMAT_ZIP;
        if (!is_bundle && format != TRACE_FORMAT_GZIP && format != TRACE_FORMAT_ZSTD)
            return true;
        if (reader->depth == NESTING_LIMIT) {
            error_set(err, ERROR_INPUT, "%s has more than %d archives one inside another",
                      source->name, NESTING_LIMIT - 1);
            return error_advise(err, "Unpack it, and give the trace itself.");
        }
        source = is_bundle ? bundle_open(source, err) : source_open_compressed(source, format, err);
        if (!source)
            return false;
        reader->layers[reader->depth++] = (struct layer){source, is_bundle};
        if (is_bundle)
            return true;
    }
}

/* Closes the top source. A checksum lies at its end, so a wrapping is first read to there. */
static bool ascend(struct trace_reader *reader, struct error *err)
{
    struct source *source = top(reader);
    while (reader->found_trace && !source->ended) {
        source_skip(source, source_bytes(source).size);
        if (!source_fill(source, 1, err))
            return false;
    }
    enum source_damage damage = source->damage;
    source_close(source);
    reader->depth--;
    return damage == SOURCE_SOUND ||
           audit_damage_file(reader->audit,
                             damage == SOURCE_CUT ? FILE_WRAPPING_CUT : FILE_WRAPPING_CORRUPT, 0, 0,
                             err);
}

/* Moves to the next source, unless there is none or the splitter has one. */
static bool step(struct trace_reader *reader, struct error *err)
{
    if (reader->splitting || reader->depth == 1 || error_is_set(err))
        return false;
    if (reader->layers[reader->depth - 1].is_bundle && bundle_next(top(reader), err))
        return descend(reader, err);
    return !error_is_set(err) && ascend(reader, err);
}

struct source *trace_reader_next_hprof(struct trace_reader *reader, struct error *err)
{
    while (!reader->is_at_hprof)
        if (!step(reader, err))
            return NULL;
    reader->is_at_hprof = false;
    reader->found_trace = true;
    return top(reader);
}

bool trace_reader_is_at_trace(const struct trace_reader *reader)
{
    return reader->splitting;
}

/* Moves to the next source that starts as a trace does. False at the end. */
static bool advance(struct trace_reader *reader, struct error *err)
{
    while (step(reader, err))
        continue;
    if (!reader->splitting && !reader->found_trace && !error_is_set(err))
        trace_format_refuse(reader->refusal, top(reader)->name, err);
    return reader->splitting && !error_is_set(err);
}

/* traced writes its config and its uuid once each, so a second one opens a joined trace. */
static void assign_part(struct trace_reader *reader, struct packet *packet)
{
    bool is_config = packet->kind == PACKET_TRACE_CONFIG,
         is_uuid = packet->kind == PACKET_TRACE_UUID;
    if ((is_config && reader->part_has_config) || (is_uuid && reader->part_has_uuid))
        begin_part(reader);
    reader->part_has_config |= is_config;
    reader->part_has_uuid |= is_uuid;
    packet->part = reader->part;
}

struct source *trace_reader_content(struct trace_reader *reader)
{
    return is_in_bundle(reader) ? NULL : top(reader);
}

bool trace_reader_next(struct trace_reader *reader, struct packet *packet, struct error *err)
{
    while (advance(reader, err)) {
        if (splitter_next(&reader->splitter, packet, err)) {
            reader->found_trace = true;
            assign_part(reader, packet);
            return audit_packet(reader->audit, packet, err);
        }
        reader->splitting = false;
    }
    return false;
}

static struct trace_reader *reader_new(struct source *source, struct audit *audit,
                                       struct error *err)
{
    struct trace_reader *reader = source ? mem_new(1, sizeof *reader, err) : NULL;
    if (!reader) {
        source_close(source);
        return NULL;
    }
    reader->audit = audit;
    reader->layers[reader->depth++].source = source;
    return reader;
}

struct trace_reader *trace_reader_adopt(struct source *source, struct audit *audit,
                                        struct error *err)
{
    struct trace_reader *reader = reader_new(source, audit, err);
    if (reader && descend(reader, err))
        return reader;
    trace_reader_close(reader);
    return NULL;
}

struct trace_reader *trace_reader_open(const char *path, struct audit *audit, struct error *err)
{
    return trace_reader_adopt(source_open_file(path, err), audit, err);
}

struct trace_reader *trace_reader_follow(const char *path, struct audit *audit,
                                         bool (*await_more)(void *context), void *context,
                                         struct error *err)
{
    struct trace_reader *reader =
        reader_new(source_follow_file(path, await_more, context, err), audit, err);
    if (reader) {
        begin_splitting(reader);
        reader->found_trace = reader->splitter.is_trace = true;
    }
    return reader;
}

void trace_reader_progress(const struct trace_reader *reader, uint64_t *done, uint64_t *total)
{
    *done = reader->layers[0].source->offset;
    *total = reader->layers[0].source->size;
}

void trace_reader_close(struct trace_reader *reader)
{
    if (!reader)
        return;
    while (reader->depth)
        source_close(reader->layers[--reader->depth].source);
    splitter_destroy(&reader->splitter);
    free(reader);
}
