/* One process's part of a profile packet: a header, and samples by the thousand. */
#pragma once

#include "ingest/native/heap_tracker.h"
#include "protos/heap.pb-c.h"

typedef VEC(struct sample) sample_vec;

/* Appends the samples, which are read in place, and returns the rest for proto_free(). `is_peak`
 * is set if they describe the heap's peak. NULL with `err` unset means malformed. */
Heap__ProcessDump *samples_read(struct bytes message, sample_vec *samples, bool *is_peak,
                                struct error *err);
