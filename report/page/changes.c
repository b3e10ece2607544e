/* What changed since another recording: for each heap that both have, its last whole dump against
 * the other's. Everything is matched by name, so the builds may differ. */
#include "analysis/history_load.h"
#include "analysis/overview.h"
#include "report/graph/fixed.h"
#include "report/leaks/dead.h"
#include "report/owners/owners.h"
#include "report/page/data.h"

enum { MOST_OWNERS = 100, MOST_BOXES = 20000 };

static json_t *tree_json(const struct tree *tree, const struct graph_side *now, struct error *err)
{
    struct graph graph = {tree, *now, .filter = &(struct filter){.group = GROUP_NONE}};
    struct buf text = {0};
    box_vec boxes = {0};
    int64_t *widths = box_widths(tree, err);
    bool ok = widths &&
              boxes_lay_out(&boxes, tree, widths, box_least_width(tree, widths, MOST_BOXES), err) &&
              graph_add_fixed(&text, &graph, &boxes, MAX_OF(widths[0], 1), "", err) &&
              buf_check(&text, err);
    json_t *json =
        ok ? json_parse(buf_bytes(&text), JSON_ALLOW_NUL, &(json_error_t){0}, err) : NULL;
    buf_destroy(&text);
    vec_free(&boxes);
    free(widths);
    return json;
}

static json_t *graph_json(const struct heap_at_dump sides[2], struct error *err)
{
    struct frame_table frames = {0};
    struct history histories[2] = {0};
    struct tree_source sources[2];
    struct filter_plan plan = {0};
    struct tree tree = {0};
    for (size_t i = 0; i < 2; i++) {
        history_load(&histories[i], sides[i].db, &(struct history_query){sides[i].heap}, &frames,
                     err);
        sources[i] = (struct tree_source){&histories[i], span_at(sides[i].heap, sides[i].number)};
    }
    json_t *json = NULL;
    if (!error_is_set(err) && filter_plan_init(&plan, &(struct filter){0}, &frames, err) &&
        tree_build(&tree, &plan, &sources[0], &sources[1], err))
        json = tree_json(&tree, &(struct graph_side){.source = sources[0]}, err);
    tree_destroy(&tree);
    filter_plan_destroy(&plan);
    history_destroy(&histories[0]);
    history_destroy(&histories[1]);
    frame_table_destroy(&frames);
    return json;
}

static json_int_t size_at(struct heap_at_dump at)
{
    return dump_full_size(&at.heap->dumps.at[at.number - 1]);
}

static json_t *heap_json(const struct heap_at_dump sides[2], struct error *err)
{
    struct owner_list list = {0};
    if (owner_list_add(&list, sides[0], err) && owner_list_add_base(&list, sides[1], err))
        owner_list_sort(&list);
    json_t *json =
        json_pack("{so sI sI so so}", "name", json_of_text(sides[0].heap->name), "size",
                  size_at(sides[0]), "base_size", size_at(sides[1]), "owners",
                  owners_json(&list, true, MOST_OWNERS), "graph", graph_json(sides, err));
    owner_list_destroy(&list);
    return json;
}

/* Its number is 0 if the recording has no such dump. A process of that name comes first. */
static struct heap_at_dump find_side(const struct page_data *data, const char *process,
                                     const char *heap)
{
    struct heap_choice choice = {0};
    if (!heap_choose(&data->catalog, &(struct heap_query){process, heap}, &choice,
                     &(struct error){0}) &&
        !heap_choose(&data->catalog, &(struct heap_query){NULL, heap}, &choice, &(struct error){0}))
        choice.heap = NULL;
    return (struct heap_at_dump){data->db, choice.heap,
                                 choice.heap ? heap_last_whole(choice.heap) : 0};
}

/* The app's leaks among `these`, each with whether `those` has it too. */
static json_t *leaks_json(const struct dead_findings *these, const struct dead_findings *those)
{
    json_t *list = json_array();
    for (size_t i = 0; i < these->all.count && dead_finding_fails(&these->all.at[i]); i++)
        list = json_push(
            list, json_with(dead_finding_json(&these->all.at[i], false), "in_both",
                            json_boolean(dead_findings_know(those, &these->all.at[i].leak))));
    return list;
}

json_t *page_changes(struct page_data *data, struct page_data *base, const char *base_input,
                     struct error *err)
{
    static const char *const names[] = {"java", "native"};
    json_t *heaps = json_array();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct heap_at_dump sides[2] = {find_side(data, NULL, names[i])};
        sides[1] = find_side(base, sides[0].heap ? sides[0].heap->process : NULL, names[i]);
        if (sides[0].number && sides[1].number)
            heaps = json_push(heaps, heap_json(sides, err));
    }
    struct overview overview;
    overview_load_problems(&overview, base->db, err);
    const struct dead_findings *now = &data->findings.dead, *before = &base->findings.dead;
    bool compares_dead = now->searched_dumps && before->searched_dumps && !before->lacks_objects;
    json_t *json = json_pack("{so sb so so}", "input", json_of_text(base_input), "whole",
                             overview.whole, "heaps", heaps, "dead",
                             compares_dead ? json_pack("{so so}", "now", leaks_json(now, before),
                                                       "before", leaks_json(before, now))
                                           : json_null());
    overview_destroy(&overview);
    return json;
}
