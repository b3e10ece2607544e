/* What the page asks to record: the text of a settings file, parsed with the tables of `record`. Of
 * those it has only the ones about the recording itself, so it can name no file and no command. */
#pragma once

#include "cli/recording/recording_job.h"

struct record_request {
    struct recording_job job;
    struct arguments arguments;
};

/* Destroy it after a failure too. */
bool record_request_parse(struct record_request *request, struct bytes text, struct error *err);
void record_request_destroy(struct record_request *request);

/* Its apps, its options each spelt as "--name=value", and the command that does the same. */
json_t *json_of_record_request(const struct record_request *request, const struct route *route);
