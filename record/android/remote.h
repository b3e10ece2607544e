/* Recordings that traced writes to files on the device, in detached sessions. No process of the
 * shell's holds them, since init kills those with adbd, which it may stop when the cable is pulled.
 *
 * A recording has a main file, and may have its Java dumps in further ones, numbered from 1. Each
 * session has its file's name as its key. Earlier releases left a perfetto command running instead,
 * and those recordings are listed and stopped too. */
#pragma once

#include "adb/device.h"
#include "base/buf.h"

struct remote {
    char name[64];           /* "heaplapse-" and more; safe in a shell command */
    int64_t size, java_size; /* of the main file, and of all the others */
    int java_files;
    bool is_recording; /* into the main file */
    bool was_interrupted;
};

typedef VEC(struct remote) remote_vec;

/* Appends those on the device, oldest first. */
bool remote_list(struct device *device, const struct cancel *cancel, remote_vec *remotes,
                 struct error *err);
/* Brings it up to date. A file that has gone is ERROR_DEVICE. Before Android 13 the only way to ask
 * is to attach for a moment, in which a lost link would end the recording. */
bool remote_refresh(struct remote *remote, struct device *device, const struct cancel *cancel,
                    struct error *err);
/* The same for the sizes alone, which is always safe. */
bool remote_measure(struct remote *remote, struct device *device, const struct cancel *cancel,
                    struct error *err);

/* `wall` is the device's time, which goes into the name. `handover` is kept beside the file. */
bool remote_start(struct remote *remote, struct device *device, int64_t wall, struct bytes config,
                  struct bytes handover, const struct cancel *cancel, struct error *err);
/* Starts a session into one more file. */
bool remote_start_java(struct remote *remote, struct device *device, struct bytes config,
                       const struct cancel *cancel, struct error *err);
bool remote_read_handover(const struct remote *remote, struct device *device,
                          const struct cancel *cancel, struct buf *handover, struct error *err);

enum remote_scope { REMOTE_ALL, REMOTE_JAVA };

/* Asks its sessions to stop in order, and does not wait. */
bool remote_interrupt(struct remote *remote, struct device *device, struct wait wait,
                      struct error *err);
/* Stops them in order, and waits until their files are complete. After `patience` they are ended by
 * force. */
bool remote_stop(struct remote *remote, enum remote_scope scope, struct device *device,
                 int64_t patience, const struct cancel *cancel, struct error *err);

/* Hands a file over in pieces: the main one for 0, or else a Java one. `take` removes what it has
 * used from the front of `data`. Fails unless all that came has the checksum that the device
 * computes. `left` is what was never used. */
bool remote_pull(const struct remote *remote, int number, struct device *device,
                 bool (*take)(void *context, struct buf *data, struct error *err), void *context,
                 size_t *left, const struct cancel *cancel, struct error *err);
bool remote_delete(const struct remote *remote, struct device *device, const struct cancel *cancel,
                   struct error *err);
