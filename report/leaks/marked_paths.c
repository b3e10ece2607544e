#include "report/leaks/marked_paths.h"

#include "analysis/dead/dead.h"
#include "base/text.h"
#include "heaprules/names.h"
#include "report/leaks/parts.h"

enum { MOST_PATHS = 5 }; /* further holders are only named */

static void add_step(struct buf *out, const struct marked_step *step, bool is_root,
                     bool with_details)
{
    const char *detail = with_details ? step->detail : "";
    if (!is_root && !*step->field && strcmp(step->class, "...") != 0) {
        buf_printf(out, "%s -> ", *detail ? detail : "element");
        detail = "";
    } else if (*step->field) {
        buf_printf(out, "%s -> ", step->field);
    }
    struct bytes statics = class_of_statics(step->class);
    if (statics.size)
        buf_printf(out, "class %.*s", (int)statics.size, (const char *)statics.data);
    else
        buf_add_text(out, step->class);
    if (*detail)
        buf_printf(out, " (%s)", detail);
}

void marked_paths_write_text(struct buf *out, const marked_path_vec *paths)
{
    struct buf line = {0};
    for (size_t i = 0; i < paths->count; i++) {
        const struct marked_path *path = &paths->at[i];
        buf_printf(&line, "    %s by %s%s", i ? "and" : "held", path->holder,
                   strength_remark(path->strength));
        line_end(out, &line);
        for (size_t j = 0; i < MOST_PATHS && j < path->steps.count; j++) {
            const struct marked_step *step = &path->steps.at[j];
            buf_printf(&line, "     %c %-7s ", step->is_suspect ? '>' : ' ',
                       liveness_names[step->liveness]);
            add_step(&line, step, j == 0, true);
            line_end(out, &line);
        }
    }
    if (paths->count == MAX_HOLDERS)
        buf_add_text(out, "    and perhaps by more\n");
    buf_destroy(&line);
}

static json_t *texts_json(const struct marked_path *path, bool with_details)
{
    json_t *texts = json_array();
    struct buf text = {0};
    for (size_t i = 0; i < path->steps.count; i++) {
        text.size = 0;
        add_step(&text, &path->steps.at[i], i == 0, with_details);
        texts = json_push(texts, text.failed ? NULL : json_of_bytes(buf_bytes(&text)));
    }
    buf_destroy(&text);
    return texts;
}

static json_t *path_json(const struct marked_path *path, bool with_details)
{
    json_t *steps = json_array();
    for (size_t i = 0; i < path->steps.count; i++) {
        const struct marked_step *step = &path->steps.at[i];
        steps = json_push(
            steps, json_pack("{so so so ss sb}", "field", json_of_optional_text(step->field),
                             "class", json_of_text(step->class), "detail",
                             json_of_optional_text(with_details ? step->detail : ""), "state",
                             liveness_names[step->liveness], "suspect", step->is_suspect));
    }
    const char *remark = strength_remark(path->strength);
    return json_pack("{so ss so so}", "holder", json_of_text(path->holder), "strength",
                     strength_names[path->strength], "remark",
                     json_of_optional_text(remark + (*remark == ' ')), "steps", steps);
}

json_t *json_with_marked_paths(json_t *object, const marked_path_vec *paths, bool with_details)
{
    json_t *holders = json_array(), *all = json_array();
    for (size_t i = 0; i < paths->count; i++) {
        holders = json_push(holders, json_of_text(paths->at[i].holder));
        all = json_push(all, path_json(&paths->at[i], with_details));
    }
    object = json_with(object, "holders", holders);
    object = json_with(object, "path", texts_json(&paths->at[0], with_details));
    return json_with(object, "paths", all);
}
