/* traced's consumer socket. consumer.c does the framing, and methods.c the methods. */
#pragma once

#include "loop.h"
#include "traced/recording.h"

extern const struct service consumer_service;

/* A reply that is held back, so that later requests overtake it. */
struct late_reply {
    int64_t request, real_time, awake_time;
    bool success;
    struct buf fields;
};

struct consumer {
    struct peer *peer;
    struct recording *recording;
    /* The requests that are still to be answered; 0 is none. */
    int64_t enable, read, observe;
    bool observes_instances, observes_start;
    VEC(struct late_reply) late;
};

struct method {
    const char *name;
    int since; /* Perfetto's version */
    void (*call)(struct consumer *consumer, int64_t request, struct bytes arguments);
};

/* Ends with a NULL name. */
extern const struct method consumer_methods[];
/* Goes on with the requests that take time. */
void consumer_continue(struct consumer *consumer);

enum reply { REPLY_FAILED, REPLY_LAST, REPLY_MORE };

/* Request 0 wants no reply. */
void consumer_reply(struct consumer *consumer, int64_t request, enum reply kind,
                    struct bytes fields);
/* Queues an empty, successful reply for a few milliseconds from now, for the caller to fill in. */
struct late_reply *consumer_reply_late(struct consumer *consumer, int64_t request);
