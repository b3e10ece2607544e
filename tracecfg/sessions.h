/* The configs of the sessions in which a recording runs, each derived from the recording's config,
 * ours or a user's. That one is left as it is, and fields that we do not know are carried over. */
#pragma once

#include "tracecfg/tracecfg.h"

/* All but its Java dumps. Their source stays, so that the trace tells what was asked for, but no
 * producer may serve it. */
bool tracecfg_without_java(struct tracecfg *out, const struct tracecfg *config, struct error *err);

/* Processes to dump. Android 11 needs both the pid and the name of each. */
struct java_targets {
    text_vec names;
    u64_vec pids;
};

struct java_session_request {
    struct java_targets targets;
    int64_t interval, phase; /* of the dumps that follow the first; an interval of zero is none */
    int64_t duration;        /* zero: until stopped */
    bool compresses;         /* if the config does */
};

/* Java dumps alone. They have the settings of the config's Java source or, if
 * it has none, those of `options`. Needs Android 11. */
bool tracecfg_java_alone(struct tracecfg *out, const struct tracecfg *config,
                         const struct java_session_request *request,
                         const struct tracecfg_options *options,
                         const struct tracecfg_device *device, struct error *err);

struct detached_request {
    const struct java_targets *java_targets; /* in place of the config's; or NULL */
    bool makes_rings;                        /* of all buffers */
    int64_t max_size;                        /* at which traced stops; or zero */
};

/* For a session that no consumer holds, and that traced writes to a file. It always has a bound on
 * its duration. At that bound traced takes no final dump and cuts off one that is being written, so
 * the last repeated dumps fall at the end of the duration that was asked for, and the bound a
 * little later. */
bool tracecfg_detached(struct tracecfg *out, const struct tracecfg *config,
                       const struct detached_request *request, const struct tracecfg_device *device,
                       struct error *err);
