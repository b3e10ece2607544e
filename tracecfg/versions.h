/* Which devices know what. A device skips, without a word, each field that it is too old for. */
#pragma once

#include "base/buf.h"
#include "protos/config.pb-c.h"
#include "tracecfg/options.h"

/* What a feature needs. Either may be zero. */
struct since {
    int api_level, perfetto_version;
};

bool device_knows(const struct tracecfg_device *device, struct since since);

/* The device, in the terms in which it falls short of `since`. */
struct label device_label(const struct tracecfg_device *device, struct since since);

/* Takes out of `options` what the device cannot do, with a note for each. Refuses instead where
 * the recording would then show something other than what was asked for. */
bool versions_fit_options(struct tracecfg_options *options, const struct tracecfg_device *device,
                          struct buf *notes, struct error *err);
/* The same judgement on a user's config, which is left as it is. */
bool versions_check_config(const Cfg__TraceConfig *config, const struct tracecfg_device *device,
                           struct buf *notes, struct error *err);
