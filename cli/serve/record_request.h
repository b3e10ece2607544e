/* What the page asks to record: the text of a settings file, parsed with the tables of `record`. Of
 * those it has only the ones about the recording itself, so it can name no file and no command. */
#pragma once

#include "cli/recording/recording_job.h"

struct order {
    struct recording_job job;
    struct arguments arguments;
};

/* Destroy it after a failure too. */
bool order_parse(struct order *order, struct bytes text, struct error *err);
void order_destroy(struct order *order);

/* Its apps, its options each spelt as "--name=value", and the command that does the same. */
json_t *json_of_order(const struct order *order, const struct route *route);
