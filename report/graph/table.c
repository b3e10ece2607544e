/* The hot spots, as a table for a terminal. */
#include "base/table.h"
#include "analysis/hot_spots.h"
#include "base/text.h"
#include "report/graph/caption.h"
#include "report/owners/owners.h"

static void add_columns(struct table *table, const struct graph *graph)
{
    static const char *const plain[] = {"Self", "Share", "Total", "Share"};
    static const char *const diff[] = {"Self change", "Total change", "Total before",
                                       "Total after"};
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        table_add_column(table, graph->tree->is_diff ? diff[i] : plain[i], ALIGN_RIGHT);

    const struct heap *heap = graph->now.source.history->heap;
    bool is_java = heap && heap->kind == HEAP_JAVA;
    const char *const subjects[] = {[GROUP_NONE] = is_java ? "Class" : "Function",
                                    [GROUP_PACKAGE] = "Package",
                                    [GROUP_LIBRARY] = "Library"};
    table_add_column(table, subjects[graph->filter->group], ALIGN_LEFT);
}

/* The place follows the name in one cell, so that a long name pushes no other row aside. */
static void add_name(struct table *table, const struct tree *tree, const struct tree_node *node)
{
    const struct site *site = tree_site(tree, node);
    const char *label = tree_label(tree, node), *library = tree_frame(tree, node)->library;
    struct buf place = {0};
    if (site)
        site_add_label(&place, site);
    else if (!strstr(label, "+0x")) /* which names its library itself */
        buf_add_text(&place, library);
    table_printf(table, place.size ? "%s  (%s)" : "%s", label, buf_text(&place));
    table->cells.failed |= place.failed;
    buf_destroy(&place);
}

static void add_row(struct table *table, const struct graph *graph, const struct hot_spot *spot)
{
    enum unit unit = graph_unit(graph);
    int64_t all = graph->tree->nodes.at[0].now.total;
    if (graph->tree->is_diff) {
        table_add_cell(table, weight_change_label(unit, spot->now.self - spot->base.self).text);
        table_add_cell(table, weight_change_label(unit, spot->now.total - spot->base.total).text);
        table_add_cell(table, weight_label(unit, spot->base.total).text);
        table_add_cell(table, weight_label(unit, spot->now.total).text);
    } else {
        table_add_cell(table, weight_label(unit, spot->now.self).text);
        table_add_cell(table, share_label(spot->now.self, all).text);
        table_add_cell(table, weight_label(unit, spot->now.total).text);
        table_add_cell(table, share_label(spot->now.total, all).text);
    }
    add_name(table, graph->tree, spot->node);
}

static bool has_changed(const struct hot_spot *spot)
{
    return spot->now.self != spot->base.self || spot->now.total != spot->base.total;
}

static void add_line(struct buf *out, const struct graph *graph, caption_writer *caption)
{
    struct buf line = {0};
    caption_add_as(&line, graph, caption, text_add_printable);
    buf_printf(out, "%s%s", buf_text(&line), line.size ? "\n" : "");
    out->failed |= line.failed;
    buf_destroy(&line);
}

/* Owners are of whole Java dumps, so they cannot follow a filter, a range or a count. */
static bool has_owners(const struct graph_side *side, const struct filter *filter)
{
    const struct heap *heap = side->source.history->heap;
    return heap && heap->kind == HEAP_JAVA && !side->source.span.is_range && side->source.span.to &&
           !side->source.measure.count && !filter->focus.count && !filter->ignore.count &&
           !filter->hide.count && !filter->show_from.count && !filter->group;
}

static struct heap_at_dump dump_of(const struct graph_side *side)
{
    return (struct heap_at_dump){side->db, side->source.history->heap, side->source.span.to};
}

static bool add_owners(struct buf *out, const struct graph *graph, struct error *err)
{
    struct owner_list list = {0};
    if (graph->tree->is_diff && has_owners(&graph->now, graph->filter) &&
        has_owners(&graph->base, graph->filter) &&
        owner_list_add(&list, dump_of(&graph->now), err) &&
        owner_list_add_base(&list, dump_of(&graph->base), err)) {
        owner_list_sort(&list);
        owners_write_changes(out, &list, graph->rows ? MIN_OF(graph->rows, 10) : SIZE_MAX);
    }
    owner_list_destroy(&list);
    return !error_is_set(err);
}

bool graph_write_table(const struct graph *graph, struct buf *out, struct error *err)
{
    hot_spot_vec spots = {0};
    bool is_memory = strcmp(history_unit(graph->now.source.history), "bytes") == 0;
    bool ok = hot_spots_find(graph->tree, is_memory, &spots, err);
    while (spots.count > 0 && !has_changed(&vec_last(&spots)))
        spots.count--;
    size_t shown = graph->rows ? MIN_OF(graph->rows, spots.count) : spots.count;

    struct table table = {0};
    add_columns(&table, graph);
    for (size_t i = 0; i < shown; i++)
        add_row(&table, graph, &spots.at[i]);
    add_line(out, graph, caption_add_title);
    add_line(out, graph, caption_add_summary);
    add_line(out, graph, caption_add_warning);
    ok = ok && add_owners(out, graph, err);
    if (shown > 0) {
        buf_add_char(out, '\n');
        table_write(&table, "", out);
    }
    if (shown < spots.count)
        buf_printf(out, "\n%s more; --top 0 lists all.\n",
                   count_label((int64_t)(spots.count - shown)).text);
    table_destroy(&table);
    vec_free(&spots);
    return ok;
}
