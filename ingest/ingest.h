/* A trace in, a database out. */
#pragma once

#include "ingest/options/options.h"
#include "ingest/schema/version.h"

/* A damaged trace is no failure: the table `problem` tells what was lost. `names` must start
 * zeroed, and be destroyed whatever the result. */
bool ingest(const struct ingest_options *options, struct names_report *names, struct error *err);

struct audit;
struct store;
struct trace_reader;

/* The middle of ingest(): reads all of the input into an open store, and resolves the names. */
bool ingest_into(struct store *store, struct trace_reader *reader, struct audit *audit,
                 const struct ingest_options *options, struct names_report *names,
                 struct error *err);
