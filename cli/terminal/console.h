/* Messages and progress, on standard error. Whatever they quote is made safe for a terminal.
 * Any thread may call these. */
#pragma once

#include "base/buf.h"

/* Whether `fd` is a terminal that may get colour and live gauges. */
bool console_is_live(int fd);

/* A line of information, a warning, and a cause with its remedy. */
void console_note(const char *format, ...) PRINTF_LIKE(1);
void console_warn(const char *format, ...) PRINTF_LIKE(1);
void console_error(const struct error *err);

/* Shows lines below the messages, in place of the last ones shown; "" removes them. They are cut
 * to the terminal's width. Does nothing unless standard error is live. */
void console_status(const char *lines);
/* Appends a bar of `width` cells, filled to a share from 0 to 1. */
void console_add_gauge(struct buf *out, double share, int width);

/* Writes a result to standard output, and destroys the buffer. */
bool console_print(struct buf *result, struct error *err);
