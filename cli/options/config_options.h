/* The options that say what to record, shared by the commands that build a config.
 *
 *     struct my_settings { struct tracecfg_options config; ... };
 *     static const struct option_group groups[] = {
 *         {"Options", own_options, 0},
 *         CONFIG_OPTION_GROUPS(offsetof(struct my_settings, config)),
 *         {0}};
 *
 * The APP operands are not options: `settings->config.names = arguments->operands` borrows them. */
#pragma once

#include "cli/options/options.h"
#include "tracecfg/tracecfg.h"

/* Each fills a `struct tracecfg_options`. */
extern const struct option config_target_options[], config_content_options[], config_time_options[],
    config_native_options[], config_java_options[], config_buffer_options[];

// clang-format off
#define CONFIG_OPTION_GROUPS(offset)                                                               \
    {"Which processes", config_target_options, (offset)},                                          \
    {"What to record", config_content_options, (offset)},                                          \
    {"When", config_time_options, (offset)},                                                       \
    {"Native heap", config_native_options, (offset)},                                              \
    {"Java heap", config_java_options, (offset)},                                                  \
    {"Buffers", config_buffer_options, (offset)}
// clang-format on

/* Refuses options that --config would leave without effect. Call it before tracecfg_build(). */
bool config_options_check(const struct tracecfg_options *options, struct error *err);

/* Prints what the builder left out, shrank or chose. */
void config_print_notes(const struct tracecfg *config);
