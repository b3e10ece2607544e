/* The history file, in which each run leaves its figures so that slow drift can be seen. Jobs may
 * add to one file at the same time: each run is one transaction, and waits its turn. */
#pragma once

#include "analysis/budgets/verdict.h"

/* PRAGMA application_id and user_version. */
enum { RUNS_APPLICATION_ID = 0x484c5048, RUNS_VERSION = 2 };

/* One peak over the latest whole runs of this app on this kind of device, oldest first.
 * Runs that measured it by another definition are left out. */
struct drift {
    const char *name, *first_label;
    i64_vec sizes;
    int64_t native; /* the part of the last size that is registered native bytes */
};

struct drifts {
    VEC(struct drift) all;
    struct intern texts;
};

/* Adds a run, making the file if need be, and reads the drift up to and including it. Refuses any
 * file that is not a history, and leaves it as it is. */
bool runs_add(const char *path, const char *label, const struct verdict *verdict,
              struct drifts *drifts, struct error *err);
/* The drift that each heap would have if the run were added: of its lasting size, or of its peak if
 * no earlier run has that. */
bool runs_preview(const char *path, const struct verdict *verdict, struct drifts *drifts,
                  struct error *err);
/* To read one of any version, and to close. NULL with `err` unset if the file is no history. */
sqlite3 *runs_open(const char *path, struct error *err);
/* Call it after a failure too. */
void drifts_destroy(struct drifts *drifts);
