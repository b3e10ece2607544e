/* What an input may ask of us. Past a limit it is refused with ERROR_INPUT; nothing is cut. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

enum {
    MAX_NAME_SIZE = 256 * 1024, /* the longest real ones are C++ templates of some 20 KB */
    MAX_STACK_DEPTH = 65536,    /* heapprofd stops at 500 */
    MAX_METRICS = 256,          /* of a profile; each costs a pass over all samples */
};

bool limit_check_name(struct bytes name, struct error *err);
/* Always fails. */
bool limit_refuse_stack(struct error *err);

/* A file can use one long name or stack again and again, at a few bytes a time. To keep time and
 * memory in proportion, what it makes may come to this many bytes in all. */
uint64_t limit_allowance(uint64_t input_size);
bool limit_check_allowance(uint64_t spent, uint64_t allowance, struct error *err);
