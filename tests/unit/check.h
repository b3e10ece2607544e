/* cmocka, and what all unit tests share. */
#pragma once

#include "base/buf.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Fails with the error's own words. */
#define assert_ok(succeeded, err)                                                                  \
    do {                                                                                           \
        if (!(succeeded))                                                                          \
            fail_msg("%s: %s", #succeeded, (err)->cause);                                          \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("\"%s\" lacks \"%s\"", text, part);                                           \
    } while (0)

/* The next of a seeded series, from 0 to `limit` - 1. */
uint64_t random_below(uint64_t *seed, uint64_t limit);

/* A path in a folder that is removed, with its files, when the test program ends. */
const char *scratch_path(const char *name);
