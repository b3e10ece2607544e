/* Perfetto's `metadata`: the device, the tracing service and its events. */
#pragma once

#include "ingest/core/clocks.h"
#include "ingest/core/facts.h"

struct metadata_entry {
    const char *name, *text;
    int64_t number;
};

struct metadata {
    struct context *context;
    struct clocks *clocks;
    struct facts *facts;

    VEC(struct metadata_entry) singles, multiples;
    uint32_t page_size; /* 0 if unknown */
    bool saw_start, has_uuid;
};

/* Takes any packet, and ignores those that hold no metadata. */
void metadata_read(struct metadata *metadata, const struct packet *packet);
/* These replace the name's value. The strings must outlive the context. */
void metadata_set_text(struct metadata *metadata, const char *name, const char *text);
void metadata_set_number(struct metadata *metadata, const char *name, int64_t number);
void metadata_finish(struct metadata *metadata);
