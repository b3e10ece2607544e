/* The one verdict on whether a trace is whole: which dumps it holds, and what went wrong.
 * The recorder and ingest both show it every packet, and so agree.
 *
 * Start from a zeroed one. Call audit_packet() for each packet, then audit_finish() once. It reads
 * only the headers of heap data, and its memory grows with the number of dumps and processes. */
#pragma once

#include "base/intern.h"
#include "trace/packet.h"

/* Why a dump is partial. Only the first two are for audit_damage_dump(). */
enum dump_damage {
    DUMP_STACKS_MISSING,  /* samples name stacks that were never defined */
    DUMP_MALFORMED,       /* its content makes no sense */
    DUMP_PACKETS_MISSING, /* its packets' numbers have a gap */
    DUMP_UNFINISHED,      /* its last packet never came */
    DUMP_PROFILE_BROKEN,  /* heapprofd lost track of the process before it */
    DUMP_OWN_FILE,        /* it is a file by itself, whose reader tells what is wrong */
};

/* One heap of one process at one moment. */
struct audit_dump {
    int32_t pid;
    const char *heap; /* "native" for malloc, "java" for graphs only, else heapprofd's name */
    bool ended;       /* no more of its packets will come */
    bool whole;       /* final only after audit_finish() */
    enum dump_damage damage; /* unless whole */
    /* Its writer has lost packets before. A stack that a whole dump does not list then has nothing
     * live, even though the dump that said so may be gone. */
    bool follows_loss;
    uint64_t ts;       /* of its first packet; 0 if that has none */
    uint32_t previous; /* the dump before it that ends with the same packet, or NONE */
};

/* One kind of heap, over all processes. */
struct audit_heap {
    const char *name;
    bool requested;                      /* by our recorder, so that its absence is a loss */
    uint32_t expected_dumps;             /* 0 if unknown */
    uint32_t whole_dumps, partial_dumps; /* of those that have ended */
};

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_LOSS };

struct problem {
    enum severity severity;
    const char *code;   /* a word for scripts */
    int32_t pid;        /* or 0 */
    const char *heap;   /* or NULL */
    const char *cause;  /* lower case, no full stop */
    const char *remedy; /* whole sentences, or empty */
};

struct audit {
    VEC(struct audit_dump) dumps; /* in the order that they began */
    VEC(struct audit_heap) heaps;
    VEC(struct problem) problems; /* the worst first; final only after audit_finish() */
    struct evidence *evidence;
};

void audit_destroy(struct audit *audit);
bool audit_packet(struct audit *audit, const struct packet *packet, struct error *err);
bool audit_finish(struct audit *audit, struct error *err);
/* After audit_finish(): whether no problem is a loss. */
bool audit_is_whole(const struct audit *audit);

/* The index of the dump that the packet just shown added to, or NONE if it is no part of one.
 * A profile packet can add to several: `position` counts its process_dumps. Otherwise give 0. */
uint32_t audit_current_dump(const struct audit *audit, size_t position);

/* For what only a full decoding finds, before audit_finish(): the dump has samples whose stacks are
 * missing, or content that makes no sense. */
bool audit_damage_dump(struct audit *audit, uint32_t dump, enum dump_damage damage,
                       struct error *err);

/* For a dump that is a file by itself, in place of any packets. */
bool audit_add_java_dump(struct audit *audit, bool is_whole, struct error *err);

/* For the reader: `size` bytes from `offset` were of no use. */
enum file_damage {
    FILE_CUT,
    FILE_CORRUPT,
    FILE_FOREIGN, /* well formed, but no packet */
    FILE_WRAPPING_CUT,
    FILE_WRAPPING_CORRUPT,
    FILE_DAMAGE_COUNT,
};
bool audit_damage_file(struct audit *audit, enum file_damage damage, uint64_t offset, uint64_t size,
                       struct error *err);

/* What we call the heap that heapprofd calls `name`: a part of that, or a constant text. */
struct bytes heap_name_of_profile(struct bytes name);
/* A reason of the table process_exit, as it follows a process's name: "crashed". */
const char *exit_reason_phrase(const char *reason);
