/* The dead objects of a whole recording, and which of them are leaks for certain.
 *
 * A dump can catch an Activity just as it is destroyed. So a leak is confirmed only when a holder
 * of its class is in two dumps, of any lifetimes. A message or a local variable must be in two
 * successive dumps of one lifetime. If no process has a second dump, the one decides. */
#pragma once

#include "analysis/leaks/window.h"
#include "heaprules/dead.h"

struct dead_finding {
    struct dead_leak leak;   /* as it is where it is largest, */
    const struct heap *heap; /* which is here */
    uint32_t dump;
    const struct heap *first_heap;
    uint32_t first_dump;
    int64_t unseen_ts; /* its process did not have it yet */
    int64_t dump_count;
    int64_t final_ts; /* of the latest dump that has it and is the last of its lifetime; or 0 */
    bool is_confirmed;
    text_vec tests; /* that ran between `unseen_ts` and the first dump, the latest first */
};

/* Where one holder of one class was seen. */
struct sighting {
    int64_t dump_count, last_serial;
    bool lasts, is_in_a_row;
};

struct dead_findings {
    /* The app's that are confirmed, then its others, then the framework's; each largest first. */
    VEC(struct dead_finding) all;
    int64_t searched_dumps;   /* the whole Java dumps of Android apps */
    bool lacks_objects;       /* an old database cannot tell for some lifetime's last dump */
    bool last_is_unconfirmed; /* the final dumps have a leak that one more might confirm */

    VEC(struct sighting) sightings;
    struct map sighting_by_holder;
    struct intern texts;
};

/* It takes the scope's process, heap and range. The catalog must outlive the findings. */
bool dead_findings_search(struct dead_findings *dead, sqlite3 *db, const struct catalog *catalog,
                          const struct scope *scope, struct error *err);
/* Call it after a failed search too, or on a zeroed one. */
void dead_findings_destroy(struct dead_findings *dead);

/* Whether these findings have each of the holders in that leak's signature, for its class. A leak
 * that has lost a holder is not a new one. */
bool dead_findings_know(const struct dead_findings *dead, const struct dead_leak *leak);

static inline bool dead_finding_fails(const struct dead_finding *finding)
{
    return finding->is_confirmed && strength_blames_app(finding->leak.strength);
}

/* These append words that read the same in every output. */

/* "a.Screen: 1 dead, retaining 2.00 MiB". */
void dead_finding_add_title(struct buf *out, const struct dead_finding *finding);
/* "a.Bus.listeners and a.Cache.last (while a message waits)". */
void marked_paths_add_holders(struct buf *out, const marked_path_vec *paths);
/* "first seen after the test a.B#c", or nothing. */
void dead_finding_add_tests(struct buf *out, const struct dead_finding *finding);
/* The references in which the leak must lie: "a.Repo.instance > a.Repo.listeners > a.B$1.this$0".
 */
void marked_path_add_suspects(struct buf *out, const struct marked_path *path);
/* Why a holder of this strength may not matter, as " (a known leak of Android's)"; or empty. */
const char *strength_remark(enum strength strength);
