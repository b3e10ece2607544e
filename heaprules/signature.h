/* A name for a leak that is the same in every run and build, given the same names in the source.
 * Users keep signatures in their settings, so how they are made must never change. */
#pragma once

#include <stdint.h>

struct signature {
    char text[13]; /* 12 hex digits */
};

/* Add the parts in a fixed order to one that starts as this. */
#define SIGNATURE_START UINT64_C(0xcbf29ce484222325)

/* It leaves out what compilers number afresh in each build: the digits of "a.B$1" and
 * "a.B$$ExternalSyntheticLambda3", and the offset of "libfoo.so+0x1a2b". */
uint64_t signature_add(uint64_t hash, const char *name);
struct signature signature_finish(uint64_t hash);
