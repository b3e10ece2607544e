/* Filters, trees and their writers. browser/model.test.js runs data/rule-cases.json too. */
#include "analysis/history_builder.h"
#include "base/fault.h"
#include "base/json.h"
#include "check.h"
#include "report/graph/boxes.h"
#include "report/graph/graph.h"
#include "report/graph/palette.h"

struct fixture {
    json_t *cases;
    struct heap heap;
    struct catalog catalog;
    struct frame_table frames;
    struct history history;
    struct tree_source source;
};

static const char *text_at(json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static uint32_t add_frame(struct fixture *fixture, json_t *described)
{
    struct error err = {0};
    uint32_t index = frame_add_function(&fixture->frames, text_at(described, "name"),
                                        text_at(described, "path"), &err);
    const struct frame *frame = &fixture->frames.frames.at[index];
    assert_string_equal(frame->short_name, text_at(described, "short_name"));
    assert_string_equal(frame->library, text_at(described, "library"));
    assert_string_equal(frame->package, text_at(described, "package"));
    assert_string_equal(origin_name(frame->origin), text_at(described, "origin"));
    return index;
}

static int set_up(void **state)
{
    struct error err = {0};
    struct fixture *fixture = *state = mem_new(1, sizeof *fixture, &err);
    fixture->cases = json_load_file(TESTS_DIR "/data/rule-cases.json", 0, NULL);
    assert_non_null(fixture->cases);
    fixture->heap = (struct heap){HEAP_NATIVE, "native", .process = "shop"};
    assert_ok(vec_push(&fixture->heap.dumps, ((struct dump){.whole = true}), &err), &err);
    fixture->history = (struct history){&fixture->heap, &fixture->frames};
    fixture->source = (struct tree_source){&fixture->history, span_at(&fixture->heap, 1)};

    struct history_builder builder = {&fixture->history};
    assert_ok(history_add_root(&builder, &err), &err);
    json_t *frames = json_object_get(fixture->cases, "frames"), *weight;
    const char *stack;
    json_object_foreach(json_object_get(fixture->cases, "stacks"), stack, weight)
    {
        uint32_t node = 0;
        for (struct bytes rest = bytes_of_text(stack); rest.size > 0;) {
            struct bytes key = bytes_cut(&rest, ';');
            char *name = mem_copy(key.data, key.size, &err);
            node = history_add_node(&builder, node,
                                    add_frame(fixture, json_object_get(frames, name)), &err);
            free(name);
        }
        history_add_change(&builder, (struct change){node, json_integer_value(weight)}, &err);
    }
    assert_ok(history_end_dump(&builder, &err), &err);
    history_builder_destroy(&builder);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    history_destroy(&fixture->history);
    frame_table_destroy(&fixture->frames);
    vec_free(&fixture->heap.dumps);
    json_decref(fixture->cases);
    free(fixture);
    return 0;
}

/* As a diff, it compares the stacks with nothing. */
static bool write_graph(struct fixture *fixture, const struct filter *filter,
                        enum graph_format format, bool as_diff, struct buf *out, struct error *err)
{
    struct filter_plan plan;
    struct tree tree = {0};
    struct graph_side side = {"run.db", &fixture->catalog, fixture->source};
    struct graph graph = {&tree, side, side, filter};
    graph.base.source.span.to = 0;
    bool ok =
        filter_plan_init(&plan, filter, &fixture->frames, err) &&
        tree_build(&tree, &plan, &graph.now.source, as_diff ? &graph.base.source : NULL, err) &&
        graph_write(&graph, format, out, err) && buf_check(out, err);
    tree_destroy(&tree);
    filter_plan_destroy(&plan);
    return ok;
}

static text_vec patterns_at(json_t *filter, const char *key)
{
    struct error err = {0};
    text_vec patterns = {0};
    json_t *list = json_object_get(filter, key);
    for (size_t i = 0; i < json_array_size(list); i++)
        assert_ok(vec_push(&patterns, json_string_value(json_array_get(list, i)), &err), &err);
    return patterns;
}

static void check_case(struct fixture *fixture, json_t *one)
{
    json_t *given = json_object_get(one, "filter");
    struct filter filter = {patterns_at(given, "focus"),
                            patterns_at(given, "ignore"),
                            patterns_at(given, "hide"),
                            patterns_at(given, "show_from"),
                            .inverted = json_is_true(json_object_get(given, "inverted")),
                            .raw = json_is_true(json_object_get(given, "raw"))};
    if (*text_at(given, "group"))
        filter.group =
            strcmp(text_at(given, "group"), "package") == 0 ? GROUP_PACKAGE : GROUP_LIBRARY;

    struct error err = {0};
    struct buf folded = {0};
    assert_ok(write_graph(fixture, &filter, GRAPH_FOLDED, false, &folded, &err), &err);
    json_t *found = json_object();
    size_t lines = 0;
    for (struct bytes rest = buf_bytes(&folded); rest.size > 0; lines++) {
        struct bytes line = bytes_cut(&rest, '\n');
        char *stack = mem_copy(line.data, line.size, &err), *space = strrchr(stack, ' ');
        *space = '\0';
        json_object_set_new(found, stack, json_integer(strtoll(space + 1, NULL, 10)));
        free(stack);
    }
    if (!json_equal(found, json_object_get(one, "folded")) || lines != json_object_size(found))
        fail_msg("\"%s\" gave:\n%s", text_at(one, "name"), buf_text(&folded));
    json_decref(found);
    buf_destroy(&folded);
    vec_free(&filter.focus);
    vec_free(&filter.ignore);
    vec_free(&filter.hide);
    vec_free(&filter.show_from);
}

static void filters_do_what_the_table_of_cases_says(void **state)
{
    struct fixture *fixture = *state;
    json_t *cases = json_object_get(fixture->cases, "cases");
    assert_true(json_array_size(cases) > 0);
    for (size_t i = 0; i < json_array_size(cases); i++)
        check_case(fixture, json_array_get(cases, i));
}

#define FOR_EACH_ROW(key)                                                                          \
    size_t index;                                                                                  \
    json_t *row, *rows = json_object_get(((struct fixture *)*state)->cases, key);                  \
    assert_true(json_array_size(rows) > 0);                                                        \
    json_array_foreach(rows, index, row)

static void check_texts(const struct pattern *pattern, json_t *texts, bool expected)
{
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        if (pattern_matches_text(pattern, text) != expected)
            fail_msg("'%s' should %s '%s'", pattern->text, expected ? "match" : "miss", text);
    }
}

static void patterns_match_what_the_table_says(void **state)
{
    FOR_EACH_ROW("patterns")
    {
        struct pattern pattern;
        pattern_init(&pattern, text_at(row, "pattern"));
        check_texts(&pattern, json_object_get(row, "matches"), true);
        check_texts(&pattern, json_object_get(row, "misses"), false);
        pattern_destroy(&pattern);
    }
}

static int64_t number_in(json_t *row, size_t i)
{
    return json_integer_value(json_array_get(row, i));
}

static const char *text_in(json_t *row, size_t i)
{
    return json_string_value(json_array_get(row, i));
}

static void check_labels(void **state, const char *key, struct label (*label)(int64_t))
{
    FOR_EACH_ROW(key)
    {
        struct label found = label(number_in(row, 0));
        assert_string_equal(found.text, text_in(row, 1));
    }
}

static void numbers_and_colours_are_those_of_the_table(void **state)
{
    check_labels(state, "sizes", size_label);
    check_labels(state, "counts", count_label);
    check_labels(state, "durations", duration_label);
    FOR_EACH_ROW("change_colors")
    {
        assert_int_equal(colour_of_change(number_in(row, 0), number_in(row, 1)),
                         strtol(text_in(row, 2) + 1, NULL, 16));
    }
}

static void colour_keys_are_those_of_the_table(void **state)
{
    FOR_EACH_ROW("color_keys")
    {
        const struct colour_meaning *key = colour_key(index == 1);
        for (size_t i = 0; i < json_array_size(row); i++, key++) {
            assert_int_equal(key->colour, strtol(text_in(json_array_get(row, i), 0) + 1, NULL, 16));
            assert_string_equal(key->meaning, text_in(json_array_get(row, i), 1));
        }
        assert_null(key->meaning);
    }
}

static void small_boxes_merge_and_keep_the_totals(void **state)
{
    struct fixture *fixture = *state;
    struct error err = {0};
    struct filter_plan plan;
    struct tree tree = {0};
    box_vec boxes = {0};
    assert_ok(filter_plan_init(&plan, &(struct filter){0}, &fixture->frames, &err) &&
                  tree_build(&tree, &plan, &fixture->source, NULL, &err),
              &err);
    int64_t *widths = box_widths(&tree, &err);
    assert_int_equal(box_least_width(&tree, widths, 1000), 1);
    assert_int_equal(box_least_width(&tree, widths, 3), 32);
    assert_ok(boxes_lay_out(&boxes, &tree, widths, 5, &err), &err);

    int64_t selves = 0;
    for (size_t i = 0; i < boxes.count; i++) {
        const struct box *box = &boxes.at[i];
        selves += box->now.self;
        assert_true(box->merged ? box->merged == 2 && box->width == 7 : box->width >= 5);
    }
    assert_int_equal(selves, 127);
    vec_free(&boxes);
    free(widths);
    tree_destroy(&tree);
    filter_plan_destroy(&plan);
}

static void every_format_survives_each_failed_allocation(void **state)
{
    const char *patterns[] = {"^mall"};
    struct filter filter = {.hide = {patterns, 1}, .inverted = true};
    for (enum graph_format format = GRAPH_SVG; format <= GRAPH_TABLE; format++) {
        struct error err = {0};
        struct buf whole = {0};
        assert_ok(write_graph(*state, &filter, format, true, &whole, &err), &err);
        bool struck = true;
        for (long step = 1; struck; step++) {
            struct buf out = {0};
            error_clear(&err);
            fault_arm(FAULT_ALLOCATE, step);
            bool ok = write_graph(*state, &filter, format, true, &out, &err);
            struck = !fault_is_armed(FAULT_ALLOCATE);
            fault_arm(FAULT_ALLOCATE, 0);
            assert_true(ok ? bytes_equal(buf_bytes(&out), buf_bytes(&whole))
                           : err.kind == ERROR_MEMORY);
            buf_destroy(&out);
        }
        buf_destroy(&whole);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_do_what_the_table_of_cases_says),
        cmocka_unit_test(patterns_match_what_the_table_says),
        cmocka_unit_test(numbers_and_colours_are_those_of_the_table),
        cmocka_unit_test(colour_keys_are_those_of_the_table),
        cmocka_unit_test(small_boxes_merge_and_keep_the_totals),
        cmocka_unit_test(every_format_survives_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
