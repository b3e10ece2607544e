#include "report/leaks/parts.h"

#include "base/text.h"
#include "heaprules/names.h"

enum {
    SPARKLINE_WIDTH = 24,
    LOWEST_BLOCK = 0x2581,
    STEPS_AT_START = 5,
    STEPS_BEFORE = 8,
    STEPS_AFTER = 4,
};

void line_end(struct buf *out, struct buf *line)
{
    text_add_printable(out, buf_bytes(line));
    buf_add_char(out, '\n');
    out->failed |= line->failed;
    line->size = 0;
}

void sparkline_add(struct buf *out, const int64_t *values, size_t count)
{
    double least = count ? (double)values[0] : 0, greatest = least;
    for (size_t i = 0; i < count; i++) {
        least = MIN_OF(least, (double)values[i]);
        greatest = MAX_OF(greatest, (double)values[i]);
    }
    size_t width = MIN_OF(count, SPARKLINE_WIDTH);
    for (size_t i = 0; i < width; i++) {
        double value = (double)values[width > 1 ? i * (count - 1) / (width - 1) : 0];
        double share = greatest > least ? (value - least) / (greatest - least) : 0;
        utf8_add(out, LOWEST_BLOCK + (uint32_t)(share * 7.999));
    }
}

static bool is_app_step(const struct frame_table *frames, const step_vec *path, size_t index)
{
    return frames->frames.at[path->at[index].frame].origin == ORIGIN_APP;
}

/* A path from a root keeps its start, since that is where the hold begins. A stack keeps the app's
 * callers, between which Android's runtime has many frames of its own. */
static bool is_shown(const struct frame_table *frames, const step_vec *path, size_t index,
                     size_t named, bool is_stack)
{
    if (index >= named)
        return index <= named + STEPS_AFTER;
    if (!is_stack || !is_app_step(frames, path, named))
        return index + STEPS_BEFORE >= named || (!is_stack && index < STEPS_AT_START);
    size_t nearer = 0;
    for (size_t i = index + 1; i < named && nearer < STEPS_BEFORE; i++)
        nearer += is_app_step(frames, path, i);
    return nearer < STEPS_BEFORE && is_app_step(frames, path, index);
}

static const char *step_name(const struct frame_table *frames, const step_vec *path, size_t index)
{
    return frames->frames.at[path->at[index].frame].name;
}

/* How a class came to be loaded tells nothing, and nor do the insides of a collection. */
static bool is_folded(const struct frame_table *frames, const step_vec *path, size_t index,
                      size_t named)
{
    for (size_t i = index + 1; i <= named; i++)
        if (class_is_statics(step_name(frames, path, i)))
            return true;
    return index && index != named && class_is_container(step_name(frames, path, index - 1)) &&
           class_is_container(step_name(frames, path, index));
}

void path_add_lines(struct buf *out, const struct frame_table *frames, const step_vec *path,
                    size_t named, const char *root)
{
    struct buf line = {0};
    for (size_t i = 0; i < path->count; i++) {
        if (*root && is_folded(frames, path, i, named))
            continue;
        size_t end = i;
        while (end < path->count && !is_shown(frames, path, end, named, !*root))
            end++;
        if (end - i > 1) {
            buf_printf(out, "       ... %zu more\n", end - i);
            i = end - 1;
            continue;
        }
        struct step step = path->at[i];
        buf_add_text(&line, i == named ? "     > " : "       ");
        if (*root && i && class_is_statics(step_name(frames, path, i)))
            step.field = "";
        else if (*root && i && class_is_container(step_name(frames, path, i - 1)))
            step.field = field_is_key(step.field) ? "key" : "element";
        step_add_text(&line, frames, &step);
        if (i == 0 && *root)
            buf_printf(&line, " (%s)", root);
        line_end(out, &line);
    }
    buf_destroy(&line);
}

static json_t *step_json(const struct frame_table *frames, const struct step *step)
{
    const struct frame *frame = &frames->frames.at[step->frame];
    struct site site = step->site == NONE ? (struct site){""} : frames->sites.at[step->site];
    return json_pack("{so ss so so so so}", "name", json_of_text(frame->name), "origin",
                     origin_name(frame->origin), "library", json_of_optional_text(frame->library),
                     "file", json_of_optional_text(site.file), "line",
                     site.line ? json_integer(site.line) : json_null(), "field",
                     json_of_optional_text(step->field));
}

json_t *json_with_path(json_t *object, const struct frame_table *frames, const step_vec *path)
{
    json_t *texts = json_array(), *steps = json_array();
    struct buf text = {0};
    for (size_t i = 0; i < path->count; i++) {
        text.size = 0;
        step_add_text(&text, frames, &path->at[i]);
        texts = json_push(texts, text.failed ? NULL : json_of_bytes(buf_bytes(&text)));
        steps = json_push(steps, step_json(frames, &path->at[i]));
    }
    buf_destroy(&text);
    return json_with(json_with(object, "path", texts), "frames", steps);
}
