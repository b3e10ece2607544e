#include "report/breakdown/readings.h"
#include "report/page/data.h"

json_t *page_breakdown(struct page_data *data, struct error *err)
{
    struct memory_breakdown breakdown;
    json_t *list = breakdown_load(&breakdown, data->db, err)
                       ? breakdown_to_json(&breakdown, &data->catalog, data->catalog.start_ts)
                       : NULL;
    breakdown_destroy(&breakdown);
    return list;
}
