/* Dead objects, as `leaks` and `record` print them. */
#pragma once

#include "analysis/dead/dead.h"
#include "base/json.h"

/* At most `limit` of each list. Nothing if no dump could be searched. */
void dead_findings_write_text(struct buf *out, const struct dead_findings *dead, size_t limit);
/* A line for each of the app's confirmed leaks. */
void dead_findings_write_brief(struct buf *out, const struct dead_findings *dead);
json_t *dead_finding_json(const struct dead_finding *finding, bool with_details);
/* A list. Without `with_details`, it has nothing from the heap's strings. */
json_t *dead_findings_json(const struct dead_findings *dead, bool with_details);
