/* Every recording under a folder, read on all cores. A file by itself is a fleet of one.
 *
 * Results come in the order of the paths: whatever `examine` does after fleet_await_turn(), it does
 * alone, and after the recordings before its own. */
#pragma once

#include "cli/input/input.h"

#include <pthread.h>

struct fleet_member {
    struct fleet *fleet;
    size_t number;
    const char *path; /* lasts as long as the fleet */
    struct input input;
};

struct unread_file {
    const char *path, *cause;
};

struct fleet {
    /* A usage error ends the run. Any other is told, and counts the recording as unread. */
    bool (*examine)(void *context, struct fleet_member *member, struct error *err);
    void *context;
    const struct input_options *options;

    /* Set by a run. */
    text_vec paths;
    VEC(struct unread_file) unread;
    size_t lossy_count; /* of those that were read, and had lost data */

    struct intern texts;
    pthread_mutex_t lock;
    pthread_cond_t turned;
    size_t next, turn;
    struct error *err;
};

bool path_is_folder(const char *path);

/* Set the first three, and zero the rest. Call fleet_destroy() after a failure too. */
bool fleet_run(struct fleet *fleet, const char *path, struct error *err);
void fleet_destroy(struct fleet *fleet);
void fleet_await_turn(const struct fleet_member *member);

static inline size_t fleet_read_count(const struct fleet *fleet)
{
    return fleet->paths.count - fleet->unread.count;
}

static inline enum exit_code fleet_exit_code(const struct fleet *fleet)
{
    return fleet->unread.count || fleet->lossy_count ? EXIT_INCONCLUSIVE : EXIT_DONE;
}
