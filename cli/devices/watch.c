#include "cli/devices/watch.h"

#include "base/text.h"
#include "cli/terminal/console.h"
#include "cli/terminal/signals.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define LOOK_PERIOD (50 * MILLISECOND)

static void add_size(struct buf *out, const char *label, struct amount size)
{
    if (size.given)
        buf_printf(out, "  %s %s", label, size_label(size.value).text);
}

static void add_heading(struct buf *out, const struct monitor_view *view)
{
    const struct device_info *device = &view->device;
    text_add_printable(out, bytes_of_text(*device->model ? device->model : device->serial));
    if (!view->is_live) {
        buf_add_text(out, "  waiting for it to come back");
    } else if (view->roster.system.count) {
        const struct system_sample *sample = &vec_last(&view->roster.system);
        add_size(out, "available", sample->available);
        add_size(out, "anon", sample->anonymous);
        add_size(out, "cache", sample->cached);
        add_size(out, "swap", sample->swap_used);
    }
    buf_add_char(out, '\n');
}

/* Writes over the last screen line by line, which does not flicker as clearing it would. */
static void add_screen(struct buf *out, struct bytes text)
{
    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    int height = window.ws_row ? window.ws_row : 24;
    buf_add_text(out, "\033[H\033[?7l"); /* long lines are cut, and do not wrap */
    for (int row = 0; text.size && row < height - 1; row++) {
        buf_add_text(out, row == 1 ? "\033[2K\033[1m" : "\033[2K");
        buf_add_bytes(out, bytes_cut(&text, '\n'));
        buf_add_text(out, "\033[0m\n");
    }
    buf_add_text(out, "\033[J\033[?7h");
}

/* False also when the reader of a pipe has left, which is no error. */
static bool show(const struct watch *watch, const struct monitor_view *view, bool is_screen,
                 struct error *err)
{
    struct buf text = {0}, out = {0};
    if (!watch->is_for_scripts)
        add_heading(&text, view);
    watch->write(&text, &view->roster, watch->context);
    if (is_screen)
        add_screen(&out, buf_bytes(&text));
    else
        buf_printf(&out, "%s%s", buf_text(&text), watch->is_for_scripts ? "" : "\n");
    out.failed |= text.failed;
    buf_destroy(&text);
    errno = 0;
    bool ok = console_print(&out, err);
    if (!ok && errno == EPIPE)
        error_clear(err);
    return ok;
}

bool watch_run(const struct watch *watch, const struct route *route, struct error *err)
{
    struct recording_control control;
    struct monitor monitor;
    if (!recording_signals_install(&control, err) ||
        !monitor_start(&monitor, route, watch->interval, err))
        return false;

    bool is_screen = !watch->is_for_scripts && console_is_live(STDOUT_FILENO);
    struct monitor_view view = {0};
    for (bool goes_on = true; goes_on && nap(LOOK_PERIOD, control.stop);) {
        struct monitor_view last = view;
        if (!monitor_look(&monitor, &view, err))
            break;
        bool is_new = view.roster.update_count != last.roster.update_count;
        bool has_left = last.is_live && !view.is_live;
        if (*view.notice && strcmp(view.notice, last.notice) != 0 && !view.roster.update_count)
            console_note("%s", view.notice);
        if (has_left && !is_screen)
            console_warn("%s; waiting for the device to come back", view.trouble.cause);

        if (!view.roster.update_count && error_is_set(&view.trouble))
            goes_on = error_copy(err, &view.trouble);
        else if (is_new || (has_left && is_screen))
            goes_on = show(watch, &view, is_screen, err);
    }
    roster_destroy(&view.roster);
    monitor_stop(&monitor);
    return !error_is_set(err);
}
