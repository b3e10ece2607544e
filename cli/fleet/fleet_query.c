#include "cli/fleet/fleet_query.h"

#include "cli/fleet/fleet.h"

struct shared_result {
    const char *sql;
    struct query_writer *writer;
    int column_count; /* 0 until it has begun */
};

/* It waits for its turn only when it has a row, so sorting and adding up run side by side. */
struct member_sink {
    struct query_sink sink;
    struct shared_result *result;
    struct fleet_member *member;
    sqlite3_stmt *statement;
    bool has_turn;
};

static bool begin(struct query_sink *sink, sqlite3_stmt *statement, struct error *err)
{
    struct member_sink *own = CONTAINER_OF(sink, struct member_sink, sink);
    if (own->statement) {
        error_set(err, ERROR_USAGE, "on a folder, only one statement may give rows");
        return error_advise(err, "Run each by itself, or join them with UNION ALL.");
    }
    own->statement = statement;
    return true;
}

static bool take_turn(struct member_sink *own, struct error *err)
{
    struct shared_result *result = own->result;
    int count = sqlite3_column_count(own->statement);
    if (own->has_turn)
        return true;
    fleet_await_turn(own->member);
    own->has_turn = true;
    result->writer->input = own->member->path;
    if (result->column_count)
        return count == result->column_count ||
               error_set(err, ERROR_INPUT, "it gives other columns than the recordings before it");
    result->column_count = count;
    return result->writer->sink.begin(&result->writer->sink, own->statement, err);
}

static bool row(struct query_sink *sink, sqlite3_stmt *statement, struct error *err)
{
    struct member_sink *own = CONTAINER_OF(sink, struct member_sink, sink);
    struct query_sink *shared = &own->result->writer->sink;
    return take_turn(own, err) && shared->row(shared, statement, err);
}

static bool end(struct query_sink *sink, struct error *err)
{
    return take_turn(CONTAINER_OF(sink, struct member_sink, sink), err);
}

/* SQL that one recording could run is not at fault when another cannot, as an old database may not.
 */
static bool examine(void *context, struct fleet_member *member, struct error *err)
{
    struct shared_result *result = context;
    struct member_sink own = {{begin, row, end}, result, member};
    struct query_session session;
    if (query_session_init(&session, member->input.db, err))
        query_run(&(struct query){&session, &own.sink}, result->sql, err);
    query_session_destroy(&session);
    fleet_await_turn(member);
    if (err->kind == ERROR_USAGE && result->column_count && !own.has_turn)
        err->kind = ERROR_INPUT;
    return !error_is_set(err);
}

enum exit_code fleet_query(const char *sql, const char *folder, const struct input_options *options,
                           struct query_writer *writer, struct error *err)
{
    struct shared_result result = {sql, writer};
    struct fleet fleet = {examine, &result, options};
    if (fleet_run(&fleet, folder, err) && result.column_count)
        writer->sink.end(&writer->sink, err);
    enum exit_code code = fleet_exit_code(&fleet);
    fleet_destroy(&fleet);
    return code;
}
