#include "base/json.h"
#include "cli/command.h"
#include "cli/terminal/console.h"
#include "record/sources/mark_socket.h"

enum mark_format { FORMAT_TEXT, FORMAT_JSON };

struct mark_settings {
    bool dumps;
    const char *recording;
    enum mark_format format;
};

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    const struct mark_settings *settings = context;
    struct mark_request request;
    struct mark_receipt receipt;
    if (!mark_request_init(&request, arguments->operands.at[0], settings->dumps, err))
        return EXIT_DONE;
    if (!mark_socket_send(settings->recording, &request, &receipt, err)) {
        if (receipt.ts)
            error_prefix(err, "the mark is stored, but not its dump");
        return EXIT_DONE;
    }

    struct buf out = {0};
    if (settings->format == FORMAT_JSON)
        json_add_document(&out, json_pack("{so sI sI sI}", "name", json_of_text(request.name), "ts",
                                          (json_int_t)receipt.ts, "elapsed_ns",
                                          (json_int_t)receipt.elapsed, "java_dumps",
                                          (json_int_t)receipt.java_dumps));
    else if (receipt.java_dumps)
        console_note("Marked '%s' at %s, with %s Java dump%s.", request.name,
                     duration_label(receipt.elapsed).text, count_label(receipt.java_dumps).text,
                     plural(receipt.java_dumps));
    else
        console_note("Marked '%s' at %s.", request.name, duration_label(receipt.elapsed).text);
    console_print(&out, err);
    return EXIT_DONE;
}

static const struct option options[] = {
    {OPTION("dump", FLAG, struct mark_settings, dumps), NULL,
     "also take a Java dump, and return when it is whole"},
    {OPTION("recording", TEXT, struct mark_settings, recording), "FILE",
     "the trace of the recording that is meant, when several run"},
    {OPTION("format", CHOICE, struct mark_settings, format), NULL,
     "how to tell the mark's time (text)", .choices = (const char *const[]){"text", "json", NULL}},
    {0},
};

const struct command mark_command = {
    .name = "mark",
    .operands = "NAME",
    .summary = "Name this moment of the running recording",
    .details = "Run it from the command that 'record' wraps, or from another terminal. The mark "
               "goes into the trace, in the device's time; --dump, --range and --per of other "
               "commands then take its name, and mean the next dump after it.\n"
               "A test on the device does the same by logging NAME with the tag 'heaplapse'.\n"
               "A native dump cannot be asked for: the next one comes at its interval.",
    .examples = "heaplapse mark scrolled\n"
                "heaplapse mark screen-closed --dump",
    .min_operands = 1,
    .max_operands = 1,
    .groups = (const struct option_group[]){{"Options", options, 0}, {0}},
    .settings_size = sizeof(struct mark_settings),
    .run = run,
};
