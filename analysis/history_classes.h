/* Histories of Java heaps. */
#pragma once

#include "analysis/history_builder.h"

/* Fills a history that has only its root. */
bool history_load_classes(struct history_builder *builder, bool by_dominator, struct error *err);
