/* Reads a history from the database, in time and memory that grow with the heap's own rows. */
#pragma once

#include "analysis/history.h"

/* The heap and `frames` must outlive the history. Histories may share a frame table, and must if
 * they are to be compared. Sums of a history's changes cannot overflow. */
bool history_load(struct history *history, sqlite3 *db, const struct history_query *query,
                  struct frame_table *frames, struct error *err);
