/* Puts the page together. Its modules go in through an import map of data: URLs, so
 * building needs no bundler. Everything from the input goes in deflated and in base64, so no name
 * can end a script or start a tag. */
#include "report/page/data.h"

#include "base/asset.h"
#include "base/text.h"
#include "report/base64.h"
#include "report/script.h"

#include <zlib.h>

extern const struct asset report_assets[];
extern const char asset_report_web_ui_theme_css[];

/* Higher levels take several times as long, for a few percent. */
enum { DEFLATE_LEVEL = 4 };

const char page_head[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta name=\"generator\" content=\"heaplapse " HEAPLAPSE_VERSION "\">\n"
    "<link rel=\"icon\" href=\"data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg'"
    " viewBox='0 0 16 16'%3E%3Cpath fill='%23f9a13c' d='M1 1h6v4H1zm0 5h10v4H1zm0 5h14v4H1z'/%3E"
    "%3C/svg%3E\">\n"
    "<title>heaplapse</title>\n";

static const char policy[] =
    "<meta http-equiv=\"Content-Security-Policy\" content=\"" PAGE_POLICY "\">\n";

/* The script replaces the paragraph. */
static const char body[] =
    "<body aria-busy=\"true\">\n"
    "<p class=\"empty placeholder\">This report needs JavaScript, and a browser from 2023 or later."
    " If a CI server shows it with scripts turned off, download it and open the copy.</p>\n";

static bool add_data(struct buf *out, const char *id, const struct buf *data, struct error *err)
{
    uLongf size = compressBound(data->size);
    uint8_t *deflated = buf_check(data, err) ? mem_new(size, 1, err) : NULL;
    if (!deflated)
        return false;
    bool ok =
        compress2(deflated, &size, (const Bytef *)data->data, data->size, DEFLATE_LEVEL) == Z_OK ||
        error_out_of_memory(err);
    if (ok) {
        buf_printf(out, "<script type=\"application/octet-stream\" id=\"%s\">", id);
        base64_add(out, bytes_of(deflated, size));
        buf_add_text(out, "</script>\n");
    }
    free(deflated);
    return ok;
}

static bool is_web_asset(const struct asset *asset, const char *extension)
{
    return text_starts_with(asset->path, "report/web/") && text_ends_with(asset->path, extension);
}

/* The theme comes first, so that the rest can overrule it. */
static void add_styles(struct buf *out)
{
    buf_printf(out, "<style>\n%s", asset_report_web_ui_theme_css);
    for (const struct asset *asset = report_assets; asset->path; asset++)
        if (is_web_asset(asset, ".css") && asset->text != asset_report_web_ui_theme_css)
            buf_add_text(out, asset->text);
    buf_add_text(out, "</style>\n");
}

static void add_modules(struct buf *out)
{
    buf_add_text(out, "<script type=\"importmap\">{\"imports\": {");
    const char *separator = "";
    for (const struct asset *asset = report_assets; asset->path; asset++) {
        if (!is_web_asset(asset, ".js"))
            continue;
        buf_printf(out, "%s\n\"#%s\": \"data:text/javascript;base64,", separator, asset->path);
        struct buf module = {0};
        script_add_compact(&module, asset->text);
        base64_add(out, buf_bytes(&module));
        out->failed |= module.failed;
        buf_destroy(&module);
        buf_add_char(out, '"');
        separator = ",";
    }
    buf_add_text(out, "\n}}</script>\n");
}

bool page_write_document(struct buf *out, const char *module, const struct buf *summary,
                         const struct buf *columns, struct error *err)
{
    buf_printf(out, "%s%s", page_head, policy);
    add_styles(out);
    add_modules(out);
    bool ok = add_data(out, "summary", summary, err) && add_data(out, "columns", columns, err);
    buf_printf(out, "%s<script type=\"module\">import '#report/web/%s.js';</script>\n", body,
               module);
    return ok;
}

/* The one that `flame` draws when it is not told which. */
static json_int_t default_heap(const struct catalog *catalog)
{
    struct heap_choice choice;
    struct error ignored = {0};
    bool chosen = heap_choose(catalog, &(struct heap_query){0}, &choice, &ignored);
    if (chosen && choice.samples)
        return (json_int_t)catalog->heaps.count + (choice.samples - catalog->sample_types.at);
    return chosen ? choice.heap - catalog->heaps.at : 0;
}

/* The members of a recording's summary, besides those of page_recording(). */
static const struct {
    const char *key;
    json_t *(*write)(struct page_data *data, struct error *err);
} sections[] = {
    {"heaps", page_heaps},   {"shortages", page_shortages}, {"dead", page_dead},
    {"owners", page_owners}, {"findings", page_findings},   {"breakdown", page_breakdown},
};

static bool load(struct page_data *data, struct error *err)
{
    return catalog_load(&data->catalog, data->db, err) &&
           catalog_split_differences(&data->catalog, err) &&
           findings_search(&data->findings, data->db, &data->catalog, &(struct leak_query){0}, err);
}

static bool load_baseline(struct page_data *data, struct error *err)
{
    return catalog_load(&data->catalog, data->db, err) &&
           dead_findings_search(&data->findings.dead, data->db, &data->catalog, &(struct scope){0},
                                err);
}

static void unload(struct page_data *data)
{
    findings_destroy(&data->findings);
    catalog_destroy(&data->catalog);
}

static json_t *recording_json(struct page_data *data, const char *input, struct error *err)
{
    json_t *summary = page_recording(data, err);
    int failed = 0;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        failed |= json_object_set_new(summary, sections[i].key, sections[i].write(data, err));
    failed |= json_object_set_new(summary, "input", json_of_text(input));
    failed |= json_object_set_new(summary, "duration",
                                  json_integer(MAX_OF(page_time(data, data->catalog.end_ts), 1)));
    failed |=
        json_object_set_new(summary, "default_heap", json_integer(default_heap(&data->catalog)));
    if (failed)
        error_out_of_memory(err);
    return summary;
}

static bool add_summary(struct buf *out, struct page_data *data, struct page_data *baseline,
                        const struct page_options *options, struct page_outcome *outcome,
                        struct error *err)
{
    /* The order matters: the recording adds frames and sites, which the rest list. */
    json_t *summary = recording_json(data, options->input, err);
    int failed = json_object_set_new(
        summary, "changes",
        baseline->db ? page_changes(data, baseline, options->baseline_input, err) : json_null());
    failed |= json_object_set_new(summary, "frames", page_frames(data->frames));
    failed |= json_object_set_new(summary, "sites", page_sites(data->frames));
    failed |= json_object_set_new(
        summary, "sources", page_sources(data->frames, &options->source_folders, outcome, err));
    failed |= json_object_set_new(summary, "home",
                                  options->home ? json_of_text(options->home) : json_null());
    json_add_value(out, summary);
    return failed ? error_out_of_memory(err) : !error_is_set(err);
}

bool page_write(struct buf *out, sqlite3 *db, const struct page_options *options,
                struct page_outcome *outcome, struct error *err)
{
    struct frame_table frames = {0};
    struct buf summary = {0}, columns = {0};
    struct page_data data = {.db = db, .frames = &frames, .columns = &columns};
    struct page_data baseline = {.db = options->baseline};
    *outcome = (struct page_outcome){0};
    bool ok = load(&data, err) && (!baseline.db || load_baseline(&baseline, err)) &&
              add_summary(&summary, &data, &baseline, options, outcome, err);
    if (ok) {
        outcome->heap_count = data.catalog.heaps.count + data.catalog.sample_types.count;
        ok = page_write_document(out, "main", &summary, &columns, err);
    }
    buf_destroy(&summary);
    buf_destroy(&columns);
    frame_table_destroy(&frames);
    unload(&baseline);
    unload(&data);
    return ok;
}
