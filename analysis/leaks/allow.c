#include "analysis/leaks/allow.h"

#include "analysis/filter.h"
#include "analysis/leaks/stacks.h"
#include "base/text.h"
#include "heaprules/names.h"

static bool text_is_allowed(const struct pattern *pattern, const char *text)
{
    struct frame frame = {.name = text, .short_name = text, .library = ""};
    return *text && (pattern_matches(pattern, &frame) || text_matches_glob(text, pattern->text));
}

/* Allocators, collections and class loaders are on nearly every path. If they could match, a word
 * such as "Loader" would hide every suspect. */
static bool step_is_allowed(const struct pattern *pattern, const struct frame *frame,
                            const char *field)
{
    if (!class_is_runtime(field) && text_is_allowed(pattern, field))
        return true;
    return !frame_is_allocation_helper(frame) && !class_is_runtime(frame->name) &&
           (pattern_matches(pattern, frame) || text_matches_glob(frame->short_name, pattern->text));
}

bool suspect_matches(const struct findings *findings, const struct suspect *suspect,
                     const char *text)
{
    struct pattern pattern;
    pattern_init(&pattern, text);
    bool matches = strcmp(text, suspect_signature(suspect).text) == 0 ||
                   text_is_allowed(&pattern, suspect->name) ||
                   text_is_allowed(&pattern, suspect->holder);
    for (size_t i = 0; !matches && i < suspect->path.count; i++) {
        const struct step *step = &suspect->path.at[i];
        matches = step_is_allowed(&pattern, &findings->frames.frames.at[step->frame], step->field);
    }
    pattern_destroy(&pattern);
    return matches;
}

bool dead_holder_matches(const struct dead_leak *leak, const struct marked_path *path,
                         const char *text)
{
    struct pattern pattern;
    pattern_init(&pattern, text);
    bool matches = strcmp(text, leak->signature.text) == 0 ||
                   text_is_allowed(&pattern, leak->class) ||
                   text_is_allowed(&pattern, path->holder);
    for (size_t i = 0; !matches && i < path->steps.count; i++) {
        const struct marked_step *step = &path->steps.at[i];
        matches = step->is_suspect && !class_is_runtime(step->field) &&
                  text_is_allowed(&pattern, step->field);
    }
    pattern_destroy(&pattern);
    return matches;
}
