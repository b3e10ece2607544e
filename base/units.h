/* Sizes in bytes and durations in nanoseconds, as people write and read them. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define MILLISECOND INT64_C(1000000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)

/* A setting for which zero and "not given" differ. */
struct amount {
    bool given;
    int64_t value;
};

static inline int64_t amount_or(struct amount amount, int64_t fallback)
{
    return amount.given ? amount.value : fallback;
}

/* "32KiB", "1.5MB", "512B". Only zero may go without a unit. Fails with ERROR_USAGE. */
bool size_parse(const char *text, int64_t *bytes, struct error *err);
/* "250ms", "30s", "1.5m", "8h". */
bool duration_parse(const char *text, int64_t *ns, struct error *err);
/* For a text that may be a time or else a name: refuses "1,5s". */
bool duration_check_comma(const char *text, struct error *err);
/* A whole decimal number, with nothing after it. */
bool integer_parse(const char *text, int64_t *value, struct error *err);

/* Returned by value, so that it fits in a call: printf("%s", size_label(n).text). */
struct label {
    char text[32];
};

struct label size_label(int64_t bytes);        /* "33.6 MiB" */
struct label size_change_label(int64_t bytes); /* "+1.20 KiB" */
struct label count_label(int64_t count);       /* "35,247,472" */
struct label duration_label(int64_t ns);       /* "250 ms", "7.5 s", "2m 05s", "8h 00m" */

/* "s" unless there is one. */
static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
