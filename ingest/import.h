/* One ingest in progress: the state that its parts share.
 *
 * Each part has NAME_read functions, which take a packet as it comes, and a NAME_finish, which
 * writes what the part kept and frees it. Failures are sticky in `err`: once it is set no more
 * packets are read, rows go nowhere, and the finishes only free. */
#pragma once

#include "base/proto.h"
#include "ingest/cpu.h"
#include "ingest/dumps.h"
#include "ingest/ingest.h"
#include "ingest/java/java.h"
#include "ingest/limits.h"
#include "ingest/native/profiles.h"
#include "ingest/notes.h"
#include "ingest/stacks/interned.h"
#include "ingest/system/clocks.h"
#include "ingest/system/counters.h"
#include "ingest/system/metadata.h"
#include "ingest/system/processes.h"
#include "ingest/system/smaps.h"
#include "ingest/system/stats.h"
#include "trace/reader.h"

struct import {
    struct error *err;
    struct store store;
    struct audit audit;
    struct intern texts;

    uint64_t packets_size;               /* so far */
    const struct source *profile_source; /* instead, for another tool's profile */
    uint64_t spent, allowance;           /* see import_spend() */

    int64_t ts;               /* of the current packet, in trace time */
    struct time_range bounds; /* of the data, as Perfetto counts it */

    struct clocks clocks;
    struct processes processes;
    struct counters counters;
    struct metadata metadata;
    struct stats stats;
    struct smaps smaps;
    struct notes notes;
    struct dumps dumps;
    struct stacks stacks;
    struct interned interned;
    struct profiles profiles;
    struct java java;
    struct cpu cpu;
};

/* Reads all of the input into the store, which is open, and resolves the names. */
bool import_run(struct import *import, struct trace_reader *reader,
                const struct ingest_options *options, struct names_report *names);

bool import_renew_allowance(struct import *import);

/* Counts bytes of names and stacks against the input's allowance (see limits.h). */
static inline bool import_spend(struct import *import, size_t size)
{
    import->spent += size;
    return import->spent <= import->allowance || import_renew_allowance(import);
}

/* Valid UTF-8 that lasts as long as the import, and ends at the first NUL. Equal texts get equal
 * pointers. Never NULL. */
const char *import_text(struct import *import, struct bytes text);
const char *import_format(struct import *import, const char *format, ...) PRINTF_LIKE(2);
/* The same for an optional protobuf field: NULL if it is absent. */
#define IMPORT_FIELD(import, message, field)                                                       \
    ((message)->has_##field ? import_text(import, proto_bytes((message)->field)) : NULL)

/* A message to give to proto_free(), or NULL. A malformed one is counted in `stats`. */
void *import_unpack(struct import *import, const ProtobufCMessageDescriptor *type,
                    struct bytes bytes);

static inline struct rows import_rows(struct import *import, const char *table, const char *shape)
{
    return rows_open(&import->store, table, shape, import->err);
}
