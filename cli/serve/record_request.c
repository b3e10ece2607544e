#include "cli/serve/record_request.h"

#include "base/text.h"
#include "cli/options/config_options.h"

#include <inttypes.h>

static const struct option_group groups[] = {
    CONFIG_OPTION_GROUPS(offsetof(struct recording_job, recording.config)),
    {"Unattended", recording_course_options, 0},
    {0},
};

bool record_request_parse(struct record_request *request, struct bytes text, struct error *err)
{
    *request = (struct record_request){0};
    const struct arguments *arguments = &request->arguments;
    struct recording_options *options = &request->job.recording;
    if (!options_parse_text(groups, text, &request->job, &request->arguments, err))
        return error_advise(err, "The dashboard takes the options of 'record' that say what to "
                                 "record, and none about files, the device or budgets.");
    options->config.names = arguments->operands;

    const char *refused = arguments->after_dashes.count ? "a command after --"
                          : options->config.config_path ? "--config"
                          : options->detaches           ? "--detach"
                          : arguments->help             ? "--help"
                                                        : NULL;
    if (!refused)
        return true;
    error_set(err, ERROR_USAGE, "the dashboard does not take %s", refused);
    return error_advise(err, "Leave it out, or use 'heaplapse record'.");
}

void record_request_destroy(struct record_request *request)
{
    options_release(groups, &request->job, &request->arguments);
}

struct option_unit {
    const char *name;
    int64_t size;
};

/* In the largest unit that loses nothing. `units` ends with one of size 1. */
static void add_exactly(struct buf *out, int64_t value, const struct option_unit *units)
{
    while (value % units->size)
        units++;
    buf_printf(out, "%" PRId64 "%s", value / units->size, value ? units->name : "");
}

static void add_value(struct buf *out, const struct option *option, const void *field, size_t index)
{
    static const struct option_unit sizes[] = {{"GiB", GIB}, {"MiB", MIB}, {"KiB", KIB}, {"B", 1}};
    static const struct option_unit times[] = {{"h", HOUR},         {"m", MINUTE}, {"s", SECOND},
                                               {"ms", MILLISECOND}, {"us", 1000},  {"ns", 1}};
    static const struct option_unit numbers[] = {{"", 1}};
    switch (option->type) {
    case OPTION_TEXT:
        buf_add_text(out, *(const char *const *)field);
        break;
    case OPTION_LIST:
        buf_add_text(out, ((const text_vec *)field)->at[index]);
        break;
    case OPTION_CHOICE:
        buf_add_text(out, option->choices[*(const int *)field]);
        break;
    default:
        add_exactly(out, ((const struct amount *)field)->value,
                    option->type == OPTION_SIZE       ? sizes
                    : option->type == OPTION_DURATION ? times
                                                      : numbers);
    }
}

static void add_word(struct buf *command, const char *word)
{
    buf_add_char(command, ' ');
    text_add_shell_word(command, word);
}

static json_t *add_option(json_t *words, struct buf *command, const struct option *option,
                          const char *settings)
{
    const void *field = settings + option->offset;
    size_t count = option->type == OPTION_LIST ? ((const text_vec *)field)->count
                                               : option_is_given(option, settings);
    for (size_t i = 0; i < count; i++) {
        struct buf word = {0};
        buf_printf(&word, "--%s", option->name);
        add_word(command, buf_text(&word));
        if (option->type != OPTION_FLAG) {
            buf_add_char(&word, '=');
            size_t value_start = word.size;
            add_value(&word, option, field, i);
            add_word(command, word.failed ? "" : buf_text(&word) + value_start);
        }
        words = json_push(words, json_of_text(buf_text(&word)));
        command->failed |= word.failed;
        buf_destroy(&word);
    }
    return words;
}

json_t *json_of_record_request(const struct record_request *request, const struct route *route)
{
    json_t *apps = json_array(), *options = json_array();
    struct buf command = {0};
    buf_add_text(&command, "heaplapse record");
    for (size_t i = 0; i < request->arguments.operands.count; i++) {
        add_word(&command, request->arguments.operands.at[i]);
        apps = json_push(apps, json_of_text(request->arguments.operands.at[i]));
    }
    for (const struct option_group *group = groups; group->options; group++)
        for (const struct option *option = group->options; option->name; option++)
            options =
                add_option(options, &command, option, (const char *)&request->job + group->offset);
    if (route->kind != ROUTE_DEFAULT) {
        add_word(&command, "--via");
        add_word(&command, route_label(route).text);
    }
    if (*route->serial) {
        add_word(&command, "-s");
        add_word(&command, route->serial);
    }
    json_t *line = command.failed ? NULL : json_of_bytes(buf_bytes(&command));
    buf_destroy(&command);
    return json_pack("{so so so}", "apps", apps, "options", options, "command", line);
}
