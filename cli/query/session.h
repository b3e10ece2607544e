/* A connection as a user's SQL sees it: with the objects of every Java dump, and Perfetto's SQL. */
#pragma once

#include "cli/query/perfetto/engine.h"

/* It must not move. */
struct query_session {
    sqlite3 *db;
    struct perfetto_engine perfetto;
};

/* Borrows the connection. */
bool query_session_init(struct query_session *session, sqlite3 *db, struct error *err);
/* Comes just before the connection is closed. A zeroed one needs no init first. */
void query_session_destroy(struct query_session *session);
