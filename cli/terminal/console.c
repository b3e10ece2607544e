#include "cli/terminal/console.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char status[4096]; /* as drawn: each line ends in a newline */

bool console_is_live(int fd)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(fd) && !(no_color && *no_color) && !(terminal && strcmp(terminal, "dumb") == 0);
}

/* Erases the status, writes `message`, and draws the status again, or `new_status` if given. */
static void redraw(const char *message, const char *new_status)
{
    pthread_mutex_lock(&lock);
    int height = 0;
    for (const char *c = status; *c; c++)
        height += *c == '\n';
    char erase[32] = "";
    if (height)
        snprintf(erase, sizeof erase, "\r\033[%dA\033[J", height);
    if (new_status)
        snprintf(status, sizeof status, "%s", new_status);
    fprintf(stderr, "%s%s%s", erase, message, status);
    pthread_mutex_unlock(&lock);
}

static void add_label(struct buf *out, const char *label, const char *colour)
{
    if (console_is_live(STDERR_FILENO))
        buf_printf(out, "\033[1;%sm%s:\033[0m ", colour, label);
    else
        buf_printf(out, "%s: ", label);
}

static void add_lines(struct buf *out, const char *indent, const char *text)
{
    for (struct bytes rest = bytes_of_text(text); rest.size;) {
        buf_add_text(out, indent);
        text_add_printable(out, bytes_cut(&rest, '\n'));
        buf_add_char(out, '\n');
    }
}

static void say(struct buf *line, const char *format, va_list args)
{
    struct buf text = {0};
    buf_vprintf(&text, format, args);
    text_add_printable(line, buf_bytes(&text));
    buf_add_char(line, '\n');
    redraw(buf_text(line), NULL);
    buf_destroy(&text);
    buf_destroy(line);
}

void console_note(const char *format, ...)
{
    struct buf line = {0};
    va_list args;
    va_start(args, format);
    say(&line, format, args);
    va_end(args);
}

void console_warn(const char *format, ...)
{
    struct buf line = {0};
    add_label(&line, "warning", "33");
    va_list args;
    va_start(args, format);
    say(&line, format, args);
    va_end(args);
}

void console_error(const struct error *err)
{
    struct buf text = {0};
    add_label(&text, "error", "31");
    text_add_printable(&text, bytes_of_text(err->cause));
    buf_add_char(&text, '\n');
    add_lines(&text, "  ", err->remedy);
    redraw(text.failed ? "error: out of memory\n" : buf_text(&text), "");
    buf_destroy(&text);
}

void console_status(const char *lines)
{
    if (!console_is_live(STDERR_FILENO))
        return;
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    size_t width = window.ws_col ? window.ws_col : 80;

    struct buf safe = {0}, cut = {0};
    add_lines(&safe, "", lines);
    for (struct bytes rest = buf_bytes(&safe); rest.size;) {
        struct bytes line = bytes_cut(&rest, '\n');
        while (text_width(line) >= width)
            do
                line.size--;
            while ((line.data[line.size] & 0xc0) == 0x80);
        buf_add_bytes(&cut, line);
        buf_add_char(&cut, '\n');
    }
    redraw("", buf_text(&cut));
    buf_destroy(&safe);
    buf_destroy(&cut);
}

void console_add_gauge(struct buf *out, double share, int width)
{
    for (int cell = 0; cell < width; cell++)
        buf_add_text(out, cell + 0.5 <= share * width ? "█" : "░");
}

bool console_print(struct buf *result, struct error *err)
{
    bool ok = buf_check(result, err) &&
              file_write(STDOUT_FILENO, result->data, result->size, "standard output", err);
    buf_destroy(result);
    return ok;
}
