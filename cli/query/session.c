#include "cli/query/session.h"

#include "cli/query/object_tables.h"

bool query_session_init(struct query_session *session, sqlite3 *db, struct error *err)
{
    *session = (struct query_session){db};
    return object_tables_install(db, err) && perfetto_engine_init(&session->perfetto, db, err);
}

void query_session_destroy(struct query_session *session)
{
    perfetto_engine_destroy(&session->perfetto);
}
