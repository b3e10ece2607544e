#pragma once

#include "ingest/names/naming.h"

/* Applies the DeobfuscationMappings among `found`, then the map files. */
bool mappings_resolve(struct naming *naming, struct bytes found, const text_vec *files);
