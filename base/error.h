/* Errors that name a cause and the next step.
 *
 * A function that can fail takes a `struct error *` last and returns false or NULL. Errors are
 * sticky: the first one set stays, so cleanup code cannot hide the cause, and a run of steps can
 * be checked once at its end. Start from `struct error err = {0}`. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum error_kind {
    ERROR_NONE,
    ERROR_USAGE,     /* the request is wrong, whatever the input or the device */
    ERROR_INPUT,     /* a file cannot be read or understood */
    ERROR_OUTPUT,    /* a file cannot be written */
    ERROR_MEMORY,    /* an allocation failed */
    ERROR_DEVICE,    /* the device or a hop on the way refused, or spoke nonsense */
    ERROR_BUSY,      /* someone else holds it */
    ERROR_DENIED,    /* no permission, or not authorized */
    ERROR_GONE,      /* nothing listens there, or the connection ended */
    ERROR_TIMEOUT,   /* a deadline passed */
    ERROR_NO_DATA,   /* the input is sound but lacks what the question needs */
    ERROR_CANCELLED, /* the user asked to stop */
};

struct error {
    enum error_kind kind;
    bool sealed;       /* a later error was dropped, so its remedy must be too */
    char cause[512];   /* lower case, no full stop: "cannot read run.pftrace: no such file" */
    char remedy[1024]; /* whole sentences, or empty */
};

static inline bool error_is_set(const struct error *err)
{
    return err->kind != ERROR_NONE;
}

/* These all return false, so that `return error_set(...)` ends a failing function. */
bool error_set(struct error *err, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3);
/* Adds ": " and the text of errno to the cause. */
bool error_set_errno(struct error *err, enum error_kind kind, const char *format, ...)
    PRINTF_LIKE(3);
/* Says what to do about the error just set, unless that has been said. */
bool error_advise(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* Puts context, and ": ", before the cause. */
bool error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* Sets `err` to `from`, as when a thread hands its error over. */
bool error_copy(struct error *err, const struct error *from);
bool error_out_of_memory(struct error *err);

void error_clear(struct error *err);
