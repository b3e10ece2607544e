/* pprof's profile.proto. Protobuf allows fields in any order, so strings, functions and locations
 * are written when they are first needed, and no message is ever built whole. */
#pragma once

#include "base/buf.h"
#include "base/intern.h"

struct pprof_writer {
    struct buf *out;
    struct intern strings;
    struct map mappings; /* by the library's string */
    struct buf message, part;
    struct error *err; /* of every call */
};

struct pprof_location {
    const char *name;
    const char *full_name; /* or NULL */
    const char *library;
    const char *file; /* or NULL, and then there is no line */
    uint32_t line;
};

void pprof_writer_init(struct pprof_writer *pprof, struct buf *out, struct error *err);
void pprof_writer_destroy(struct pprof_writer *pprof);

void pprof_add_sample_type(struct pprof_writer *pprof, const char *name, const char *unit);
void pprof_add_comment(struct pprof_writer *pprof, const char *text);
/* Its id. pprof takes the first for the main binary. */
uint32_t pprof_add_mapping(struct pprof_writer *pprof, const char *library);
/* Ids count from 1. Each location has a function with the same id. */
void pprof_add_location(struct pprof_writer *pprof, uint32_t id,
                        const struct pprof_location *location);
/* `locations` are varints, the innermost first. There is a value for each sample type. A sample of
 * the base of a diff is labelled as pprof's own -diff_base does it. */
void pprof_add_sample(struct pprof_writer *pprof, struct bytes locations, const uint64_t *values,
                      size_t count, bool is_base);
