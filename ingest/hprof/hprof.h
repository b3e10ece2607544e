/* HPROF files as the Java dumps of a recording: their process, their time, and what is wrong with
 * them. Failures are sticky in the context. */
#pragma once

#include "ingest/core/facts.h"
#include "ingest/java/java.h"
#include "ingest/options/options.h"
#include "trace/reader.h"

/* A file is read whole, and takes at most about as much memory again. */
#define MAX_HPROF_SIZE (UINT64_C(8) << 30)

struct hprof_files {
    struct context *context;
    struct facts *facts;
    struct processes *processes;
    struct dumps *dumps;
    struct java *java;

    struct map upid_by_name, times;
};

/* Reads `first`, which the reader gave, the rest of its archive if it is in one, and the options'
 * further dumps. */
void hprof_files_read(struct hprof_files *files, struct trace_reader *reader, struct source *first,
                      const struct ingest_options *options);

/* Sorts the paths of HPROF files by the times in their headers. Any other file is an error. */
bool hprof_sort_by_time(text_vec *paths, struct error *err);
