/* Perfetto's `metadata`: the device, the tracing service and its events. */
#pragma once

#include "base/vec.h"
#include "trace/packet.h"

struct import;

struct metadata_entry {
    const char *name, *text;
    int64_t number;
};

struct metadata {
    VEC(struct metadata_entry) singles, multiples;
    uint32_t page_size; /* 0 if unknown */
    bool saw_start, has_uuid;
};

/* Takes any packet, and ignores those that hold no metadata. */
void metadata_read(struct import *import, const struct packet *packet);
/* These replace the name's value. The strings must outlive the import. */
void metadata_set_text(struct import *import, const char *name, const char *text);
void metadata_set_number(struct import *import, const char *name, int64_t number);
void metadata_finish(struct import *import);
