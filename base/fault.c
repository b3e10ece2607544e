#include "base/fault.h"

#include <stdatomic.h>

static atomic_long steps_left[FAULT_KIND_COUNT];

void fault_arm(enum fault_kind kind, long step)
{
    atomic_store(&steps_left[kind], step);
}

bool fault_is_armed(enum fault_kind kind)
{
    return atomic_load_explicit(&steps_left[kind], memory_order_relaxed) > 0;
}

bool fault_strikes(enum fault_kind kind)
{
    return fault_is_armed(kind) && atomic_fetch_sub(&steps_left[kind], 1) == 1;
}
