#include "adbd/link.h"

#include "adbd/sync.h"
#include "events.h"
#include "phone/cable.h"
#include "settings.h"
#include "shell/shell.h"
#include "traced/consumer.h"

#define TRACED_SERVICE "localfilesystem:/dev/socket/traced_consumer"

/* NULL if adbd refuses. */
static struct peer *start_service(const char *name)
{
    bool may_reach_traced = settings.traced && !settings.socket_refused && settings.android >= 10;
    if (same(name, TRACED_SERVICE))
        return may_reach_traced ? peer_connect(&consumer_service, NULL) : NULL;
    if (same(name, "sync:"))
        return peer_connect(&sync_service, NULL);
    return shell_start(name);
}

static void handle_open(struct link *link, struct message message)
{
    char *name = must_copy(message.payload);
    event_add("open", "{so}", "service", json_of_text(name));
    if (!message.arg0 || message.arg1)
        event_add_violation("OPEN has no stream id, or has a window that was not agreed");
    if (!cable_step()) {
        peer_close(link->peer);
    } else {
        struct peer *service = message.arg0 && !message.arg1 ? start_service(name) : NULL;
        uint32_t id = service ? ++link->last_id + 100 : 0;
        if (service)
            PUSH(&link->streams, ((struct link_stream){id, message.arg0, service}));
        link_send(link, (struct message){service ? OKAY : CLSE, id, message.arg0});
    }
    free(name);
}

static void close_stream(struct link *link, size_t index)
{
    struct link_stream *stream = &link->streams.at[index];
    link_send(link, (struct message){CLSE, stream->id, stream->host_id});
    peer_close(stream->service);
    REMOVE(&link->streams, index);
}

void streams_handle(struct link *link, struct message message)
{
    if (message.command == OPEN) {
        handle_open(link, message);
        return;
    }
    for (size_t i = 0; i < link->streams.count; i++) {
        struct link_stream *stream = &link->streams.at[i];
        if (stream->id != message.arg1 || (message.arg0 && stream->host_id != message.arg0))
            continue;
        if (message.command == OKAY) {
            stream->awaits_okay = false;
        } else if (message.command == CLSE) {
            close_stream(link, i);
        } else if (message.command == WRTE) {
            if (stream->owes_okay)
                event_add_violation("a second WRTE came before the OKAY for the first");
            buf_add_bytes(&stream->service->out, message.payload);
            stream->owes_okay = true;
        }
    }
}

/* The OKAY for the host's write waits until the service has taken it, and follows any data that
 * is ready by then. */
void streams_run(struct link *link)
{
    for (size_t i = 0; i < link->streams.count; i++) {
        struct link_stream *stream = &link->streams.at[i];
        struct buf *ready = &stream->service->in;
        if (ready->size && !stream->awaits_okay) {
            struct bytes data = bytes_of(ready->data, MIN_OF(ready->size, link->max_payload));
            link_send(link, (struct message){WRTE, stream->id, stream->host_id, data});
            buf_consume(ready, data.size);
            stream->awaits_okay = true;
        }
        if (stream->owes_okay && !stream->service->out.size) {
            link_send(link, (struct message){OKAY, stream->id, stream->host_id});
            stream->owes_okay = false;
        }
        if (stream->service->ended && !ready->size)
            close_stream(link, i--);
    }
}

void streams_close(struct link *link)
{
    for (size_t i = 0; i < link->streams.count; i++)
        peer_drop(link->streams.at[i].service);
    vec_free(&link->streams);
}
