/* The owners of the last Java dump, and what ran out of memory. */
#include "report/owners/owners.h"
#include "report/page/data.h"

enum { MOST_OWNERS = 200 };

json_t *page_owners(struct page_data *data, struct error *err)
{
    struct heap_choice choice;
    if (!heap_choose(&data->catalog, &(struct heap_query){.heap = "java"}, &choice,
                     &(struct error){0}) ||
        !choice.heap || !heap_last_whole(choice.heap))
        return json_null();
    struct heap_at_dump at = {data->db, choice.heap, heap_last_whole(choice.heap)};
    struct owner_list list = {0};
    owner_list_add(&list, at, err);
    owner_list_sort(&list);
    json_t *json =
        json_pack("{sI sI sI so}", "heap", (json_int_t)(at.heap - data->catalog.heaps.at), "dump",
                  (json_int_t)at.number, "size",
                  (json_int_t)dump_full_size(&at.heap->dumps.at[at.number - 1]), "rows",
                  owners_json(&list, false, MOST_OWNERS));
    owner_list_destroy(&list);
    return json;
}

json_t *page_shortages(struct page_data *data, struct error *err)
{
    struct shortages shortages;
    json_t *json = shortages_load(&shortages, data->db, &data->catalog, NULL, err)
                       ? shortages_json(&shortages)
                       : NULL;
    shortages_destroy(&shortages);
    return json;
}
