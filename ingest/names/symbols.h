#pragma once

#include "ingest/names/naming.h"

/* Applies the ModuleSymbols among `found`, then those that the folders yield. */
bool symbols_resolve(struct naming *naming, struct bytes found, const text_vec *dirs);
