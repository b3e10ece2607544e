#include "cli/command.h"

extern const struct command devices_command;
extern const struct command ps_command;
extern const struct command doctor_command;
extern const struct command config_command;
extern const struct command record_command;
extern const struct command mark_command;
extern const struct command collect_command;
extern const struct command dump_command;
extern const struct command ingest_command;
extern const struct command info_command;
extern const struct command query_command;
extern const struct command flame_command;
extern const struct command diff_command;
extern const struct command leaks_command;
extern const struct command top_command;
extern const struct command why_command;
extern const struct command check_command;
extern const struct command report_command;
extern const struct command serve_command;

const struct command *const commands[] = {
    &devices_command, &ps_command,      &doctor_command, &config_command, &record_command,
    &mark_command,    &collect_command, &dump_command,   &ingest_command, &info_command,
    &query_command,   &flame_command,   &diff_command,   &leaks_command,  &top_command,
    &why_command,     &check_command,   &report_command, &serve_command,  NULL,
};
