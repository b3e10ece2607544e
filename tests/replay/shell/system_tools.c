#include "settings.h"
#include "shell/tools.h"

#include "base/text.h"
#include "phone/clock.h"
#include "phone/memory.h"
#include "phone/storage.h"
#include "traced/recording.h"

#include <inttypes.h>

int tool_true(struct invocation *call)
{
    (void)call;
    return 0;
}

int tool_false(struct invocation *call)
{
    (void)call;
    return 1;
}

int tool_echo(struct invocation *call)
{
    for (size_t i = 1; i < call->argc; i++)
        buf_printf(&call->out, "%s%s", i > 1 ? " " : "", call->argv[i]);
    buf_add_char(&call->out, '\n');
    return 0;
}

int tool_date(struct invocation *call)
{
    const char *format = argument(call, 1);
    time_format(&call->out, *format == '+' ? format + 1 : "%a %b %e %T IST %Y", boot_time());
    buf_add_char(&call->out, '\n');
    return 0;
}

int tool_getprop(struct invocation *call)
{
    properties_refresh();
    if (call->argc > 1)
        buf_printf(&call->out, "%s\n", property_get(call->argv[1]));
    for (size_t i = 0; call->argc == 1 && i < properties.count; i++)
        buf_printf(&call->out, "[%s]: [%s]\n", properties.at[i].name,
                   buf_text(&properties.at[i].content));
    return 0;
}

int tool_setprop(struct invocation *call)
{
    if (call->argc != 3)
        return complain(call, "usage: setprop NAME VALUE");
    property_set(call->argv[1], call->argv[2]);
    return 0;
}

int tool_pidof(struct invocation *call)
{
    for (size_t i = 0; i < android.processes.count; i++) {
        const struct process *process = &android.processes.at[i];
        if (has_argument(call, text_base_name(process->name)) && process_is_running(process))
            buf_printf(&call->out, "%s%d", call->out.size ? " " : "", process->pid);
    }
    if (!call->out.size)
        return 1;
    buf_add_char(&call->out, '\n');
    return 0;
}

/* With no process, the heading. False for a column that is not known. */
static bool add_cell(struct buf *out, struct bytes column, const struct process *process)
{
    static const struct process none;
    const struct process *shown = process ? process : &none;
    struct memory memory = memory_of(shown);
    const struct {
        const char *name;
        int width;
        int64_t value;
    } numbers[] = {
        {"PID", 5, shown->pid},    {"PPID", 5, shown->ppid},       {"UID", 5, shown->uid},
        {"RSS", 6, memory.rss_kb}, {"VSZ", 10, memory.virtual_kb},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (!bytes_is(column, numbers[i].name))
            continue;
        if (process)
            buf_printf(out, "%*" PRId64, numbers[i].width, numbers[i].value);
        else
            buf_printf(out, "%*s", numbers[i].width, numbers[i].name);
        return true;
    }
    bool with_arguments = bytes_is(column, "ARGS");
    if (!process)
        buf_printf(out, "%-27.*s", (int)column.size, column.data);
    else if (process->kind == PROCESS_KERNEL)
        buf_printf(out, "[%s]", process->name);
    else
        buf_printf(out, "%s%s", text_base_name(process->name),
                   with_arguments ? process->arguments : "");
    return with_arguments || bytes_is(column, "NAME");
}

static bool add_row(struct buf *out, const char *columns, const struct process *process)
{
    for (struct bytes rest = bytes_of_text(columns); rest.size;) {
        if (!add_cell(out, bytes_cut(&rest, ','), process))
            return false;
        buf_add_char(out, rest.size ? ' ' : '\n');
    }
    return true;
}

int tool_ps(struct invocation *call)
{
    const char *columns = option_value(call, "-o");
    columns = columns ? columns : "UID,PID,PPID,VSZ,RSS,NAME";
    if (!add_row(&call->out, columns, NULL)) {
        call->out.size = 0;
        return complain(call, "bad -o '%s'", columns);
    }
    for (size_t i = 0; i < android.processes.count; i++)
        if (process_is_running(&android.processes.at[i]))
            add_row(&call->out, columns, &android.processes.at[i]);
    return 0;
}

/* The shell may signal only what it has started. */
int tool_kill(struct invocation *call)
{
    const char *signal = *argument(call, 1) == '-' ? call->argv[1] : "-TERM";
    const char *target = call->argv[call->argc - 1];
    int pid = (int)strtol(target, NULL, 10);
    struct recording *recording = recording_of_tool(pid);
    if (!recording)
        return complain(call, "%s: %s", target,
                        process_find(pid) ? "Operation not permitted" : "No such process");
    bool is_polite =
        same(signal, "-TERM") || same(signal, "-INT") || same(signal, "-15") || same(signal, "-2");
    if (is_polite && settings.fault == FAULT_DEAF)
        return 0;
    if (is_polite && !recording->tool_was_signalled) { /* its handler works once */
        recording->tool_was_signalled = true;
        recording_flush(recording);
        recording_disable(recording);
    } else if (!same(signal, "-0")) {
        recording_free(recording);
    }
    return 0;
}
