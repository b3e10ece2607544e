/* What holds the instances of a class, for people and for programs. */
#pragma once

#include "analysis/instances/cut.h"
#include "analysis/instances/groups.h"
#include "base/json.h"

struct holders_report {
    const struct catalog *catalog;
    const struct heap *heap;
    struct span span; /* the dump that they were found in */
    const struct holders *holders;
    const struct instance_groups *groups; /* NULL if the dump's objects were not kept */
    const struct cut *cut;                /* that the groups are left after, or NULL */
};

void holders_write_text(struct buf *out, const struct holders_report *report);
/* NULL when memory runs out. */
json_t *holders_json(const struct holders_report *report);
