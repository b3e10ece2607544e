/* Runs the sources, the app and the command beside a recording, streamed or on the device. The
 * order is prepare, begin, run, stop, poll with POLL_LAST, close; a failure skips to the close. */
#pragma once

#include "record/sources/source.h"
#include "record/wrapped_command.h"

#define COUNT_SOURCE(name) name##_index,
enum { POLLED_SOURCES(COUNT_SOURCE) POLLED_SOURCE_COUNT };

struct poll_loop {
    struct recorder *recorder;
    void *states[POLLED_SOURCE_COUNT];
    struct buf activity; /* for --restart */
    struct wrapped_command command;
};

/* Call poll_loop_close() after a failure too. */
bool poll_loop_init(struct poll_loop *loop, struct recorder *recorder);
/* All that comes before the config is sent. */
bool poll_loop_prepare(struct poll_loop *loop);
/* The config has been taken, and the profilers are armed: launches the app and the command. */
bool poll_loop_begin(struct poll_loop *loop);
/* Returns when it is time to stop, or once `goes_on`, which is asked before each round, says no. */
void poll_loop_run(struct poll_loop *loop, bool (*goes_on)(void *context), void *context);
/* The last look at the app before the final dumps. */
void poll_loop_stop(struct poll_loop *loop);
void poll_loop_poll(struct poll_loop *loop, enum poll_moment moment);
/* Closes the sources. The command may still run. */
void poll_loop_close(struct poll_loop *loop);
