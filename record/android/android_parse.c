#define _DEFAULT_SOURCE /* NOLINT: for timegm() */
#include "base/text.h"
#include "record/android/android.h"

#include <time.h>

/* Keeps sums and differences of two times within 64 bits. It is the year 2096. */
#define SECONDS_LIMIT INT64_C(4000000000)

static bool take_char(struct bytes *rest, char wanted)
{
    bool found = rest->size && rest->data[0] == (uint8_t)wanted;
    *rest = bytes_after(*rest, found);
    return found;
}

static bool starts_with_digit(struct bytes text)
{
    return text.size && text.data[0] >= '0' && text.data[0] <= '9';
}

bool android_take_number(struct bytes *rest, int64_t *number)
{
    while (take_char(rest, ' '))
        continue;
    int digits = 0;
    for (*number = 0; digits <= 15 && starts_with_digit(*rest); digits++) {
        *number = *number * 10 + (rest->data[0] - '0');
        *rest = bytes_after(*rest, 1);
    }
    return digits > 0 && digits <= 15;
}

/* "12.345" */
static bool take_seconds(struct bytes *rest, int64_t *ns)
{
    if (!android_take_number(rest, ns) || *ns > SECONDS_LIMIT || !take_char(rest, '.'))
        return false;
    *ns *= SECOND;
    for (int64_t unit = SECOND / 10; starts_with_digit(*rest); unit /= 10) {
        *ns += unit * (rest->data[0] - '0');
        *rest = bytes_after(*rest, 1);
    }
    return true;
}

/* Takes what comes before `marker`, or everything. */
static struct bytes cut_at(struct bytes *rest, const char *marker)
{
    struct bytes all = *rest;
    if (text_skip_past(rest, marker))
        return bytes_of(all.data, all.size - rest->size - strlen(marker));
    *rest = bytes_after(all, all.size);
    return all;
}

struct bytes android_property(struct bytes properties, const char *name)
{
    while (properties.size) {
        struct bytes line = text_trim(bytes_cut(&properties, '\n'));
        if (take_char(&line, '[') && bytes_is(cut_at(&line, "]: ["), name))
            return bytes_of(line.data, line.size - (line.size > 0));
    }
    return (struct bytes){0};
}

bool android_parse_clock(struct android_clock *clock, struct bytes output)
{
    struct bytes uptime = bytes_cut(&output, '\n');
    struct android_clock read = {0};
    if (!take_seconds(&uptime, &read.boot) || !take_seconds(&output, &read.wall))
        return false;
    int64_t zone;
    bool is_behind = text_skip_past(&output, "-");
    if ((is_behind || text_skip_past(&output, "+")) && android_take_number(&output, &zone) &&
        zone < 2400)
        read.zone = (is_behind ? -1 : 1) * (zone / 100 * HOUR + zone % 100 * MINUTE);
    *clock = read;
    return true;
}

/* "  1766658306.456  4242  4250 I tag     : text" */
bool android_next_log_line(struct bytes *rest, struct log_line *line)
{
    while (rest->size) {
        struct bytes text = bytes_cut(rest, '\n');
        int64_t pid, thread;
        if (!take_seconds(&text, &line->wall) || !android_take_number(&text, &pid) ||
            !android_take_number(&text, &thread) || pid > INT32_MAX || text.size < 3)
            continue;
        text = bytes_after(text, 3); /* the priority */
        line->pid = (int32_t)pid;
        line->tag = text_trim(bytes_cut(&text, ':'));
        line->text = text_trim(text);
        return true;
    }
    return false;
}

/* "2026-11-26 16:26:06.076" */
static bool take_date(struct bytes *rest, int64_t *ns)
{
    int64_t year, month, day, hour, minute;
    if (!android_take_number(rest, &year) || !take_char(rest, '-') ||
        !android_take_number(rest, &month) || !take_char(rest, '-') ||
        !android_take_number(rest, &day) || !android_take_number(rest, &hour) ||
        !take_char(rest, ':') || !android_take_number(rest, &minute) || !take_char(rest, ':') ||
        !take_seconds(rest, ns))
        return false;
    if (year < 1970 || year > 2095 || month > 12 || day > 31 || hour > 23 || minute > 59 ||
        *ns > 2 * MINUTE)
        return false;
    struct tm date = {.tm_year = (int)year - 1900,
                      .tm_mon = (int)month - 1,
                      .tm_mday = (int)day,
                      .tm_hour = (int)hour,
                      .tm_min = (int)minute};
    *ns += timegm(&date) * SECOND;
    return true;
}

/* The activity manager kills for its own ends too, and says for which in these words. */
static const char *name_kill(struct bytes description)
{
    static const char *const requests[] = {"stop ",       "finished inst",   "clear data",
                                           "remove task", "kill background", "permission"};
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        if (bytes_start_with(description, requests[i]))
            return "stopped";
    return "killed";
}

/* The numbers are those of android.app.ApplicationExitInfo. */
static const char *name_reason(int64_t reason, struct bytes description)
{
    switch (reason) {
    case 1:
        return "exited";
    case 3:
        return "low_memory";
    case 4: /* an exception */
    case 5: /* a native crash */
    case 6: /* not responding */
    case 7: /* failed to start */
        return "crash";
    case 8:  /* its permissions changed */
    case 10: /* force-stopped, or swiped away */
    case 11: /* its user stopped */
    case 15: /* its package changed state */
    case 16: /* its package was updated */
        return "stopped";
    case 2:  /* a signal, which is also how some devices report a kill for low memory */
    case 9:  /* it used too much CPU time or the like */
    case 12: /* a provider that it depended on died */
    case 14: /* it could not be frozen, or was called while it was */
        return "killed";
    case 13: /* any other kill by the system */
        return name_kill(description);
    default:
        return "unknown";
    }
}

static bool take_field(struct bytes *rest, const char *marker, int64_t *number)
{
    return text_skip_past(rest, marker) && android_take_number(rest, number) &&
           *number <= INT32_MAX;
}

/* Some releases put each field on its own line, and others several on one. */
static bool parse_exit(struct bytes entry, struct android_exit *exit)
{
    int64_t pid, uid, reason;
    *exit = (struct android_exit){0};
    if (!text_skip_past(&entry, "timestamp=") || !take_date(&entry, &exit->local_time))
        exit->local_time = 0; /* it is in the calendar and the digits of the user's language */
    if (!take_field(&entry, " pid=", &pid) || !take_field(&entry, " realUid=", &uid) ||
        !text_skip_past(&entry, " process="))
        return false;
    exit->process = text_trim(cut_at(&entry, " reason="));
    if (!android_take_number(&entry, &reason))
        return false;
    exit->pid = (int32_t)pid;
    exit->uid = (int32_t)uid;

    struct bytes line = entry;
    line = bytes_cut(&line, '\n');
    struct bytes label = text_trim(cut_at(&line, " s")); /* " subreason=" or " status=" */
    if (take_char(&label, '(') && label.size)
        exit->label = bytes_of(label.data, label.size - 1);
    if (text_skip_past(&entry, " description=")) {
        line = bytes_cut(&entry, '\n');
        line = text_trim(cut_at(&line, " state="));
        exit->description = bytes_is(line, "null") ? (struct bytes){0} : line;
    }
    exit->reason = name_reason(reason, exit->description);
    return true;
}

bool android_next_exit(struct bytes *rest, struct android_exit *exit)
{
    while (rest->size)
        if (parse_exit(cut_at(rest, "ApplicationExitInfo #"), exit))
            return true;
    return false;
}

/* lmkd:            "Kill 'a.b' (42), uid 10101, oom_score_adj 0 to free ...", or "Reclaim '..."
 * ActivityManager: "Killing 42:a.b/u0a101 (adj 0): stop a.b due to finished inst"
 * Zygote:          "Process 42 exited cleanly (0)"
 * libc:            "Fatal signal 11 (SIGSEGV), ..." */
bool android_parse_logged_exit(const struct log_line *line, struct android_exit *exit)
{
    struct bytes text = line->text;
    int64_t pid = 0;
    *exit = (struct android_exit){0};
    if ((bytes_is(line->tag, "lowmemorykiller") || bytes_is(line->tag, "lmkd")) &&
        (bytes_start_with(text, "Kill") || bytes_start_with(text, "Reclaim")) &&
        text_skip_past(&text, " '")) {
        exit->process = bytes_cut(&text, '\'');
        exit->reason = take_field(&text, " (", &pid) ? "low_memory" : NULL;
    } else if (bytes_is(line->tag, "ActivityManager") && bytes_start_with(text, "Killing ") &&
               take_field(&text, " ", &pid) && take_char(&text, ':')) {
        exit->process = bytes_cut(&text, '/');
        exit->reason = text_skip_past(&text, "): ") ? name_kill(text) : NULL;
        exit->description = text;
    } else if (bytes_is(line->tag, "Zygote") && take_field(&text, "Process ", &pid)) {
        exit->reason = bytes_start_with(text, " exited cleanly") ? "exited" : NULL;
    } else if (bytes_is(line->tag, "libc") && bytes_start_with(text, "Fatal signal ")) {
        pid = line->pid;
        exit->reason = "crash";
    }
    exit->pid = exit->reason ? (int32_t)pid : 0;
    return exit->reason != NULL;
}

/* "started: opens[with (odd) names](com.example.InboxTest)". Other runners give a name alone. */
bool android_parse_test_event(const struct log_line *line, struct android_test_event *event)
{
    struct bytes name = line->text, verb = cut_at(&name, ": ");
    *event = (struct android_test_event){bytes_is(verb, "finished"), .method = name};
    for (size_t at = name.size; at-- > 0 && name.data[name.size - 1] == ')';) {
        if (name.data[at] == '(') {
            event->method.size = at;
            event->class = bytes_of(name.data + at + 1, name.size - at - 2);
            break;
        }
    }
    return bytes_is(line->tag, TEST_LOG_TAG) && name.size &&
           (event->has_finished || bytes_is(verb, "started"));
}
