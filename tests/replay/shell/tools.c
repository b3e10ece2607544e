#include "shell/tools.h"

#include "base/text.h"

#define TOOL(name)                                                                                 \
    {                                                                                              \
#name, tool_##name                                                                         \
    }

static const struct {
    const char *name;
    tool *run;
} tools[] = {
    TOOL(am),
    TOOL(cat),
    TOOL(cmd),
    TOOL(date),
    TOOL(df),
    TOOL(dumpsys),
    TOOL(echo),
    {"false", tool_false},
    TOOL(getprop),
    TOOL(kill),
    TOOL(log),
    TOOL(logcat),
    TOOL(ls),
    TOOL(perfetto),
    TOOL(pidof),
    TOOL(pm),
    TOOL(ps),
    TOOL(rm),
    TOOL(setprop),
    TOOL(sha256sum),
    TOOL(stat),
    {"true", tool_true},
    {"run-as", tool_run_as},
};

int tool_run(struct invocation *call)
{
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (same(text_base_name(call->argv[0]), tools[i].name))
            return tools[i].run(call);
    buf_printf(&call->errors, "/system/bin/sh: %s: inaccessible or not found\n", call->argv[0]);
    return 127;
}

const char *argument(const struct invocation *call, size_t index)
{
    return index < call->argc ? call->argv[index] : "";
}

static size_t position_of(const struct invocation *call, const char *word)
{
    size_t i = 1;
    while (i < call->argc && !same(call->argv[i], word))
        i++;
    return i;
}

bool has_argument(const struct invocation *call, const char *word)
{
    return position_of(call, word) < call->argc;
}

const char *option_value(const struct invocation *call, const char *option)
{
    size_t i = position_of(call, option) + 1;
    return i < call->argc ? call->argv[i] : NULL;
}

int complain(struct invocation *call, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_printf(&call->errors, "%s: ", call->argv[0]);
    buf_vprintf(&call->errors, format, args);
    buf_add_char(&call->errors, '\n');
    va_end(args);
    return 1;
}
