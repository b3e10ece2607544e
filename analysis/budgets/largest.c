#include "analysis/budgets/largest.h"

#include "analysis/owners/owner_list.h"

void judge_add_largest(struct judge *judge, struct peak peak, sqlite3 *base_db,
                       const struct peak *base)
{
    struct owner_list list = {.pattern = peak.pattern};
    if (owner_list_add(&list, (struct heap_at_dump){judge->db, peak.heap, peak.dump}, judge->err) &&
        (!base || owner_list_add_base(&list, (struct heap_at_dump){base_db, base->heap, base->dump},
                                      judge->err)))
        owner_list_sort(&list);
    for (size_t i = 0; i < owners_worth_naming(&list) && !error_is_set(judge->err); i++)
        judge_add_cause(
            judge, "%s %s %s",
            (base ? size_change_label : size_label)(owner_change(&list.rows.at[i])).text,
            peak.heap->kind == HEAP_JAVA ? "retained by" : "allocated by", list.rows.at[i].name);
    owner_list_destroy(&list);
}
