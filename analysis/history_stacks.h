/* Histories of call stacks: native heaps, and samples. These fill one that has only its root. */
#pragma once

#include "analysis/history_builder.h"

bool history_load_stacks(struct history_builder *builder, struct error *err);
bool history_load_samples(struct history_builder *builder, const struct history_query *query,
                          struct error *err);
