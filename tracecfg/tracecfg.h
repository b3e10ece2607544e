/* A TraceConfig that has been checked: it crashes nothing, and does not silently record nothing.
 *
 *     struct tracecfg config;
 *     if (tracecfg_build(&config, &options, &device, err))
 *         ... show config.notes, send config.bytes, and read config.summary ...
 *     tracecfg_destroy(&config);
 *
 * Every function that makes one leaves it ready for tracecfg_destroy(), also on failure. A refusal
 * is ERROR_USAGE; a config file that cannot be read or parsed is ERROR_INPUT. */
#pragma once

#include "base/buf.h"
#include "tracecfg/options.h"
#include "tracecfg/summary.h"

struct tracecfg {
    struct buf bytes; /* what to send */
    Cfg__TraceConfig *message;
    struct tracecfg_summary summary;
    struct buf notes; /* one a line: what was left out, shrunk or chosen, and what is risky */
};

void tracecfg_destroy(struct tracecfg *config);

/* The config of a recording: the user's own if `options` names one, or else ours. */
bool tracecfg_build(struct tracecfg *config, const struct tracecfg_options *options,
                    const struct tracecfg_device *device, struct error *err);

/* A config from the content of a file, text or binary. Binary is kept byte for byte. */
bool tracecfg_read(struct tracecfg *config, struct bytes content,
                   const struct tracecfg_device *device, struct error *err);

/* Appends the text form, with each buffer's label as a comment. Returns how many fields of a user's
 * binary config it had to leave out. */
size_t tracecfg_add_text(struct buf *out, const struct tracecfg *config);

/* Changes a finished config, ours or a user's. Zero means until stopped. With triggers, it is how
 * long to wait for one. */
bool tracecfg_set_duration(struct tracecfg *config, int64_t duration, struct error *err);

/* Small recordings beside the main one. None is compressed, and all run until stopped. */

/* Every process with its memory, and every package. Flush before reading: the data may not have
 * been committed. Names come at the start, and counters within about 100 ms of it. */
bool tracecfg_build_scan(struct tracecfg *config, const struct tracecfg_device *device,
                         struct error *err);
/* heapprofd alone, for the targets of `options` and with its settings: for processes that were not
 * known when the main recording began. */
bool tracecfg_build_native(struct tracecfg *config, const struct tracecfg_options *options,
                           const struct tracecfg_device *device, struct error *err);
/* The same as a scan and system memory too, polled every `interval`, in a small ring. */
bool tracecfg_build_monitor(struct tracecfg *config, int64_t interval,
                            const struct tracecfg_device *device, struct error *err);
