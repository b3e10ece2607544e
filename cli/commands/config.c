#include "base/json.h"
#include "base/out_file.h"
#include "cli/command.h"
#include "cli/options/config_options.h"
#include "cli/terminal/console.h"

#include <unistd.h>

enum config_format { FORMAT_TEXT, FORMAT_BINARY, FORMAT_JSON };

struct config_settings {
    enum config_format format;
    const char *output, *android;
    struct amount ram;
    struct tracecfg_options config;
};

static const struct option options[] = {
    {OPTION("format", CHOICE, struct config_settings, format), NULL,
     "json is a summary, with the text inside it (text)",
     .choices = (const char *const[]){"text", "binary", "json", NULL}},
    {OPTION("output", TEXT, struct config_settings, output), "FILE",
     "where to write (standard output)", .letter = 'o', .writes = true},
    {OPTION("android", TEXT, struct config_settings, android), "N",
     "fit it to this release, such as 12, or API level (the newest)"},
    {OPTION("ram", SIZE, struct config_settings, ram), "SIZE",
     "fit its buffers to a device with this much RAM"},
    {0},
};

static json_t *json_of_texts(const text_vec *texts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < texts->count; i++)
        array = json_push(array, json_of_text(texts->at[i]));
    return array;
}

static json_t *json_of_profiler(const struct tracecfg_profiler *profiler)
{
    if (!profiler->on)
        return json_null();
    json_t *pids = json_array();
    for (size_t i = 0; i < profiler->pids.count; i++)
        pids = json_push(pids, json_integer(profiler->pids.at[i]));
    return json_pack("{so so sb sI sI}", "names", json_of_texts(&profiler->names), "pids", pids,
                     "all_processes", profiler->all_processes, "buffer",
                     (json_int_t)profiler->buffer, "dump_interval_ms",
                     (json_int_t)(profiler->interval / MILLISECOND));
}

static json_t *json_of_config(const struct tracecfg *config, struct bytes text)
{
    const struct tracecfg_summary *summary = &config->summary;
    json_t *buffers = json_array(), *notes = json_array();
    for (size_t i = 0; i < summary->buffers.count; i++) {
        const struct tracecfg_buffer *buffer = &summary->buffers.at[i];
        buffers = json_push(buffers, json_pack("{so sI ss}", "label", json_of_text(buffer->label),
                                               "size_bytes", (json_int_t)buffer->size, "policy",
                                               buffer->discards ? "discard" : "ring"));
    }
    for (struct bytes rest = buf_bytes(&config->notes); rest.size;)
        notes = json_push(notes, json_of_bytes(bytes_cut(&rest, '\n')));
    // clang-format off
    return json_pack("{so so so so so so sI sI sI sI sI so so}",
        "buffers", buffers,
        "native", json_of_profiler(&summary->native),
        "java", json_of_profiler(&summary->java),
        "oom", json_of_profiler(&summary->oom),
        "cpu", json_of_profiler(&summary->cpu),
        "heaps", json_of_texts(&summary->heaps),
        "sampling_bytes", (json_int_t)summary->sampling,
        "counter_interval_ms", (json_int_t)(summary->counter_interval / MILLISECOND),
        "duration_ms", (json_int_t)(summary->duration / MILLISECOND),
        "flush_timeout_ms", (json_int_t)(summary->flush_timeout / MILLISECOND),
        "stop_timeout_ms", (json_int_t)(summary->stop_timeout / MILLISECOND),
        "notes", notes,
        "text", json_of_bytes(text));
    // clang-format on
}

static void add_config(struct buf *out, const struct tracecfg *config, enum config_format format)
{
    if (format == FORMAT_BINARY) {
        buf_add_bytes(out, buf_bytes(&config->bytes));
        return;
    }
    struct buf text = {0};
    size_t unknown = tracecfg_add_text(&text, config);
    if (unknown)
        console_warn("the text lacks %zu field%s that heaplapse does not know; 'record' sends the "
                     "whole binary",
                     unknown, plural((int64_t)unknown));
    if (format == FORMAT_JSON)
        json_add_document(out, json_of_config(config, buf_bytes(&text)));
    else
        buf_add_bytes(out, buf_bytes(&text));
    out->failed |= text.failed;
    buf_destroy(&text);
}

static bool write_config(const struct config_settings *settings, const struct tracecfg *config,
                         struct error *err)
{
    if (settings->format == FORMAT_BINARY && !settings->output && isatty(STDOUT_FILENO)) {
        error_set(err, ERROR_USAGE, "a binary config is not for a terminal");
        return error_advise(err, "Give -o FILE, or pipe it.");
    }
    struct out_file out;
    bool ok = out_file_open(&out, settings->output, err);
    if (ok)
        add_config(&out.buf, config, settings->format);
    ok = ok && out_file_commit(&out, err);
    out_file_destroy(&out);
    return ok;
}

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    struct config_settings *settings = context;
    settings->config.names = arguments->operands;
    struct tracecfg_device device = {.ram_bytes = settings->ram.value};
    if (settings->android && !tracecfg_parse_android(settings->android, &device.api_level, err))
        error_prefix(err, "--android");
    if (error_is_set(err) || !config_options_check(&settings->config, err))
        return EXIT_DONE;

    struct tracecfg config;
    if (tracecfg_build(&config, &settings->config, &device, err)) {
        config_print_notes(&config);
        write_config(settings, &config, err);
    }
    tracecfg_destroy(&config);
    return EXIT_DONE;
}

const struct command config_command = {
    .name = "config",
    .operands = "[APP...]",
    .summary = "Print the TraceConfig that 'record' would send",
    .details = "APP is a process's name, such as com.example.app. The text form is the one that "
               "'perfetto --txt' takes.\n"
               "Values that would crash the app or traced, or silently record nothing, are "
               "refused. With --config, your own config is checked in the same way.",
    .examples = "heaplapse config com.example.app --duration 5m\n"
                "heaplapse config com.example.app --android 11 --format binary -o config.pb",
    .max_operands = SIZE_MAX,
    .groups = (const struct option_group[]){{"Options", options, 0},
                                            CONFIG_OPTION_GROUPS(
                                                offsetof(struct config_settings, config)),
                                            {0}},
    .settings_size = sizeof(struct config_settings),
    .run = run,
};
