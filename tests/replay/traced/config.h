/* A TraceConfig, as the chosen version of traced understands it. It points into its bytes. */
#pragma once

#include "traced/codec.h"

struct config_buffer {
    int64_t size;
    bool discards;
    struct bytes name;
};

struct config_source {
    struct bytes name, fields; /* the DataSourceConfig */
    size_t buffer;
    bool is_filtered_out; /* it names producers, and none that exists here */
};

enum trigger_mode { TRIGGER_NONE, TRIGGER_STARTS, TRIGGER_STOPS };

/* Times are in nanoseconds, and 0 is none. */
struct config {
    VEC(struct config_buffer) buffers;
    VEC(struct config_source) sources;
    struct bytes name, output_path;
    int64_t duration, flush_timeout, stop_timeout, flush_period, clear_period;
    int64_t write_period, max_file_size;
    bool counts_sleep, deferred;
    enum codec codec;
    enum trigger_mode trigger_mode;
    int64_t trigger_timeout;
    struct amount stop_delay_after_oom; /* given if the OutOfMemoryError trigger is listed */
};

#define OOM_TRIGGER "com.android.telemetry.art-outofmemory"

/* A refusal is an error whose cause is traced's own text. */
bool config_decode(struct config *config, struct bytes bytes, struct error *err);
void config_destroy(struct config *config);
