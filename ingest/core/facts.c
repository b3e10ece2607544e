#include "ingest/core/facts.h"

enum { MAX_FACTS = 256 };

static struct fact *find(const struct facts *facts, const char *name)
{
    for (size_t i = 0; i < facts->list.count; i++)
        if (strcmp(facts->list.at[i].name, name) == 0)
            return &facts->list.at[i];
    return NULL;
}

void facts_add(struct facts *facts, struct fact fact)
{
    if (facts->list.count < MAX_FACTS && !find(facts, fact.name))
        (void)vec_push(&facts->list, fact, facts->context->err);
}

void facts_set(struct facts *facts, struct fact fact)
{
    struct fact *earlier = find(facts, fact.name);
    if (earlier)
        *earlier = fact;
    else
        facts_add(facts, fact);
}

void facts_finish(struct facts *facts)
{
    facts_add(facts, (struct fact){"heaplapse_version", HEAPLAPSE_VERSION});
    struct rows texts = context_rows(facts->context, "fact", "tt");
    struct rows numbers = context_rows(facts->context, "fact", "tn");
    for (size_t i = 0; i < facts->list.count; i++) {
        const struct fact *fact = &facts->list.at[i];
        ROWS_ADD(fact->text ? &texts : &numbers, cell_text(fact->name),
                 fact->text ? cell_text(fact->text) : fact->number);
    }
    rows_close(&texts);
    rows_close(&numbers);
    vec_free(&facts->list);
}
