#include "cli/command.h"
#include "cli/options/config_options.h"
#include "cli/recording/recording_console.h"

struct record_settings {
    struct connect_settings connect;
    struct recording_job job;
    enum recording_format format;
};

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    struct record_settings *settings = context;
    struct recording_options *options = &settings->job.recording;
    settings->job.named = arguments->files;
    options->config.names = arguments->operands;
    options->command = arguments->after_dashes.count ? arguments->after_dashes.at : NULL;
    options->command_to_stderr = settings->format == RECORDING_FORMAT_JSON;
    return recording_console_run(&settings->connect, NULL, &settings->job, settings->format, err);
}

static const struct option options[] = {
    {OPTION("format", CHOICE, struct record_settings, format), NULL,
     "json gives progress and the verdict as JSON lines (text)",
     .choices = recording_format_choices},
    {0},
};

const struct command record_command = {
    .name = "record",
    .operands = "[APP...] [-- COMMAND]",
    .summary = "Record an app's memory, and write a trace, a database and a report",
    .details = "APP is a process's name, such as com.example.app. The recording runs for "
               "--duration, until COMMAND ends, or until Ctrl-C, and then waits for the final "
               "dumps. A second Ctrl-C cancels at once, and keeps what has come.\n"
               "COMMAND starts once profiling is armed, with ANDROID_SERIAL set. The app need not "
               "be installed or running before it.\n"
               "It ends with a verdict: the dumps expected and received, and for anything lost "
               "the cause and the remedy. It exits with 5 if a heap has no whole dump or data was "
               "lost, with 6 if COMMAND failed, and with 1 if a budget is broken.",
    .examples = "heaplapse record com.example.app -o run.pftrace --duration 1m\n"
                "heaplapse record com.example.app --restart --no-java\n"
                "heaplapse record --package com.example.app --no-leaks -- ./gradlew connectedCheck",
    .max_operands = SIZE_MAX,
    .wraps_command = true,
    .groups =
        (const struct option_group[]){
            {"Output", recording_output_options, offsetof(struct record_settings, job)},
            {"Messages", options, 0},
            {"Device", connect_options, offsetof(struct record_settings, connect)},
            {"Unattended", recording_course_options, offsetof(struct record_settings, job)},
            CONFIG_OPTION_GROUPS(offsetof(struct record_settings, job.recording.config)),
            {"Names", NAMES_OPTION_TABLE, offsetof(struct record_settings, job.input)},
            {"Budgets", budget_option_table, offsetof(struct record_settings, job.budgets)},
            {0},
        },
    .settings_size = sizeof(struct record_settings),
    .run = run,
};
