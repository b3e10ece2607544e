/* What a database tells of the run behind it: what was asked for, how it ended, and when each
 * profiled process ran. These are the facts that coverage.h judges. */
#pragma once

#include "analysis/overview.h"

/* From this score on a process is cached, and Android may freeze it. */
enum { CACHED_OOM_SCORE = 900 };

struct lifetime {
    uint32_t upid;
    int64_t pid;
    const char *name;
    int64_t start_ts, end_ts;
    const char *exit_reason, *exit_detail; /* as in process_exit, or empty */
    const struct heap *heaps;              /* in the catalog; NULL if it gave no dump */
    size_t heap_count;
    bool runs_at_end;
    bool has_died; /* it crashed or was killed, or Android does not say that it was not */
    bool is_secondary, is_isolated;
    /* A secondary process that was isolated, cached or reaped: Android freezes and kills those as
     * it likes, so what is missing of one is only worth a note. */
    bool is_expendable;
};

/* When dumps or readings were asked for. */
struct schedule {
    struct amount interval; /* 0 if they were not to be repeated */
    int64_t phase;          /* before the first */
};

struct run {
    VEC(struct lifetime) lifetimes; /* by upid */
    struct schedule native, java, counters, breakdown;
    const struct overview_problem *early_end; /* or NULL */
    int64_t stop_ts;      /* when it was told to stop; the final dumps come after that */
    int64_t asked_end_ts; /* when it should have been, if it ended early; or 0 */
    bool lacks_final_java_dump;
    struct intern texts;
};

/* `process` is a name, a pid or NULL. One that is asked for by name is never secondary. The
 * overview must outlive the run. */
bool run_load(struct run *run, sqlite3 *db, const struct overview *overview, const char *process,
              struct error *err);
/* Call it after a failed load too. */
void run_destroy(struct run *run);

/* NULL if it is not one of the run's. */
const struct lifetime *run_lifetime(const struct run *run, uint32_t upid);

/* How many are whole. */
size_t lifetime_java_dumps(const struct lifetime *lifetime);
/* Whether those are too few to judge growth by. */
bool lifetime_is_short(const struct lifetime *lifetime);

struct score_range {
    bool is_known;
    int64_t least, most;
};

/* Of the process's oom_score_adj between two times. */
struct score_range lifetime_scores(const struct lifetime *lifetime, sqlite3 *db, int64_t from_ts,
                                   int64_t to_ts, struct error *err);
