/* The page and its modules: its own from web/, and the report's as they are. */
#include "cli/serve/dashboard.h"

#include "base/asset.h"
#include "base/text.h"
#include "report/page/page.h"

extern const struct asset cli_assets[], report_assets[];

void route_page(struct call *call, struct error *err)
{
    (void)err;
    const char *file = call->dashboard->only_file;
    call->reply->type = "text/html; charset=utf-8";
    call->reply->policy = call->dashboard->page_policy;
    buf_printf(&call->reply->body,
               "%s<link rel=\"stylesheet\" href=\"assets/report/web/ui/theme.css\">\n"
               "<link rel=\"stylesheet\" href=\"assets/report/web/report.css\">\n"
               "<link rel=\"stylesheet\" href=\"assets/cli/serve/web/dashboard.css\">\n"
               "<link rel=\"stylesheet\" href=\"assets/cli/serve/web/objects/objects.css\">\n"
               "<script type=\"importmap\" nonce=\"%s\">"
               "{\"imports\": {\"#cli/\": \"./assets/cli/\", \"#report/\": \"./assets/report/\"}}"
               "</script>\n"
               "<script type=\"module\" src=\"assets/cli/serve/web/%s.js\"></script>\n"
               "<body data-file=\"",
               page_head, call->dashboard->nonce, file ? "one_file" : "main");
    text_add_markup(&call->reply->body, bytes_of_text(file ? file : ""));
    buf_add_text(&call->reply->body,
                 "\"><p class=\"empty placeholder\">The dashboard needs JavaScript, "
                 "and a browser from 2023 or later.</p>\n");
}

void route_asset(struct call *call, struct error *err)
{
    const struct asset *asset = text_starts_with(call->name, "cli/") ? cli_assets : report_assets;
    while (asset->path && strcmp(asset->path, call->name) != 0)
        asset++;
    if (!asset->path || !strstr(asset->path, "/web/")) {
        call->reply->status = 404;
        error_set(err, ERROR_USAGE, "the page has no part named %s", call->name);
        return;
    }
    call->reply->type = text_ends_with(asset->path, ".css") ? "text/css; charset=utf-8"
                                                            : "text/javascript; charset=utf-8";
    buf_add_text(&call->reply->body, asset->text);
}
