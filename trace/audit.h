/* The one verdict on whether a trace is whole: which dumps it holds, and what went wrong.
 * The recorder and ingest both show it every packet, and so agree.
 *
 * Start from a zeroed one. Call audit_packet() for each packet, then audit_finish(). */
#pragma once

#include "base/intern.h"
#include "trace/packet.h"

/* One heap of one process at one moment. */
struct audit_dump {
    int32_t pid;
    const char *heap; /* "native" for malloc, "java" for graphs only, else heapprofd's name */
    bool ended;       /* its last packet has come */
    bool whole;       /* final only after audit_finish() */
};

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_LOSS };

struct problem {
    enum severity severity;
    const char *code; /* a word for scripts */
    int32_t pid;      /* or 0 */
    const char *heap; /* or NULL */
    const char *cause, *remedy;
};

struct audit {
    VEC(struct audit_dump) dumps; /* in the order that they began */
    VEC(struct problem) problems; /* final only after audit_finish() */
};

void audit_destroy(struct audit *audit);
bool audit_packet(struct audit *audit, const struct packet *packet, struct error *err);
bool audit_finish(struct audit *audit, struct error *err);

/* The index of the dump that the packet just shown added to, or NONE if it is no part of one.
 * A profile packet can add to several: `position` counts its process_dumps. Otherwise give 0. */
uint32_t audit_current_dump(const struct audit *audit, size_t position);

/* For what only a full decoding finds, before audit_finish(): the dump has samples whose stacks are
 * missing, or content that makes no sense. */
enum dump_damage { DUMP_STACKS_MISSING, DUMP_MALFORMED };
bool audit_damage_dump(struct audit *audit, uint32_t dump, enum dump_damage damage,
                       struct error *err);
