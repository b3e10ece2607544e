/* Findings in words, which read the same in `leaks`, in budgets and in the report. */
#include "analysis/leaks/findings.h"

#include "base/text.h"
#include "heaprules/names.h"

#include <inttypes.h>
#include <math.h>

void search_add_text(struct buf *out, const struct findings *findings,
                     const struct heap_search *search)
{
    int64_t count = (int64_t)search->window.dumps.count;
    heap_add_title(out, search->window.heap);
    if (search->state == SEARCH_NO_FREES) {
        buf_add_text(out, ": not judged, since it records no frees");
        return;
    }
    buf_add_text(out, search->state == SEARCH_DONE ? ": " : ": not judged, with ");
    if (findings->per)
        buf_printf(out, "%" PRId64 " dumped repetition%s of '%s'", count, plural(count),
                   findings->per);
    else
        buf_printf(out, "%" PRId64 " whole dump%s", count, plural(count));
    if (search->state == SEARCH_DONE)
        buf_printf(out, ", looking for growth of %s or more", size_label(search->floor).text);
    else
        buf_printf(out, "; it takes %d", TREND_MIN_POINTS);
}

void step_add_text(struct buf *out, const struct frame_table *frames, const struct step *step)
{
    if (*step->field)
        buf_printf(out, "%s -> ", step->field);
    buf_add_text(out, frames->frames.at[step->frame].short_name);
    if (step->site == NONE)
        return;
    const struct site *site = &frames->sites.at[step->site];
    buf_printf(out, " (%s", text_base_name(site->file));
    if (site->line)
        buf_printf(out, ":%" PRIu32, site->line);
    buf_add_char(out, ')');
}

void path_add_chain(struct buf *out, const struct frame_table *frames, const step_vec *path,
                    size_t last, bool is_stack)
{
    enum { MOST_LINKS = 3 };
    const char *links[MOST_LINKS];
    size_t count = 0;
    bool is_app = frames->frames.at[path->at[last].frame].origin == ORIGIN_APP;
    for (size_t i = last; i > 0 && count < MOST_LINKS; i--) {
        const struct frame *above = &frames->frames.at[path->at[i - 1].frame];
        const char *field = path->at[i].field;
        if (is_stack && (above->origin == ORIGIN_APP || !is_app))
            links[count++] = above->short_name;
        else if (*field && !class_is_container(field))
            links[count++] = field;
    }
    while (count > 0)
        buf_printf(out, "%s > ", links[--count]);
    step_add_text(out, frames, &(struct step){path->at[last].frame, path->at[last].site, ""});
}

void suspect_add_rate(struct buf *out, const struct findings *findings,
                      const struct suspect *suspect)
{
    double rate = suspect->bytes_per_second;
    if (findings->per)
        buf_printf(out, "%s per '%s'", size_label(llround(suspect->bytes_per_repetition)).text,
                   findings->per);
    else if (rate >= (double)KIB)
        buf_printf(out, "%s/s", size_label(llround(rate)).text);
    else if (rate * 60 >= (double)KIB)
        buf_printf(out, "%s/min", size_label(llround(rate * 60)).text);
    else
        buf_printf(out, "%s/h", size_label(llround(rate * 3600)).text);
}

void suspect_add_title(struct buf *out, const struct suspect *suspect)
{
    buf_add_text(out, suspect->name);
    if (*suspect->holder && strcmp(suspect->holder, suspect->name) != 0)
        buf_printf(out, " held by %s", suspect->holder);
    if (strcmp(suspect->holder, FINALIZER_QUEUE) == 0)
        buf_add_text(out, " (the finalizer queue)");
}
