/* A graph as a gzipped pprof file. A diff is what pprof's own -diff_base makes: the base's samples
 * are negative, and labelled. */
#include "base/text.h"
#include "base/wire.h"
#include "report/graph/caption.h"
#include "report/graph/gzip.h"
#include "report/graph/pprof_writer.h"

enum { MAX_ID_SIZE = 5 }; /* as a varint */

struct pprof {
    const struct tree *tree;
    struct pprof_writer writer;
    struct map locations; /* by frame and site */
    struct error *err;
};

static uint32_t add_location(struct pprof *pprof, const struct tree_node *node)
{
    uint32_t next = (uint32_t)pprof->locations.count + 1;
    uint32_t id =
        map_get_or_add(&pprof->locations, map_pair(node->frame, node->site), next, pprof->err);
    if (id != next)
        return id;
    const struct frame *frame = tree_frame(pprof->tree, node);
    const struct site *site = tree_site(pprof->tree, node);
    struct pprof_location location = {
        .name = tree_label(pprof->tree, node),
        .full_name = frame->name,
        .library = frame->library,
        .file = site ? site->file : NULL,
        .line = site ? site->line : 0,
    };
    pprof_add_location(&pprof->writer, id, &location);
    return id;
}

static void add_sample(struct pprof *pprof, struct bytes locations, int64_t value)
{
    if (value)
        pprof_add_sample(&pprof->writer, locations, &(uint64_t){(uint64_t)value}, 1, value < 0);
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
    pprof_add_sample_type(&pprof->writer, sample_type_name(source->history, source->measure), unit);
}

static void add_comment(struct pprof *pprof, const struct graph *graph, caption_writer *caption)
{
    struct buf text = {0};
    caption_add_as(&text, graph, caption, text_add_printable);
    if (buf_check(&text, pprof->err) && text.size > 0)
        pprof_add_comment(&pprof->writer, buf_text(&text));
    buf_destroy(&text);
}

bool graph_write_pprof(const struct graph *graph, struct buf *out, struct error *err)
{
    struct gzip gzip;
    struct pprof pprof = {.tree = graph->tree, .err = err};
    if (gzip_open(&gzip, out, err)) {
        pprof_writer_init(&pprof.writer, &gzip.buf, err);
        add_sample_type(&pprof, &graph->now.source);
        add_comment(&pprof, graph, caption_add_title);
        add_comment(&pprof, graph, caption_add_summary);
        add_comment(&pprof, graph, caption_add_warning);
        const struct heap *heap = graph->now.source.history->heap;
        pprof_add_mapping(&pprof.writer, heap ? heap->process : "");
        add_samples(&pprof);
    }
    pprof_writer_destroy(&pprof.writer);
    map_destroy(&pprof.locations);
    return gzip_close(&gzip, err) && !error_is_set(err);
}
