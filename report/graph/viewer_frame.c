#include "report/graph/viewer_frame.h"

#include "base/text.h"
#include "report/graph/caption.h"
#include "report/graph/palette.h"

#include <inttypes.h>

struct abbreviations frame_abbreviations(const struct frame *frame)
{
    const char *name = frame->short_name, *package = frame->package;
    struct abbreviations ends = {name, name};
    bool is_dotted = *package && text_starts_with(name, package) && name[strlen(package)] == '.';
    const char *separator = is_dotted ? "." : "::";
    const char *end = name + strcspn(name, "<( ");
    for (const char *at = name; (at = strstr(at, separator)) && at < end;) {
        at += strlen(separator);
        ends = (struct abbreviations){ends.shorter, at};
    }
    /* A class is known by its own name, and not by the last word of its package. */
    if (is_dotted && ends.longer <= name + strlen(package))
        ends.longer = ends.shorter;
    return ends;
}

json_t *frame_json(const struct frame *frame)
{
    struct abbreviations ends = frame_abbreviations(frame);
    return json_pack("{so so s[oo] so so ss so sb}", "name", json_of_text(frame->name),
                     "short_name", json_of_text(frame->short_name), "abbreviations",
                     json_of_text(ends.longer), json_of_text(ends.shorter), "library",
                     json_of_text(frame->library), "package", json_of_text(frame->package),
                     "origin", origin_name(frame->origin), "color",
                     json_sprintf("#%06" PRIx32, colour_of_frame(frame)), "allocates_for_caller",
                     frame_allocates_for_caller(frame));
}

json_t *site_title_json(const struct site *site)
{
    struct buf title = {0};
    if (site)
        site_add_label(&title, site);
    json_t *json = title.failed ? NULL : json_of_bytes(buf_bytes(&title));
    buf_destroy(&title);
    return json;
}
