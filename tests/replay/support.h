/* What every part of the replay device uses. It is a test tool, so it ends when memory does. */
#pragma once

#include "base/buf.h"
#include "base/units.h"
#include "base/vec.h"

#define NEVER INT64_MAX

/* For calls whose failure ends the program: must(vec_resize(&v, n, &fatal)). */
extern struct error fatal;
_Noreturn void give_up(void);

static inline void must(bool ok)
{
    if (!ok)
        give_up();
}

void *must_new(size_t count, size_t item_size);
char *must_copy(struct bytes text);

#define NEW(type) ((type *)must_new(1, sizeof(type)))
#define PUSH(vec, item) must(vec_push(vec, item, &fatal))
/* Keeps the order of the rest. */
#define REMOVE(vec, index)                                                                         \
    ((vec)->count--, memmove((void *)((vec)->at + (index)), (void *)((vec)->at + (index) + 1),     \
                             ((vec)->count - (index)) * sizeof *(vec)->at))

static inline bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* Appends all of `from`, and empties it. */
void buf_move(struct buf *to, struct buf *from);
/* A seeded number below `limit`. */
uint64_t random_below(uint64_t limit);
