/* What to do about SQL that is wrong. */
#pragma once

#include "base/sql.h"

/* Adds a remedy to `err`, whose cause is a complaint about a statement. Returns false. */
bool query_advise(sqlite3 *db, struct error *err);
