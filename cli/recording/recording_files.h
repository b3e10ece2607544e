/* The three files of a recording: FILE.pftrace, with FILE.db and FILE.html beside it.
 *
 * The trace is claimed from before the recording starts until it has been judged, so that no other
 * heaplapse takes or replaces it. The other two replace only what heaplapse wrote. */
#pragma once

#include "base/out_file.h"
#include "cli/files/named_files.h"

enum { RECORDING_TRACE, RECORDING_DATABASE, RECORDING_REPORT, RECORDING_FILE_COUNT };

struct recording_names {
    const char *trace; /* or NULL for a new name: `stem`.pftrace, `stem`-2.pftrace and so on */
    const char *stem;
    bool trace_only;
    const named_file_vec *named; /* the command's other files */
};

struct recording_files {
    char *paths[RECORDING_FILE_COUNT];
    struct stat earlier[RECORDING_FILE_COUNT]; /* of the results that were removed; or zero */
    struct out_file trace;                     /* for the recorder to take over */
    int fd;                                    /* of the trace: it holds the claim */
    bool is_cleared;
};

/* It also finds out now, and not after an hour of recording, whether all three can be written.
 * Destroy `files` after a failure too. */
bool recording_files_claim(struct recording_files *files, const struct recording_names *names,
                           struct error *err);
void recording_files_destroy(struct recording_files *files);

/* Whether the file at the trace's path is the one that was claimed. */
bool recording_files_have_trace(const struct recording_files *files);
/* Once that is so, removes an earlier run's database and report, which would pass for this one's.
 */
void recording_files_clear_earlier(struct recording_files *files);
/* If the trace was deleted or replaced while it was written, as by `gradlew clean`, saves it again
 * under a free name, and the paths change to that. */
bool recording_files_rescue_trace(struct recording_files *files, struct error *err);

/* Opens the database or the report, with the mode that the earlier one had. */
bool recording_files_open(const struct recording_files *files, int which, struct out_file *out,
                          struct error *err);
