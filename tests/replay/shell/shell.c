#include "shell/shell.h"

#include "base/text.h"
#include "events.h"
#include "phone/storage.h"
#include "settings.h"
#include "shell/parse.h"
#include "shell/tools.h"
#include "traced/recording.h"

enum { HEADER_SIZE = 5, PACKET_LIMIT = 4091 };
enum channel { STDIN, STDOUT, STDERR, EXIT, CLOSE_STDIN };

struct shell {
    bool framed;
    char *script;
    const char *rest;
    struct simple_command command; /* the one that runs, if it has words */
    struct invocation call;
    enum joint joint;
    int status;
};

static void emit(struct peer *peer, enum channel channel, struct buf *text)
{
    const struct shell *shell = peer->state;
    for (struct bytes rest = buf_bytes(text); rest.size;) {
        uint8_t header[HEADER_SIZE] = {(uint8_t)channel};
        size_t size = MIN_OF(rest.size, PACKET_LIMIT);
        le32_store(header + 1, (uint32_t)size);
        buf_add(&peer->out, header, shell->framed ? sizeof header : 0);
        buf_add(&peer->out, rest.data, size);
        rest = bytes_after(rest, size);
    }
    text->size = 0;
}

/* Without framing, input never ends. */
static void take_input(struct peer *peer, struct shell *shell)
{
    if (!shell->framed)
        buf_move(&shell->call.in, &peer->in);
    while (peer->in.size >= HEADER_SIZE) {
        size_t size = le32_load((uint8_t *)peer->in.data + 1);
        if (peer->in.size - HEADER_SIZE < size)
            return;
        if (peer->in.data[0] == STDIN)
            buf_add(&shell->call.in, peer->in.data + HEADER_SIZE, size);
        shell->call.input_ended |= peer->in.data[0] == CLOSE_STDIN;
        buf_consume(&peer->in, HEADER_SIZE + size);
    }
}

static void route_output(struct peer *peer, struct shell *shell)
{
    const struct simple_command *command = &shell->command;
    struct invocation *call = &shell->call;
    if (command->merges_errors)
        buf_move(&call->out, &call->errors);
    if (command->drops_errors)
        call->errors.size = 0;
    if (command->output && storage_is_writable(command->output))
        buf_move(store_open(&files, command->output), &call->out);
    if (command->output)
        call->out.size = 0;
    emit(peer, STDOUT, &call->out);
    emit(peer, STDERR, &call->errors);
}

static bool open_output(struct shell *shell)
{
    const char *path = shell->command.output;
    if (!path || same(path, "/dev/null"))
        return true;
    if (!storage_is_writable(path)) {
        buf_printf(&shell->call.errors, "/system/bin/sh: can't create %s: Permission denied\n",
                   path);
        shell->status = 1;
        return false;
    }
    struct buf *file = store_open(&files, path);
    file->size = shell->command.appends ? file->size : 0;
    return true;
}

static void begin_command(struct shell *shell)
{
    struct simple_command *command = &shell->command;
    json_t *argv = json_array();
    for (size_t i = 0; i < command->words.count; i++)
        json_array_append_new(argv, json_of_text(command->words.at[i]));
    event_add("run", "{so}", "argv", argv);
    shell->call.argv = command->words.at;
    shell->call.argc = command->words.count;
    shell->call.progress = 0;
}

/* Finds the next command that is to run. False at the end of the script. */
static bool next_command(struct shell *shell)
{
    while (*shell->rest) {
        command_destroy(&shell->command);
        if (!command_parse(&shell->command, &shell->rest)) {
            event_add_violation("the shell met unquoted syntax: %s", shell->rest);
            buf_add_text(&shell->call.errors, "/system/bin/sh: syntax error\n");
            shell->status = 2;
            break;
        }
        enum joint joint = shell->joint;
        shell->joint = shell->command.next;
        bool skipped = joint != JOINT_ALWAYS && (joint == JOINT_AND) != (shell->status == 0);
        if (!skipped && open_output(shell) && shell->command.words.count) {
            begin_command(shell);
            return true;
        }
    }
    command_destroy(&shell->command);
    return false;
}

static void finish(struct peer *peer, struct shell *shell)
{
    route_output(peer, shell);
    if (shell->framed) {
        buf_add_char(&shell->call.out, (char)shell->status);
        emit(peer, EXIT, &shell->call.out);
    }
    peer_close(peer);
}

static void serve(struct peer *peer)
{
    struct shell *shell = peer->state;
    take_input(peer, shell);
    while (shell->command.words.count || next_command(shell)) {
        int status = tool_run(&shell->call);
        route_output(peer, shell);
        if (status == STILL_RUNNING) {
            if (peer->ended)
                peer_drop(peer);
            return;
        }
        shell->status = status;
        command_destroy(&shell->command);
    }
    finish(peer, shell);
}

static void release(struct peer *peer)
{
    struct shell *shell = peer->state;
    struct recording *hung_up = recording_of_tool(shell->call.pid);
    if (hung_up)
        recording_free(hung_up);
    command_destroy(&shell->command);
    buf_destroy(&shell->call.in);
    buf_destroy(&shell->call.out);
    buf_destroy(&shell->call.errors);
    free(shell->script);
}

static const struct service shell_service = {sizeof(struct shell), serve, release};

struct peer *shell_start(const char *service)
{
    struct bytes script = bytes_of_text(service);
    struct bytes options = bytes_cut(&script, ':');
    struct bytes name = bytes_cut(&options, ',');
    bool framed = false;
    while (options.size)
        framed |= bytes_is(bytes_cut(&options, ','), "v2");
    if (!(bytes_is(name, "shell") || bytes_is(name, "exec")) || (framed && !settings.shell_v2))
        return NULL;
    event_add("shell", "{so}", "command", json_of_bytes(script));
    void *state;
    struct peer *peer = peer_connect(&shell_service, &state);
    struct shell *shell = state;
    shell->framed = framed;
    shell->rest = shell->script = must_copy(script);
    return peer;
}
