/* Dead objects. The page gets passed around, so they come without the heap's strings. */
#include "report/leaks/dead.h"
#include "report/page/data.h"

json_t *page_dead(struct page_data *data, struct error *err)
{
    (void)err;
    const struct dead_findings *dead = &data->findings.dead;
    return json_pack("{sI so}", "dump_count", (json_int_t)dead->searched_dumps, "leaks",
                     dead_findings_json(dead, false));
}
