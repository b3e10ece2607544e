/* What a process's memory consists of, by `dumpsys meminfo`, and its threads and open files. */
#pragma once

#include "record/android/processes.h"

/* In the order of Android's App Summary. */
enum meminfo_figure {
    MEMINFO_JAVA,
    MEMINFO_NATIVE,
    MEMINFO_CODE,
    MEMINFO_STACK,
    MEMINFO_GRAPHICS,
    MEMINFO_OTHER,
    MEMINFO_SYSTEM,
    MEMINFO_PSS,
    MEMINFO_SWAP,
    MEMINFO_THREADS, /* the rest are bytes */
    MEMINFO_DESCRIPTORS,
    MEMINFO_FIGURE_COUNT,
};

struct meminfo {
    struct amount figures[MEMINFO_FIGURE_COUNT];
    const char *unread; /* Android's label of the first size that is missing; or NULL */
};

/* Fails with ERROR_BUSY if a Java dump of the process was being written, whose copy of the app
 * halves its share of each page, and with ERROR_NO_DATA if the process has gone. */
bool meminfo_read(struct meminfo *meminfo, struct device *device, const struct process *process,
                  const struct cancel *cancel, struct error *err);
/* Only a debuggable app's can be counted, unless the shell is root's. */
bool meminfo_count_descriptors(struct meminfo *meminfo, struct device *device,
                               const struct process *process, const struct cancel *cancel,
                               struct error *err);

/* Takes /proc/PID/status followed by what dumpsys printed. It does no I/O, and takes any bytes. */
void meminfo_parse(struct meminfo *meminfo, struct bytes output);
