/* Other tools' profiles. Each becomes weighted stacks in `stack_sample`. */
#pragma once

#include "ingest/foreign/profile.h"
#include "ingest/options/options.h"

/* Tells by content. INPUT_FORMAT_PERFETTO for a trace, and for whatever else is not one of ours,
 * which the trace reader can name. It consumes nothing. */
enum input_format foreign_detect(struct source *source, struct error *err);

/* Failures are sticky in the context. */
void foreign_read(struct stacks *stacks, struct processes *processes, struct source *source,
                  enum input_format format);
