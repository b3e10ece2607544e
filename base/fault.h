/* Lets a test fail the first allocation, read or write, then the second, and so on. */
#pragma once

#include <stdbool.h>

enum fault_kind { FAULT_ALLOCATE, FAULT_READ, FAULT_WRITE, FAULT_KIND_COUNT };

/* Makes step number `step` of this kind fail, counting from 1. Zero disarms. */
void fault_arm(enum fault_kind kind, long step);
/* Whether the armed step is still to come. */
bool fault_is_armed(enum fault_kind kind);
/* Counts one step, and tells whether it must fail. */
bool fault_strikes(enum fault_kind kind);
