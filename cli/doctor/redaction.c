#include "cli/doctor/redaction.h"

#include "base/text.h"
#include "record/android/android.h"

#include <ctype.h>
#include <strings.h>

#define HIDDEN "<hidden>"

/* A shorter secret, such as "-s 1", is hidden only where it is a word. */
enum { DISTINCTIVE_SIZE = 5 };

/* In these tables a last `*` stands for any ending. */
static const char *const build_properties[] = {"ro.build.version.*",   "ro.build.type",
                                               "ro.build.fingerprint", "ro.debuggable",
                                               "ro.product.model",     "ro.product.manufacturer",
                                               "ro.product.cpu.abi*",  "ro.zygote",
                                               "ro.config.low_ram",    NULL};
static const char *const profiler_properties[] = {
    "init.svc.traced*",          "init.svc.heapprofd",
    "persist.traced.enable",     "traced.lazy.*",
    "persist.heapprofd.enable",  "dalvik.vm.heap*",
    "sys.boot_completed",        "libc.debug.malloc.options",
    "libc.debug.malloc.program", NULL};
static const char *const system_processes[] = {
    "init",   "[kthreadd]",    "zygote",      "zygote64",  "webview_zygote", "usap32",
    "usap64", "system_server", "adbd",        "logd",      "lmkd",           "ps",
    "traced", "traced_probes", "traced_perf", "heapprofd", "perfetto",       NULL};
static const char *const system_names[] = {"android.intent.*",
                                           "android.heapprofd",
                                           "android.java_hprof*",
                                           "android.packages_list",
                                           "com.android.art",
                                           "java.lang.*",
                                           "libc.malloc",
                                           "libc.debug.malloc.*",
                                           "linux.perf",
                                           "linux.process_stats",
                                           "linux.sys_stats",
                                           "ro.build.version.sdk",
                                           "persist.traced.enable",
                                           NULL};
static const char *const file_endings[] = {"c",     "cc", "cpp",  "h", "pftrace",
                                           "notes", "db", "html", NULL};

static bool is_in(struct bytes text, const char *const *table)
{
    for (; *table; table++) {
        size_t size = strcspn(*table, "*");
        if ((text.size == size || ((*table)[size] && text.size > size)) &&
            memcmp(text.data, *table, size) == 0)
            return true;
    }
    return false;
}

static bool is_known(const struct intern *names, struct bytes name)
{
    return intern_find(names, name) != NONE;
}

void redaction_destroy(struct redaction *redaction)
{
    intern_destroy(&redaction->packages);
    intern_destroy(&redaction->other_names);
    intern_destroy(&redaction->secrets);
    map_destroy(&redaction->pids);
}

static struct bytes package_in(struct bytes process)
{
    return bytes_cut(&process, ':');
}

void redaction_keep_app(struct redaction *redaction, const char *name)
{
    intern_add(&redaction->packages, package_in(bytes_of_text(name)), &redaction->failure);
}

/* Tells whether it is the app's. */
static bool learn_pid(struct redaction *redaction, int64_t pid, struct bytes name)
{
    return is_known(&redaction->packages, package_in(name)) &&
           map_get_or_add(&redaction->pids, (uint64_t)pid, 0, &redaction->failure) != NONE;
}

void redaction_learn_processes(struct redaction *redaction, const struct process_list *list)
{
    for (size_t i = 0; i < list->packages.count; i++)
        if (strchr(list->packages.at[i].name, '.')) /* all but the system's own, "android" */
            intern_add_text(&redaction->other_names, list->packages.at[i].name,
                            &redaction->failure);
    for (size_t i = 0; i < list->processes.count; i++) {
        const struct process *process = &list->processes.at[i];
        struct bytes name = bytes_of_text(process->name);
        if (!learn_pid(redaction, process->pid, name) && process_is_app(process))
            intern_add(&redaction->other_names, package_in(name), &redaction->failure);
    }
}

void redaction_hide(struct redaction *redaction, struct bytes secret)
{
    if (secret.size)
        intern_add(&redaction->secrets, secret, &redaction->failure);
}

/* The size of the longest secret at `at`, or 0. */
static size_t secret_size(const struct redaction *redaction, struct bytes line, size_t at)
{
    size_t longest = 0;
    for (uint32_t i = 0; i < intern_count(&redaction->secrets); i++) {
        size_t size = intern_bytes(&redaction->secrets, i).size, end = at + size;
        if (end > line.size || strncasecmp((const char *)line.data + at,
                                           intern_text(&redaction->secrets, i), size) != 0)
            continue;
        bool is_word = (at == 0 || !isalnum(line.data[at - 1])) &&
                       (end == line.size || !isalnum(line.data[end]));
        if (is_word || size >= DISTINCTIVE_SIZE)
            longest = MAX_OF(longest, size);
    }
    return longest;
}

static void add_less_secrets(const struct redaction *redaction, struct bytes line, struct buf *out)
{
    for (size_t at = 0; at < line.size;) {
        size_t size = secret_size(redaction, line, at);
        if (size)
            buf_add_text(out, HIDDEN);
        else
            buf_add_char(out, (char)line.data[at]);
        at += MAX_OF(size, 1);
    }
}

/* The letters, digits and `joiners` at the start, up to the last letter or digit. */
static struct bytes name_at(struct bytes text, const char *joiners)
{
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (isalnum(text.data[i]) || text.data[i] == '_')
            size = i + 1;
        else if (!size || !text.data[i] || !strchr(joiners, text.data[i]))
            break;
    }
    return bytes_of(text.data, size);
}

/* An app's name has a dot with a letter after it, which a number or a version does not. */
static bool may_be_another_app(const struct redaction *redaction, struct bytes name)
{
    if (is_known(&redaction->packages, name))
        return false;
    if (is_known(&redaction->other_names, name))
        return true;
    size_t dots = 0, ending = 0;
    for (size_t i = 1; i < name.size; i++) {
        if (name.data[i - 1] == '.' && isalpha(name.data[i])) {
            dots++;
            ending = i;
        }
    }
    bool is_file = dots == 1 && is_in(bytes_after(name, ending), file_endings);
    return dots && !is_file && !is_in(name, system_names);
}

static void add_less_names(const struct redaction *redaction, struct bytes rest, struct buf *out)
{
    while (rest.size) {
        struct bytes name = name_at(rest, ".");
        if (name.size && may_be_another_app(redaction, name)) {
            name = name_at(rest, ".:/$-"); /* with its process or component */
            buf_add_text(out, HIDDEN);
        } else {
            name.size = MAX_OF(name.size, 1);
            buf_add_bytes(out, name);
        }
        rest = bytes_after(rest, name.size);
    }
}

/* `plain` is known to name no app. */
static void add_line(struct redaction *redaction, const char *indent, struct bytes plain,
                     struct bytes rest, struct buf *out)
{
    struct buf less_secrets = {0}, line = {0};
    add_less_secrets(redaction, plain, &line);
    add_less_secrets(redaction, rest, &less_secrets);
    add_less_names(redaction, buf_bytes(&less_secrets), &line);
    buf_add_text(out, indent);
    text_add_printable(out, buf_bytes(&line));
    buf_add_char(out, '\n');
    out->failed |= less_secrets.failed || line.failed;
    buf_destroy(&less_secrets);
    buf_destroy(&line);
}

void redact_text(struct redaction *redaction, struct bytes text, const char *indent,
                 struct buf *out)
{
    while (text.size)
        add_line(redaction, indent, (struct bytes){0}, bytes_cut(&text, '\n'), out);
}

/* How a line of a reply is shown: its start as it is, and then the rest in one of these ways. */
struct line_rule {
    enum { REST_KEPT, REST_HIDDEN, LINE_DROPPED } rest;
    size_t start_size;
};

/* The numbers at the start show the layout of a line whose words must not be seen. */
static size_t numbers_size(struct bytes line)
{
    size_t size = 0;
    for (size_t i = 0; i < line.size && line.data[i] && strchr("0123456789 .:-", line.data[i]); i++)
        if (line.data[i] == ' ')
            size = i + 1;
    return size;
}

/* Other properties hold the IMEI, addresses, and the name that the owner gave the device. */
static struct line_rule property_rule(struct redaction *redaction, struct bytes line)
{
    (void)redaction;
    struct bytes value = bytes_after(line, bytes_start_with(line, "["));
    struct bytes name = bytes_cut(&value, ']');
    if (is_in(name, build_properties))
        return (struct line_rule){REST_KEPT, line.size};
    return (struct line_rule){is_in(name, profiler_properties) ? REST_KEPT : LINE_DROPPED,
                              line.size - value.size};
}

static struct line_rule process_rule(struct redaction *redaction, struct bytes line)
{
    size_t size = numbers_size(line);
    struct bytes rest = text_trim(bytes_after(line, size)), name = bytes_cut(&rest, ' ');
    int64_t pid = 0;
    android_take_number(&line, &pid);
    bool is_heading = bytes_is(name, "PID") || bytes_is(name, "USER");
    bool is_kept = is_heading || is_in(name, system_processes) || learn_pid(redaction, pid, name);
    return (struct line_rule){is_kept ? REST_KEPT : REST_HIDDEN, size};
}

/* Another app's crash may quote anything, so its lines lose all their words. */
static struct line_rule log_rule(struct redaction *redaction, struct bytes line)
{
    struct log_line parsed;
    struct bytes rest = line;
    if (!android_next_log_line(&rest, &parsed))
        return (struct line_rule){bytes_start_with(line, "--------- ") ? REST_KEPT : REST_HIDDEN,
                                  numbers_size(line)};
    struct android_exit exit;
    int32_t subject = android_parse_logged_exit(&parsed, &exit) ? exit.pid : parsed.pid;
    bool is_kept =
        bytes_is(parsed.tag, "perfetto") || map_get(&redaction->pids, (uint64_t)subject) != NONE;
    return (struct line_rule){is_kept ? REST_KEPT : REST_HIDDEN, numbers_size(line)};
}

void redact_reply(struct redaction *redaction, const char *command, struct bytes reply,
                  const char *indent, struct buf *out)
{
    struct line_rule (*rule_of)(struct redaction * redaction, struct bytes line) =
        text_starts_with(command, "getprop")   ? property_rule
        : text_starts_with(command, "ps ")     ? process_rule
        : text_starts_with(command, "logcat ") ? log_rule
                                               : NULL;
    int64_t dropped = 0;
    while (reply.size) {
        struct bytes line = bytes_cut(&reply, '\n');
        struct line_rule rule = rule_of ? rule_of(redaction, line) : (struct line_rule){REST_KEPT};
        if (rule.rest == LINE_DROPPED)
            dropped++;
        else
            add_line(redaction, indent, bytes_of(line.data, rule.start_size),
                     rule.rest == REST_KEPT ? bytes_after(line, rule.start_size)
                                            : bytes_of_text(HIDDEN),
                     out);
    }
    if (dropped)
        buf_printf(out, "%s<%s more line%s>\n", indent, count_label(dropped).text, plural(dropped));
}
