/* Makes what a device said fit to share: less its serial, and less what tells of other apps.
 * It does no I/O. Start from a zeroed one, tell it what is known, and then pass text through it.
 *
 * What it does not know to be harmless it leaves out, since the report that matters most is of a
 * device whose lists could not be read. */
#pragma once

#include "record/android/processes.h"

struct redaction {
    struct intern packages;    /* of the app under test, whose names and log lines stay */
    struct intern other_names; /* known to be another app's, whatever they look like */
    struct intern secrets;
    struct map pids; /* of the app under test */
    struct error failure;
};

void redaction_destroy(struct redaction *redaction);

/* `name` is a package or one of its processes. Give these first. */
void redaction_keep_app(struct redaction *redaction, const char *name);
void redaction_learn_processes(struct redaction *redaction, const struct process_list *list);
/* Hides a serial or the like wherever it stands, in any case. An empty one is ignored. */
void redaction_hide(struct redaction *redaction, struct bytes secret);

/* Each appends whole, printable lines, with `indent` before each. */
void redact_text(struct redaction *redaction, struct bytes text, const char *indent,
                 struct buf *out);
/* The standard output of a command. Give them in order: `ps` tells whose log lines follow. */
void redact_reply(struct redaction *redaction, const char *command, struct bytes reply,
                  const char *indent, struct buf *out);
