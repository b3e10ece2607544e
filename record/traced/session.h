/* One recording on traced, from EnableTracing to FreeBuffers, drained all the while. */
#pragma once

#include "adb/device.h"
#include "tracecfg/tracecfg.h"

struct session_plan {
    const struct tracecfg *config;
    int64_t read_period;
    int64_t flush_period;        /* zero: only at the stop */
    int64_t poll_period;         /* for statistics; zero: only at the start and the end */
    int64_t patience;            /* how long traced may owe an answer */
    const struct cancel *stop;   /* ends it in order; or NULL */
    const struct cancel *cancel; /* ends it at once; or NULL */
};

/* Called on the thread that drains, so none may be slow. All but `packet` are optional. */
struct session_listener {
    void *context;
    bool (*started)(void *context, struct error *err); /* before any packet */
    void (*armed)(void *context);                      /* heapprofd itself has the config */
    bool (*packet)(void *context, struct bytes packet, struct error *err);
    /* The buffers are empty for now. Setting `*enough` ends the recording in order. */
    bool (*drained)(void *context, bool *enough, struct error *err);
    bool (*stats)(void *context, struct bytes trace_stats, bool is_final, struct error *err);
};

struct session_result {
    bool stop_timed_out; /* traced gave up waiting for the final dumps */
};

static inline bool error_is_link_loss(const struct error *failure)
{
    return failure->kind == ERROR_GONE || failure->kind == ERROR_TIMEOUT;
}

/* It has a connection of its own. However this ends, the device's buffers are freed. */
bool session_run(struct device *device, const struct session_plan *plan,
                 const struct session_listener *listener, struct session_result *result,
                 struct error *err);
