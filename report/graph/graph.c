#include "report/graph/graph.h"

#include "base/text.h"

const char *const graph_format_names[] = {"",           "svg",  "folded", "pprof",
                                          "speedscope", "json", "table",  NULL};

static const struct {
    const char *extension, *other_extension;
    bool (*write)(const struct graph *graph, struct buf *out, struct error *err);
} formats[] = {
    [GRAPH_SVG] = {".svg", NULL, graph_write_svg},
    [GRAPH_FOLDED] = {".folded", ".collapsed", graph_write_folded},
    [GRAPH_PPROF] = {".pb.gz", ".pprof", graph_write_pprof},
    [GRAPH_SPEEDSCOPE] = {".speedscope.json", NULL, graph_write_speedscope},
    [GRAPH_JSON] = {".json", NULL, graph_write_json},
    [GRAPH_TABLE] = {".txt", NULL, graph_write_table},
};

const char *graph_format_extension(enum graph_format format)
{
    return formats[format].extension;
}

enum graph_format graph_format_of_path(const char *path)
{
    for (enum graph_format format = GRAPH_SVG; format <= GRAPH_TABLE; format++) {
        const char *other = formats[format].other_extension;
        if (text_ends_with(path, formats[format].extension) ||
            (other && text_ends_with(path, other)))
            return format;
    }
    return GRAPH_UNCHOSEN;
}

bool graph_write(const struct graph *graph, enum graph_format format, struct buf *out,
                 struct error *err)
{
    return formats[format].write(graph, out, err);
}
