#include "report/script.h"

#include "base/asset.h"
#include "base/text.h"

#include <assert.h>

extern const struct asset report_assets[];

enum { MOST_ASSETS = 256 };

/* Passes over white space and comments. */
static const char *skip_to_code(const char *at)
{
    for (;;) {
        at += strspn(at, " \n");
        if (text_starts_with(at, "//"))
            at += strcspn(at, "\n");
        else if (text_starts_with(at, "/*"))
            at = strstr(at, "*/") + 2;
        else
            return at;
    }
}

static const char *add_line(struct buf *out, const char *at)
{
    size_t length = strcspn(at, "\n");
    buf_add(out, at, length);
    buf_add_char(out, '\n');
    return at + length;
}

void script_add_compact(struct buf *out, const char *text)
{
    while (*(text = skip_to_code(text)))
        text = add_line(out, text);
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes as deep as our own imports */
static void add_module(struct buf *out, struct bytes path, bool *is_added)
{
    size_t i = 0;
    while (!bytes_is(path, report_assets[i].path))
        i++;
    assert(i < MOST_ASSETS);
    if (is_added[i])
        return;
    is_added[i] = true;
    for (const char *at = report_assets[i].text; *(at = skip_to_code(at));) {
        if (text_starts_with(at, "import ")) {
            const char *name = strchr(at, '#') + 1;
            add_module(out, bytes_of(name, strcspn(name, "'")), is_added);
            at = strchr(name, '\n');
        } else {
            at = add_line(out, at + (text_starts_with(at, "export ") ? strlen("export ") : 0));
        }
    }
}

void script_add_bundle(struct buf *out, const char *path)
{
    bool is_added[MOST_ASSETS] = {0};
    buf_add_text(out, "'use strict';\n{\n");
    add_module(out, bytes_of_text(path), is_added);
    buf_add_text(out, "}\n");
}
