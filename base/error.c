#include "base/error.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool claim(struct error *err, enum error_kind kind)
{
    if (error_is_set(err)) {
        err->sealed = true;
        return false;
    }
    err->kind = kind;
    return true;
}

static void append_cause(struct error *err, const char *text)
{
    size_t used = strlen(err->cause);
    snprintf(err->cause + used, sizeof err->cause - used, ": %.500s", text);
}

bool error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
    if (claim(err, kind)) {
        va_list args;
        va_start(args, format);
        vsnprintf(err->cause, sizeof err->cause, format, args);
        va_end(args);
    }
    return false;
}

bool error_set_errno(struct error *err, enum error_kind kind, const char *format, ...)
{
    int code = errno;
    if (claim(err, kind)) {
        va_list args;
        va_start(args, format);
        vsnprintf(err->cause, sizeof err->cause, format, args);
        va_end(args);

        char reason[128] = "unknown error";
        strerror_r(code, reason, sizeof reason);
        reason[0] = (char)tolower((unsigned char)reason[0]);
        append_cause(err, reason);
    }
    errno = code;
    return false;
}

bool error_advise(struct error *err, const char *format, ...)
{
    if (!err->sealed && !err->remedy[0]) {
        va_list args;
        va_start(args, format);
        vsnprintf(err->remedy, sizeof err->remedy, format, args);
        va_end(args);
    }
    return false;
}

bool error_prefix(struct error *err, const char *format, ...)
{
    char cause[sizeof err->cause];
    memcpy(cause, err->cause, sizeof cause);

    va_list args;
    va_start(args, format);
    vsnprintf(err->cause, sizeof err->cause, format, args);
    va_end(args);
    append_cause(err, cause);
    return false;
}

bool error_copy(struct error *err, const struct error *from)
{
    if (claim(err, from->kind))
        *err = *from;
    return false;
}

bool error_out_of_memory(struct error *err)
{
    error_set(err, ERROR_MEMORY, "out of memory");
    return error_advise(err, "Close other programs, or use a machine with more memory.");
}

void error_clear(struct error *err)
{
    *err = (struct error){0};
}
