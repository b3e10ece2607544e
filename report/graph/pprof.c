/* pprof's profile.proto, gzipped. Protobuf allows fields in any order, so strings, functions and
 * locations are written when first needed, and no message is ever built whole.
 *
 * A diff is what pprof's own -diff_base makes: the base's samples are negative, and labelled. */
#include "base/text.h"
#include "base/wire.h"
#include "report/graph/caption.h"
#include "report/graph/gzip.h"

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_COMMENT = 13,
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUE = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_TEXT = 2 };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_SYSTEM_NAME = 3, FUNCTION_FILE = 4 };

enum { MAX_ID_SIZE = 5 }; /* as a varint */

struct pprof {
    const struct tree *tree;
    struct buf *out;
    struct intern strings;
    struct map mappings;  /* by the library's string */
    struct map locations; /* by frame and site; each has a function with the same id */
    struct buf message, part;
    struct error *err;
};

/* Moves a finished message into the one around it. */
static void nest(struct buf *outer, uint32_t field, struct buf *inner)
{
    wire_add_bytes(outer, field, buf_bytes(inner));
    outer->failed |= inner->failed;
    inner->size = 0;
}

static uint32_t add_string(struct pprof *pprof, const char *text)
{
    uint32_t next = intern_count(&pprof->strings);
    uint32_t index = intern_add_text(&pprof->strings, text, pprof->err);
    if (index == next) {
        text_add_valid(&pprof->part, bytes_of_text(text));
        nest(pprof->out, PROFILE_STRING, &pprof->part);
    }
    return index;
}

static uint32_t add_mapping(struct pprof *pprof, const char *library)
{
    uint32_t file = add_string(pprof, library);
    uint32_t next = (uint32_t)pprof->mappings.count + 1;
    uint32_t id = map_get_or_add(&pprof->mappings, file, next, pprof->err);
    if (id == next) {
        wire_add_number(&pprof->message, MAPPING_ID, id);
        wire_add_number(&pprof->message, MAPPING_FILE, file);
        wire_add_number(&pprof->message, MAPPING_HAS_FUNCTIONS, true);
        nest(pprof->out, PROFILE_MAPPING, &pprof->message);
    }
    return id;
}

static uint32_t add_location(struct pprof *pprof, const struct tree_node *node)
{
    uint32_t next = (uint32_t)pprof->locations.count + 1;
    uint32_t id =
        map_get_or_add(&pprof->locations, map_pair(node->frame, node->site), next, pprof->err);
    if (id != next)
        return id;
    const struct frame *frame = tree_frame(pprof->tree, node);
    const struct site *site = tree_site(pprof->tree, node);
    const char *label = tree_label(pprof->tree, node);
    uint32_t mapping = add_mapping(pprof, frame->library);

    struct buf *message = &pprof->message;
    wire_add_number(message, FUNCTION_ID, id);
    wire_add_number(message, FUNCTION_NAME, add_string(pprof, label));
    /* Where the two names are equal, pprof cuts whatever is in brackets, even from a Java class. */
    if (strcmp(label, frame->name) != 0)
        wire_add_number(message, FUNCTION_SYSTEM_NAME, add_string(pprof, frame->name));
    if (site)
        wire_add_number(message, FUNCTION_FILE, add_string(pprof, site->file));
    nest(pprof->out, PROFILE_FUNCTION, message);

    wire_add_number(message, LOCATION_ID, id);
    wire_add_number(message, LOCATION_MAPPING, mapping);
    wire_add_number(&pprof->part, LINE_FUNCTION, id);
    if (site)
        wire_add_number(&pprof->part, LINE_NUMBER, site->line);
    nest(message, LOCATION_LINE, &pprof->part);
    nest(pprof->out, PROFILE_LOCATION, message);
    return id;
}

static void add_sample(struct pprof *pprof, struct bytes locations, int64_t value)
{
    if (value == 0)
        return;
    wire_add_bytes(&pprof->message, SAMPLE_LOCATIONS, locations);
    wire_add_number(&pprof->message, SAMPLE_VALUE, (uint64_t)value);
    if (value < 0) {
        uint32_t key = add_string(pprof, "pprof::base"), text = add_string(pprof, "true");
        wire_add_number(&pprof->part, LABEL_KEY, key);
        wire_add_number(&pprof->part, LABEL_TEXT, text);
        nest(&pprof->message, SAMPLE_LABEL, &pprof->part);
    }
    nest(pprof->out, PROFILE_SAMPLE, &pprof->message);
}

/* A sample lists its innermost location first. So the current stack is kept encoded at the end of
 * an array, growing backwards, and each sample is one copy. */
static void add_samples(struct pprof *pprof)
{
    const struct tree *tree = pprof->tree;
    size_t room = (size_t)tree->depth * MAX_ID_SIZE;
    uint8_t *stack = mem_new(room, 1, pprof->err);
    size_t *starts = mem_new(tree->depth + 1, sizeof *starts, pprof->err); /* by depth */
    struct buf id = {0};
    if (starts)
        starts[0] = room;
    for (size_t i = 1; stack && starts && i < tree->nodes.count; i++) {
        const struct tree_node *node = &tree->nodes.at[i];
        id.size = 0;
        wire_add_varint(&id, add_location(pprof, node));
        if (!buf_check(&id, pprof->err) || error_is_set(pprof->err))
            break;
        size_t start = starts[node->depth] = starts[node->depth - 1] - id.size;
        memcpy(stack + start, id.data, id.size);
        add_sample(pprof, bytes_of(stack + start, room - start), node->now.self);
        add_sample(pprof, bytes_of(stack + start, room - start), -node->base.self);
    }
    buf_destroy(&id);
    free(starts);
    free(stack);
}

/* As Go names them, except that a native count is one of samples and not of objects. */
static const char *sample_type_name(const struct history *history, struct measure measure)
{
    switch (measure.metric) {
    case METRIC_LIVE:
        if (measure.count)
            return history->heap->kind == HEAP_JAVA ? "inuse_objects" : "inuse_samples";
        return "inuse_space";
    case METRIC_ALLOCATED:
        return measure.count ? "alloc_samples" : "alloc_space";
    case METRIC_RETAINED:
        return measure.count ? "retained_objects" : "retained_space";
    default:
        return measure.count ? "samples" : history->samples->name;
    }
}

static void add_sample_type(struct pprof *pprof, const struct tree_source *source)
{
    const char *unit = source->measure.count ? "count" : history_unit(source->history);
    wire_add_number(&pprof->message, TYPE_NAME,
                    add_string(pprof, sample_type_name(source->history, source->measure)));
    wire_add_number(&pprof->message, TYPE_UNIT, add_string(pprof, unit));
    nest(pprof->out, PROFILE_SAMPLE_TYPE, &pprof->message);
}

static void add_comment(struct pprof *pprof, const struct graph *graph, caption_writer *caption)
{
    struct buf text = {0};
    caption_add_as(&text, graph, caption, text_add_printable);
    if (buf_check(&text, pprof->err) && text.size > 0)
        wire_add_number(pprof->out, PROFILE_COMMENT, add_string(pprof, buf_text(&text)));
    buf_destroy(&text);
}

bool graph_write_pprof(const struct graph *graph, struct buf *out, struct error *err)
{
    struct gzip gzip;
    struct pprof pprof = {.tree = graph->tree, .out = &gzip.buf, .err = err};
    if (gzip_open(&gzip, out, err)) {
        add_string(&pprof, "");
        add_sample_type(&pprof, &graph->now.source);
        add_comment(&pprof, graph, caption_add_title);
        add_comment(&pprof, graph, caption_add_summary);
        add_comment(&pprof, graph, caption_add_warning);
        const struct heap *heap = graph->now.source.history->heap;
        add_mapping(&pprof, heap ? heap->process : ""); /* the "main binary" */
        add_samples(&pprof);
    }
    intern_destroy(&pprof.strings);
    map_destroy(&pprof.mappings);
    map_destroy(&pprof.locations);
    buf_destroy(&pprof.message);
    buf_destroy(&pprof.part);
    return gzip_close(&gzip, err) && !error_is_set(err);
}
