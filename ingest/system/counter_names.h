/* The kernel's names for the system counters, by the key that a trace gives them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct counter_family {
    const char *type, *unit;
    uint64_t scale;
    const char *const *names;
    size_t name_count;
};

extern const struct counter_family meminfo_counters, vmstat_counters, psi_counters;
