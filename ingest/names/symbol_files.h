#pragma once

#include "ingest/names/naming.h"

/* Appends to `modules` a ModuleSymbols field for each mapping that the folders can name. */
bool symbol_files_resolve(struct naming *naming, const text_vec *dirs, struct buf *modules);
