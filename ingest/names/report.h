/* What naming leaves for its caller. */
#pragma once

#include "base/buf.h"

struct names_report {
    /* Trace packets for the names that came from files, to append to the trace. */
    struct buf packets;
    /* llvm-symbolizer was missing or failed, so the same inputs may do better another time. */
    bool worth_retrying;
    /* Of the trace's own symbol packets: those that fit no mapping, and addresses with no frame. */
    int64_t unknown_mappings, unknown_frames;
};

static inline void names_report_destroy(struct names_report *report)
{
    buf_destroy(&report->packets);
}
