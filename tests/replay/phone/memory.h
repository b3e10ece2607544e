/* Memory counters. The app's come from the tape; the others drift around their usual values. */
#pragma once

#include "phone/system.h"

struct memory {
    int64_t virtual_kb, rss_kb, anon_kb, file_kb, shmem_kb, swap_kb, peak_kb;
};

struct memory memory_of(const struct process *process);

struct meminfo {
    struct meminfo_row {
        int key; /* in traces */
        const char *name;
        int64_t kb;
    } rows[16];
};

struct meminfo meminfo_read(void);
