#include "cli/fleet/survey.h"

#include "base/table.h"
#include "cli/terminal/console.h"

const char *const survey_format_names[] = {"text", "json", "ndjson", NULL};

struct survey_group {
    json_t *worst; /* the row that is largest */
    const char *worst_path, *last_path;
    i64_vec sizes; /* in each recording that has it */
    int64_t median;
};

struct survey_tally {
    const struct survey *survey;
    struct intern keys;
    VEC(struct survey_group) groups; /* by key */
};

static const char *text_of(const json_t *row, const char *key)
{
    const char *text = json_string_value(json_object_get(row, key));
    return text ? text : "";
}

static int64_t bytes_in(const json_t *row)
{
    return json_integer_value(json_object_get(row, "bytes"));
}

/* A recording with several lifetimes may have a row twice. It counts once, at its largest. */
static bool add_row(struct survey_tally *tally, json_t *row, const char *path, struct error *err)
{
    const char *signature = text_of(row, "signature");
    char *key = mem_format(err, "%s %s", text_of(row, "heap"),
                           *signature ? signature : text_of(row, "name"));
    uint32_t index = key ? intern_add_text(&tally->keys, key, err) : NONE;
    free(key);
    if (index == NONE || !vec_resize(&tally->groups, intern_count(&tally->keys), err))
        return false;
    struct survey_group *group = &tally->groups.at[index];
    if (group->last_path != path && !vec_push(&group->sizes, 0, err))
        return false;
    group->last_path = path;
    vec_last(&group->sizes) = MAX_OF(vec_last(&group->sizes), bytes_in(row));
    if (!group->worst || bytes_in(row) > bytes_in(group->worst)) {
        json_decref(group->worst);
        group->worst = json_incref(row);
        group->worst_path = path;
    }
    return true;
}

static bool examine(void *context, struct fleet_member *member, struct error *err)
{
    struct survey_tally *tally = context;
    const struct survey *survey = tally->survey;
    json_t *rows = survey->rows_of(survey->settings, member->input.db, err);
    struct buf lines = {0};
    if (!rows)
        return error_out_of_memory(err);
    fleet_await_turn(member);
    for (size_t i = 0; i < json_array_size(rows) && !error_is_set(err); i++) {
        json_t *row = json_array_get(rows, i);
        if (survey->format == SURVEY_NDJSON)
            json_add_line(&lines, json_with(json_incref(row), "input", json_of_text(member->path)));
        else
            add_row(tally, row, member->path, err);
    }
    json_decref(rows);
    return console_print(&lines, err);
}

static int compare_sizes(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

int64_t median_of(i64_vec *values)
{
    vec_sort(values, compare_sizes);
    return values->at[values->count / 2];
}

/* By what they cost the fleet. */
static int compare_survey_groups(const void *a, const void *b)
{
    const struct survey_group *x = a, *y = b;
    int order = COMPARE((double)y->median * (double)y->sizes.count,
                        (double)x->median * (double)x->sizes.count);
    return order ? order : strcmp(text_of(x->worst, "name"), text_of(y->worst, "name"));
}

static void write_text(struct buf *out, const struct survey_tally *tally, const struct fleet *fleet)
{
    static const char *const headings[] = {"Recordings", "Median", "Worst", "What", "Worst in"};
    size_t read = fleet_read_count(fleet), count = tally->groups.count,
           limit = tally->survey->limit;
    const char *noun = tally->survey->noun;
    buf_printf(out, "%s %.*s in %s recording%s", count ? count_label((int64_t)count).text : "No",
               (int)strlen(noun) - (count == 1), noun, count_label((int64_t)read).text,
               plural((int64_t)read));
    if (fleet->unread.count)
        buf_printf(out, "; %zu more could not be used", fleet->unread.count);
    buf_add_text(out, count ? "\n\n" : "\n");
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&table, headings[i], i < 3 ? ALIGN_RIGHT : ALIGN_LEFT);
    for (size_t i = 0; i < MIN_OF(count, limit); i++) {
        const struct survey_group *group = &tally->groups.at[i];
        const char *signature = text_of(group->worst, "signature");
        table_add_cell(&table, count_label((int64_t)group->sizes.count).text);
        table_add_cell(&table, size_label(group->median).text);
        table_add_cell(&table, size_label(bytes_in(group->worst)).text);
        table_printf(&table, "%s (%s)", text_of(group->worst, "name"),
                     *signature ? signature : text_of(group->worst, "heap"));
        table_add_cell(&table, group->worst_path);
    }
    if (count)
        table_write(&table, "", out);
    if (count > limit)
        buf_printf(out, "and %zu smaller, which --top shows\n", count - limit);
    table_destroy(&table);
}

static json_t *tally_json(const struct survey_tally *tally, const struct fleet *fleet)
{
    json_t *groups = json_array(), *unread = json_array();
    for (size_t i = 0; i < tally->groups.count; i++) {
        const struct survey_group *group = &tally->groups.at[i];
        json_t *json = json_pack("{sI sI sI so}", "recording_count", (json_int_t)group->sizes.count,
                                 "median_bytes", (json_int_t)group->median, "worst_bytes",
                                 (json_int_t)bytes_in(group->worst), "worst_input",
                                 json_of_text(group->worst_path));
        json_object_del(group->worst, "bytes");
        for (void *at = json_object_iter(group->worst); at;
             at = json_object_iter_next(group->worst, at))
            json =
                json_with(json, json_object_iter_key(at), json_incref(json_object_iter_value(at)));
        groups = json_push(groups, json);
    }
    for (size_t i = 0; i < fleet->unread.count; i++)
        unread =
            json_push(unread, json_pack("{so so}", "input", json_of_text(fleet->unread.at[i].path),
                                        "cause", json_of_text(fleet->unread.at[i].cause)));
    return json_pack("{sI so so}", "recording_count", (json_int_t)fleet_read_count(fleet),
                     tally->survey->noun, groups, "unread", unread);
}

static enum exit_code survey_fleet(const struct survey *survey, const char *path,
                                   const struct input_options *options, struct error *err)
{
    struct survey_tally tally = {survey};
    struct fleet fleet = {examine, &tally, options};
    struct buf out = {0};
    if (fleet_run(&fleet, path, err) && survey->format != SURVEY_NDJSON) {
        for (size_t i = 0; i < tally.groups.count; i++)
            tally.groups.at[i].median = median_of(&tally.groups.at[i].sizes);
        vec_sort(&tally.groups, compare_survey_groups);
        if (survey->format == SURVEY_JSON)
            json_add_document(&out, tally_json(&tally, &fleet));
        else
            write_text(&out, &tally, &fleet);
        console_print(&out, err);
    }
    enum exit_code code = fleet_exit_code(&fleet);
    for (size_t i = 0; i < tally.groups.count; i++) {
        json_decref(tally.groups.at[i].worst);
        vec_free(&tally.groups.at[i].sizes);
    }
    vec_free(&tally.groups);
    intern_destroy(&tally.keys);
    fleet_destroy(&fleet);
    return code;
}

enum exit_code survey_run(const struct survey *survey, const char *path,
                          const struct input_options *options, struct error *err)
{
    if (survey->format == SURVEY_NDJSON || path_is_folder(path))
        return survey_fleet(survey, path, options, err);
    struct input input;
    struct catalog catalog = {0};
    if (input_open(&input, path, options, err) && catalog_load(&catalog, input.db, err))
        survey->print(survey->settings, &input, &catalog, err);
    enum exit_code code = input_exit_code(&input);
    catalog_destroy(&catalog);
    input_close(&input);
    return code;
}
