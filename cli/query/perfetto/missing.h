/* What Perfetto has and heaplapse lacks, and what to say of it. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* Fails with ERROR_USAGE unless the module is built in. */
bool perfetto_check_module(struct bytes module, struct error *err);

/* Each adds a remedy to `err` if the name is one of Perfetto's. */
void perfetto_advise_on_table(const char *name, struct error *err);
void perfetto_advise_on_function(const char *name, struct error *err);
