/* The replay device: see README.md. */
#include "adbd/adbd.h"
#include "bridge.h"
#include "commands.h"
#include "events.h"
#include "phone/cable.h"
#include "phone/clock.h"
#include "phone/storage.h"
#include "phone/tape.h"
#include "settings.h"
#include "traced/consumer.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static bool input_has_ended;

static void answer(json_t *result, const struct error *err)
{
    json_t *reply = result ? json_pack("{so}", "result", result)
                           : json_pack("{so}", "error", json_of_text(err->cause));
    json_dumpf(reply, stdout, JSON_COMPACT);
    json_decref(reply);
    putchar('\n');
    fflush(stdout);
}

/* A command waits for the time that the one before it has asked for. */
static void serve_input(struct peer *peer)
{
    const char *end = time_is_owed() ? NULL : strchr(buf_text(&peer->in), '\n');
    if (!end) {
        input_has_ended = peer->ended;
        return;
    }
    size_t size = (size_t)(end + 1 - peer->in.data);
    struct error err = {0};
    json_t *words = json_loadb(peer->in.data, size, 0, NULL);
    answer(command_run(words, &err), &err);
    json_decref(words);
    buf_consume(&peer->in, size);
    loop_wake();
}

static const struct service input_service = {.serve = serve_input};

static bool step(void)
{
    commands_run_due();
    return recordings_run();
}

static bool set_up(char **assignments, struct error *err)
{
    for (; *assignments; assignments++)
        if (!settings_assign(*assignments, err))
            return false;
    if (!settings.trace)
        return error_set(err, ERROR_USAGE, "usage: replay-device trace=FILE [NAME=VALUE...]");
    if (!tape_load(settings.trace, err))
        return false;
    if (!settings.app)
        settings.app = tape.app ? tape.app : "org.example.app";
    system_boot();
    peer_adopt(STDIN_FILENO, &input_service);
    if (settings.socket)
        loop_listen_unix(settings.socket, &consumer_service);
    answer(json_pack("{sisiso}", "adbd_port", loop_listen_tcp(&adbd_service), "bridge_port",
                     loop_listen_tcp(&bridge_service), "app", json_of_text(settings.app)),
           err);
    return true;
}

int main(int argc, char **argv)
{
    (void)argc;
    signal(SIGPIPE, SIG_IGN);
    must(set_up(argv + 1, &fatal));
    while (!input_has_ended) {
        loop_wait();
        cable_run();
        time_run(step);
        loop_serve();
    }
    if (settings.socket)
        unlink(settings.socket);
    loop_destroy();
    recordings_destroy();
    commands_destroy();
    events_destroy();
    system_destroy();
    storage_destroy();
    tape_destroy();
    settings_destroy();
    return 0;
}
