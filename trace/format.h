/* Tells what a file is from its first bytes, and what to do with one that is no trace. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* Give trace_format_of() this much, or the whole file if it is shorter. */
enum { TRACE_FORMAT_HEAD_SIZE = 4096 };

enum trace_format {
    TRACE_FORMAT_UNKNOWN,
    TRACE_FORMAT_PACKETS, /* a trace, or symbols or a mapping in a trace's form */

    /* What may hold a trace. */
    TRACE_FORMAT_GZIP,
    TRACE_FORMAT_ZSTD,
    TRACE_FORMAT_TAR,
    TRACE_FORMAT_ZIP,

    /* What people give in a trace's place. */
    TRACE_FORMAT_EMPTY,
    TRACE_FORMAT_DATABASE,
    TRACE_FORMAT_MANGLED,
    TRACE_FORMAT_HPROF,
    TRACE_FORMAT_TEXT_CONFIG,
    TRACE_FORMAT_BINARY_CONFIG,
    TRACE_FORMAT_MAPPING,
    TRACE_FORMAT_ELF,
    TRACE_FORMAT_METHOD_TRACE,
    TRACE_FORMAT_PERF_DATA,
    TRACE_FORMAT_SIMPLEPERF,
    TRACE_FORMAT_OLD_PPROF,
    TRACE_FORMAT_NATIVE_HEAP_DUMP,
    TRACE_FORMAT_LFS_POINTER,
    TRACE_FORMAT_HTML,
    TRACE_FORMAT_OTHER_COMPRESSION,
    TRACE_FORMAT_TEXT,
};

/* What to say when a file passes one of the limits in docs/files.md. */
#define TRACE_LIMIT_ADVICE                                                                         \
    "No profiler writes such a file, so it is probably damaged. Record or copy it again."

enum trace_format trace_format_of(struct bytes head);
/* Fails with ERROR_INPUT, saying what the file called `name` is instead of a trace. */
bool trace_format_refuse(enum trace_format format, const char *name, struct error *err);
