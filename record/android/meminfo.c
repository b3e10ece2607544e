#include "record/android/meminfo.h"

#include "base/text.h"
#include "record/android/android.h"
#include "tracecfg/options.h"

#include <ctype.h>
#include <stdio.h>

/* Android 10 calls the total "TOTAL", and a kernel with no SwapPss gives plain swap. */
static const struct {
    const char *label;
    enum meminfo_figure figure;
} summary_labels[] = {
    {"TOTAL PSS:", MEMINFO_PSS},
    {"TOTAL:", MEMINFO_PSS},
    {"Java Heap:", MEMINFO_JAVA},
    {"Native Heap:", MEMINFO_NATIVE},
    {"Code:", MEMINFO_CODE},
    {"Stack:", MEMINFO_STACK},
    {"Graphics:", MEMINFO_GRAPHICS},
    {"Private Other:", MEMINFO_OTHER},
    {"System:", MEMINFO_SYSTEM},
    {"TOTAL SWAP PSS:", MEMINFO_SWAP},
    {"TOTAL SWAP (KB):", MEMINFO_SWAP},
};

/* A number must end with white space, or it may be cut off, or the start of "52,000". One far from
 * its label is in the column of RSS. */
static struct amount find_number(struct bytes text, const char *label, int64_t unit)
{
    enum { COLUMN_WIDTH = 16 };
    int64_t number;
    if (!text_skip_past(&text, label))
        return (struct amount){0};
    size_t size = text.size;
    text = bytes_after(text, bytes_start_with(text, "\t"));
    if (!android_take_number(&text, &number) || size - text.size > COLUMN_WIDTH || !text.size ||
        !isspace(text.data[0]))
        return (struct amount){0};
    return (struct amount){true, number * unit};
}

void meminfo_parse(struct meminfo *meminfo, struct bytes output)
{
    *meminfo = (struct meminfo){0};
    meminfo->figures[MEMINFO_THREADS] = find_number(output, "\nThreads:", 1);
    bool has_summary = text_skip_past(&output, "App Summary");
    for (size_t i = 0; has_summary && i < COUNT_OF(summary_labels); i++) {
        struct amount *figure = &meminfo->figures[summary_labels[i].figure];
        if (!figure->given)
            *figure = find_number(output, summary_labels[i].label, KIB);
    }
    for (size_t i = 0; !meminfo->unread && i < COUNT_OF(summary_labels); i++)
        if (!meminfo->figures[summary_labels[i].figure].given)
            meminfo->unread = has_summary ? summary_labels[i].label : "App Summary";
    /* That is what Android makes of a process whose smaps it could not read. */
    if (meminfo->figures[MEMINFO_PSS].given && !meminfo->figures[MEMINFO_PSS].value) {
        memset(meminfo->figures, 0, MEMINFO_THREADS * sizeof meminfo->figures[0]);
        meminfo->unread = "TOTAL PSS:";
    }
}

static bool check_undisturbed(struct device *device, const struct process *process,
                              const struct cancel *cancel, struct error *err)
{
    struct process_list list = {0};
    if (process_list_ask(&list, device, cancel, err)) {
        const struct process *now = process_list_find(&list, process->pid);
        if (!now || strcmp(now->name, process->name) != 0)
            error_set(err, ERROR_NO_DATA, "%s (pid %d) has exited", process->name, process->pid);
        else if (process_is_being_dumped(&list, process->name))
            error_set(err, ERROR_BUSY, "a Java dump of %s is being written", process->name);
    }
    process_list_destroy(&list);
    return !error_is_set(err);
}

/* Without --local, Android would make the app collect its garbage. */
bool meminfo_read(struct meminfo *meminfo, struct device *device, const struct process *process,
                  const struct cancel *cancel, struct error *err)
{
    char command[96];
    struct buf output = {0};
    snprintf(command, sizeof command, "cat /proc/%d/status; dumpsys meminfo --local %d",
             process->pid, process->pid);
    bool ok = check_undisturbed(device, process, cancel, err) &&
              android_run(device, command, cancel, &output, err) &&
              check_undisturbed(device, process, cancel, err);
    meminfo_parse(meminfo, buf_bytes(&output));
    buf_destroy(&output);
    return ok;
}

bool meminfo_count_descriptors(struct meminfo *meminfo, struct device *device,
                               const struct process *process, const struct cancel *cancel,
                               struct error *err)
{
    struct buf command = {0}, output = {0};
    buf_printf(&command, "ls /proc/%d/fd || run-as ", process->pid);
    text_add_shell_word(&command, package_of(process->name).text);
    buf_printf(&command, " ls /proc/%d/fd", process->pid);
    bool ok =
        buf_check(&command, err) && android_run(device, buf_text(&command), cancel, &output, err);
    int64_t count = 0, number;
    for (struct bytes rest = buf_bytes(&output); ok && rest.size;) {
        struct bytes line = bytes_cut(&rest, '\n');
        count += android_take_number(&line, &number);
    }
    meminfo->figures[MEMINFO_DESCRIPTORS] = (struct amount){count > 0, count};
    buf_destroy(&command);
    buf_destroy(&output);
    return ok;
}
