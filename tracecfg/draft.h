/* A config being put together. Its parts are packed as they are made, and protobuf reads them end
 * to end as one message. Errors are sticky: add the parts, then call draft_finish(). */
#pragma once

#include "base/intern.h"
#include "base/proto.h"
#include "tracecfg/check.h"
#include "tracecfg/versions.h"

#define JAVA_BUFFER (256 * MIB)

enum { FIELD_BUFFERS = 1, FIELD_DATA_SOURCES = 2 };

struct draft {
    struct tracecfg *config;
    const struct tracecfg_device *device;
    struct error *err;
    uint32_t buffer_count;

    /* The user's options within their limits, fitted to the device, and with every interval and
     * buffer size filled in. */
    struct tracecfg_options options;
    bool native, java;
    bool awaits_trigger; /* --oom with nothing to record until the error */
    text_vec names;      /* every process that is known by its whole name */
    text_vec patterns;   /* the same and "PACKAGE:*", for the profilers that take it */
    u64_vec pids;
    struct intern texts;
};

/* Call draft_finish() after a failure too. */
bool draft_start(struct draft *draft, struct tracecfg *config,
                 const struct tracecfg_options *options, const struct tracecfg_device *device,
                 struct error *err);
/* Adds the settings of the whole, checks the config, and frees the draft. */
bool draft_finish(struct draft *draft, const Cfg__TraceConfig *whole);

uint32_t buffer_size_kb(int64_t size);
/* Returns its index. */
uint32_t draft_add_buffer(struct draft *draft, int64_t size, enum tracecfg_policy policy);
void draft_add_source(struct draft *draft, const char *name, uint32_t buffer,
                      Cfg__SourceConfig *settings);
/* A copy that lasts as long as the draft. */
const char *draft_keep(struct draft *draft, struct bytes text);

static inline bool draft_knows(const struct draft *draft, int api_level, int perfetto_version)
{
    return device_knows(draft->device, (struct since){api_level, perfetto_version});
}

/* From defaults.c: fills in the intervals and buffer sizes that were not given. */
void draft_fill_defaults(struct draft *draft);

/* From sources.c: each adds one data source, as the options ask. */
void draft_add_process_stats(struct draft *draft, uint32_t buffer);
void draft_add_packages(struct draft *draft, uint32_t buffer);
void draft_add_target_packages(struct draft *draft, uint32_t buffer);
void draft_add_system_memory(struct draft *draft, uint32_t buffer);
void draft_add_native(struct draft *draft, uint32_t buffer);
void draft_add_java(struct draft *draft, const char *source_name, uint32_t buffer);
void draft_add_cpu(struct draft *draft, uint32_t buffer);

static inline uint32_t milliseconds(int64_t duration)
{
    return (uint32_t)(duration / MILLISECOND);
}
