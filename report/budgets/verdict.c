#include "report/budgets/verdict.h"

#include "base/text.h"
#include "report/leaks/parts.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

static const char *const headlines[] = {[OUTCOME_PASS] = "Within budget",
                                        [OUTCOME_INCONCLUSIVE] = "Inconclusive",
                                        [OUTCOME_FAIL] = "Over budget"};
static const char *const tags[] = {
    [OUTCOME_PASS] = "pass", [OUTCOME_INCONCLUSIVE] = "INCONCLUSIVE", [OUTCOME_FAIL] = "FAIL"};

typedef void escape_function(struct buf *out, struct bytes text);

static void add_lines(struct buf *out, const char *prefix, const text_vec *lines,
                      escape_function *escape)
{
    for (size_t i = 0; i < lines->count; i++) {
        buf_add_text(out, prefix);
        escape(out, bytes_of_text(lines->at[i]));
        buf_add_char(out, '\n');
    }
}

static size_t count_results(const struct verdict *verdict, enum outcome outcome)
{
    size_t count = 0;
    for (size_t i = 0; i < verdict->results.count; i++)
        count += verdict->results.at[i].outcome == outcome;
    return count;
}

static void add_drift(struct buf *out, const struct drift *drift, escape_function *escape)
{
    int64_t first = drift->sizes.at[0], last = vec_last(&drift->sizes);
    buf_printf(out, "%s ", drift->name);
    sparkline_add(out, drift->sizes.at, drift->sizes.count);
    buf_printf(out, " %s", size_label(last).text);
    if (drift->native)
        buf_printf(out, " (%s of it registered native memory)", size_label(drift->native).text);
    if (drift->sizes.count == 1) {
        buf_add_text(out, ", the first run of its kind\n");
        return;
    }
    buf_printf(out, ", %s", size_change_label(last - first).text);
    if (first > 0)
        buf_printf(out, " (%+.1f%%)", 100 * (double)(last - first) / (double)first);
    buf_printf(out, " over %zu runs since ", drift->sizes.count);
    escape(out, bytes_of_text(drift->first_label));
    buf_add_char(out, '\n');
}

/* What follows the results: a heading, then a line for each thing, after `prefix`. */
static void add_appendix(struct buf *out, const struct check_report *report, const char *prefix,
                         escape_function *escape)
{
    if (report->verdict->allowed.count)
        buf_add_text(out, "\nLeft out by --allow:\n");
    add_lines(out, prefix, &report->verdict->allowed, escape);
    if (report->drifts->all.count)
        buf_add_text(out, "\nPeaks over the latest runs:\n");
    for (size_t i = 0; i < report->drifts->all.count; i++) {
        if (report->drifts->all.at[i].sizes.count) {
            buf_add_text(out, prefix);
            add_drift(out, &report->drifts->all.at[i], escape);
        }
    }
}

void verdict_write_text(struct buf *out, const struct check_report *report)
{
    const struct verdict *verdict = report->verdict;
    const char *indent =
        count_results(verdict, OUTCOME_INCONCLUSIVE) ? "                " : "        ";
    for (size_t i = 0; i < verdict->results.count; i++) {
        const struct result *result = &verdict->results.at[i];
        buf_printf(out, "%-*s", (int)strlen(indent) - 2, tags[result->outcome]);
        text_add_printable(out, bytes_of_text(result->name));
        buf_add_text(out, ": ");
        text_add_printable(out, bytes_of_text(result->summary));
        buf_add_char(out, '\n');
        add_lines(out, indent, &result->causes, text_add_printable);
        add_lines(out, indent, &result->notes, text_add_printable);
    }
    add_appendix(out, report, "  ", text_add_printable);
    buf_printf(out, "\n%s\n", headlines[verdict->outcome]);
}

/* As an entity, a character means nothing to Markdown, to a table or to HTML. */
static void add_markdown(struct buf *out, struct bytes text)
{
    struct buf line = {0};
    text_add_printable(&line, text);
    for (size_t i = 0; i < line.size; i++) {
        char c = line.data[i];
        bool is_inside_word = i > 0 && i + 1 < line.size &&
                              isalnum((unsigned char)line.data[i - 1]) &&
                              isalnum((unsigned char)line.data[i + 1]);
        if (strchr("<&@", c) || (c == '>' && i == 0))
            buf_printf(out, "&#%d;", c);
        else if (strchr("\\`*[]|~$#!", c) || (c == '_' && !is_inside_word))
            buf_printf(out, "\\%c", c);
        else
            buf_add_char(out, c);
    }
    out->failed |= line.failed;
    buf_destroy(&line);
}

void verdict_write_markdown(struct buf *out, const struct check_report *report)
{
    const struct verdict *verdict = report->verdict;
    buf_printf(out, "### Memory: %s (", headlines[verdict->outcome]);
    add_markdown(out, bytes_of_text(report->title));
    buf_add_text(out, ")\n\n| Result | Budget | Measured |\n|---|---|---|\n");
    for (size_t i = 0; i < verdict->results.count; i++) {
        const struct result *result = &verdict->results.at[i];
        buf_printf(out, result->outcome == OUTCOME_PASS ? "| %s | " : "| **%s** | ",
                   tags[result->outcome]);
        add_markdown(out, bytes_of_text(result->name));
        buf_add_text(out, " | ");
        add_markdown(out, bytes_of_text(result->summary));
        buf_add_text(out, " |\n");
    }
    for (size_t i = 0; i < verdict->results.count; i++) {
        const struct result *result = &verdict->results.at[i];
        if (result->causes.count + result->notes.count == 0)
            continue;
        buf_add_text(out, "\n#### ");
        add_markdown(out, bytes_of_text(result->name));
        buf_add_char(out, '\n');
        add_lines(out, "- ", &result->causes, add_markdown);
        add_lines(out, "- ", &result->notes, add_markdown);
    }
    add_appendix(out, report, "- ", add_markdown);
    buf_add_char(out, '\n');
}

static void add_attribute(struct buf *out, const char *name, const char *value)
{
    buf_printf(out, " %s=\"", name);
    text_add_markup(out, bytes_of_text(value));
    buf_add_char(out, '"');
}

static void add_test_case(struct buf *out, const struct result *result)
{
    buf_add_text(out, "    <testcase classname=\"heaplapse\"");
    add_attribute(out, "name", result->name);
    buf_add_text(out, ">\n");
    if (result->outcome != OUTCOME_PASS) {
        const char *element = result->outcome == OUTCOME_FAIL ? "failure" : "error";
        buf_printf(out, "      <%s", element);
        add_attribute(out, "type", result->outcome == OUTCOME_FAIL ? result->kind : "inconclusive");
        add_attribute(out, "message", result->summary);
        buf_add_char(out, '>');
        add_lines(out, "", &result->causes, text_add_markup);
        buf_printf(out, "</%s>\n", element);
    }
    buf_add_text(out, "      <system-out>");
    text_add_markup(out, bytes_of_text(result->summary));
    buf_add_char(out, '\n');
    add_lines(out, "", &result->notes, text_add_markup);
    buf_add_text(out, "</system-out>\n    </testcase>\n");
}

void verdict_write_junit(struct buf *out, const struct check_report *report)
{
    const struct verdict *verdict = report->verdict;
    buf_add_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite");
    add_attribute(out, "name", report->title);
    buf_printf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"0\">\n",
               verdict->results.count, count_results(verdict, OUTCOME_FAIL),
               count_results(verdict, OUTCOME_INCONCLUSIVE));
    for (size_t i = 0; i < verdict->results.count; i++)
        add_test_case(out, &verdict->results.at[i]);
    buf_add_text(out, "    <system-out>");
    add_appendix(out, report, "", text_add_markup);
    buf_add_text(out, "</system-out>\n  </testsuite>\n</testsuites>\n");
}

static json_t *lines_json(const text_vec *lines)
{
    json_t *array = json_array();
    for (size_t i = 0; i < lines->count; i++)
        array = json_push(array, json_of_text(lines->at[i]));
    return array;
}

/* The key ends in the unit: "measured_bytes", "limit_bytes_per_second". */
static json_t *with_amount(json_t *object, const char *name, const char *unit, double value)
{
    char key[48];
    snprintf(key, sizeof key, "%s_%s", name, unit);
    return json_with(object, key,
                     strstr(unit, "_per_") ? json_real(value)
                                           : json_integer(llround(fmin(value, 0x1p62))));
}

static json_t *result_json(const struct result *result)
{
    json_t *object = json_pack("{so ss ss so}", "name", json_of_text(result->name), "kind",
                               result->kind, "outcome", outcome_name(result->outcome), "summary",
                               json_of_text(result->summary));
    if (result->unit) {
        object = with_amount(object, "measured", result->unit, result->measured);
        object = with_amount(object, "limit", result->unit, result->limit);
        if (result->has_native)
            object = with_amount(object, "registered_native", result->unit, result->native);
    }
    if (result->heap) {
        object = json_with(object, "process", json_of_optional_text(result->heap->process));
        object = json_with(object, "pid", json_integer(result->heap->pid));
    }
    if (result->dump)
        object = json_with(object, "dump", json_integer(result->dump));
    object = json_with(object, "covered_share", json_real(result->covered));
    object = json_with(object, "causes", lines_json(&result->causes));
    return json_with(object, "notes", lines_json(&result->notes));
}

static json_t *drift_json(const struct drift *drift)
{
    json_t *sizes = json_array();
    for (size_t i = 0; i < drift->sizes.count; i++)
        sizes = json_push(sizes, json_integer(drift->sizes.at[i]));
    return json_pack("{ss so so}", "name", drift->name, "first_label",
                     json_of_text(drift->first_label), "sizes_bytes", sizes);
}

json_t *verdict_json(const struct check_report *report)
{
    const struct verdict *verdict = report->verdict;
    json_t *results = json_array(), *drifts = json_array();
    for (size_t i = 0; i < verdict->results.count; i++)
        results = json_push(results, result_json(&verdict->results.at[i]));
    for (size_t i = 0; i < report->drifts->all.count; i++)
        drifts = json_push(drifts, drift_json(&report->drifts->all.at[i]));
    return json_pack("{ss so so so}", "outcome", outcome_name(verdict->outcome), "budgets", results,
                     "allowed", lines_json(&verdict->allowed), "history", drifts);
}
