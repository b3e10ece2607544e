#include "record/sources/marks.h"

#include "record/sources/java.h"
#include "record/sources/source.h"

#include <stdio.h>

struct mark_server {
    struct mark_socket socket;
    bool was_opened;
    struct stream *sender; /* who waits for the answer to `request`; or NULL */
    struct mark_request request;
};

void marks_add(struct recorder *recorder, const struct mark_request *request, int64_t ts,
               struct mark_receipt *receipt, struct error *failure)
{
    note_add_mark(&recorder->notes, request->name, ts);
    if (!recorder_commit(recorder)) {
        error_copy(failure, recorder->err);
        return;
    }
    *receipt = (struct mark_receipt){ts, MAX_OF(ts - recorder->start_ts, 0)};
    struct recording_event event = {EVENT_MARK, .ts = ts};
    snprintf(event.name, sizeof event.name, "%s", request->name);
    events_post(&recorder->events, &event, "mark '%s' at %s", request->name,
                duration_label(receipt->elapsed).text);
    if (request->dumps)
        receipt->java_dumps = java_source_take(recorder, false, failure);
}

static void open_socket(struct mark_server *server, struct recorder *recorder)
{
    struct error failure = {0};
    server->was_opened = true;
    if (mark_socket_open(&server->socket, recorder->options->path, &failure)) {
        recorder->mark_socket = intern_keep(&recorder->texts, server->socket.path, recorder->err);
        return;
    }
    error_prefix(&failure, "'heaplapse mark' will not work");
    events_warn(&recorder->events, &failure);
}

static void answer(struct mark_server *server, struct recorder *recorder, bool can_store)
{
    struct mark_receipt receipt = {0};
    struct error failure = {0};
    if (!server->sender)
        return;
    if (can_store && recorder_ask_time(recorder))
        marks_add(recorder, &server->request, recorder_time(recorder), &receipt, &failure);
    else
        error_set(&failure, ERROR_GONE, "the mark was not stored: %s",
                  can_store ? "the device does not tell its time" : "the recording has ended");
    mark_socket_answer(server->sender, &receipt, &failure);
    server->sender = NULL;
}

/* The wait for a request is what paces the rounds. */
static void receive(struct mark_server *server, struct recorder *recorder)
{
    struct wait wait = wait_for(POLL_ROUND_TIME, recorder->control.stop);
    server->sender = mark_socket_receive(&server->socket, wait, &server->request);
    if (server->sender && server->request.dumps)
        recorder->next_poll = 0; /* the app may have started since the last look */
    else
        answer(server, recorder, true);
}

static void poll_marks(void *state, struct recorder *recorder, enum poll_moment moment)
{
    struct mark_server *server = state;
    if (moment == POLL_FIRST && !server->was_opened && !recorder->options->detaches)
        open_socket(server, recorder);
    else if (moment == POLL_STOP)
        mark_socket_close(&server->socket);
    answer(server, recorder, true);
    if (moment == POLL_ROUND)
        receive(server, recorder);
}

static void close_marks(void *state, struct recorder *recorder)
{
    struct mark_server *server = state;
    mark_socket_close(&server->socket);
    answer(server, recorder, false);
}

const struct polled_source mark_source = {POLL_FIRST | POLL_ROUND | POLL_STOP, poll_marks,
                                          sizeof(struct mark_server), close_marks};
