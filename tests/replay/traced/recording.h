/* What traced holds from EnableTracing to FreeBuffers. */
#pragma once

#include "traced/config.h"
#include "traced/source.h"

enum recording_state {
    RECORDING_CONFIGURED, /* waits for StartTracing or a trigger */
    RECORDING_STARTED,
    RECORDING_STOPPING,
    RECORDING_STOPPED,
};

enum recording_owner {
    OWNER_CONSUMER,
    OWNER_NOBODY, /* detached */
    OWNER_TOOL,   /* the perfetto command */
    OWNER_RIVAL,
};

struct recording {
    int id;
    enum recording_state state;
    enum recording_owner owner;
    char *key;    /* while detached */
    int tool_pid; /* the perfetto command's */
    char *path;   /* the file that it is written to, or NULL */

    struct buf config_bytes;
    struct config config;
    struct buffer *buffers;
    VEC(struct source) sources;
    uint32_t last_sequence;
    bool profiles_heap, triggered, tool_was_signalled;
    bool tool_hangs; /* it attached after the stop, and waits to hear of that */

    struct buf notices; /* traced's own packets, as records, until they are read */
    struct buf changes; /* ObservableEvents' fields, until the consumer takes them */
    int64_t flushes, failed_flushes;
    bool stats_due;

    /* Awake times. */
    int64_t end, stop_deadline, next_flush, next_write, next_tick;
};

typedef VEC(struct recording *) recording_list;
extern recording_list recordings;

/* `path` is the perfetto command's output, or NULL. A refusal's cause is traced's own text. */
struct recording *recording_enable(struct bytes config, enum recording_owner owner,
                                   const char *path, struct error *err);
void recording_start(struct recording *recording);
/* Whether every source acknowledged it. */
bool recording_flush(struct recording *recording);
/* Begins the stop, which ends when the sources are done or their time is up. */
void recording_disable(struct recording *recording);
void recording_free(struct recording *recording);
/* The recording of the perfetto command with this pid, or NULL. */
struct recording *recording_of_tool(int pid);
struct recording *recording_detached_as(struct bytes key);

/* For sources: a new sequence into the source's buffer, and a change that consumers observe. */
struct writer recording_new_writer(struct source *source);
void recording_announce(struct source *source, const char *producer, bool started);

/* Does what is due. Returns whether device time may go on. */
bool recordings_run(void);
void recordings_trigger_out_of_memory(int pid);
/* As when init stops adbd, and with it all that the shell has started. */
void recordings_kill_tools(void);
void recordings_note_sleep(int64_t duration);
/* The awake time when a heap was first profiled, other than by a rival; or NEVER. */
int64_t recordings_first_profile(void);
void recordings_destroy(void);
