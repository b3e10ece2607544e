/* The intervals and buffer sizes that the user did not choose. */
#include "tracecfg/draft.h"

#define DUMP_INTERVAL (10 * SECOND)
#define COUNTER_INTERVAL SECOND

/* How many of each a recording holds before its interval grows. A Java dump pauses the app and
 * takes tens of megabytes, and a poll covers every process. */
enum { MOST_NATIVE_DUMPS = 360, MOST_JAVA_DUMPS = 60, MOST_POLLS = 3600 };

#define COUNTER_BUFFER (4 * MIB)
#define NATIVE_BUFFER (128 * MIB)
#define CPU_BUFFER (32 * MIB)

enum { RAM_SHARE = 8, MOST_SHRINKING = 8 }; /* both are divisors */

/* Sets the shortest round interval, from `usual` up, that fits `most` of them in the duration. */
static void choose_interval(struct draft *draft, struct amount *interval, int64_t usual,
                            int64_t most, const char *what, const char *flag)
{
    static const int seconds[] = {2,   5,   10,  15,   30,   60,   120,
                                  300, 600, 900, 1800, 3600, 7200, 10800};
    if (interval->given)
        return;
    int64_t duration = draft->options.duration.value;
    *interval = (struct amount){true, usual};
    for (size_t i = 0; i < COUNT_OF(seconds) && interval->value * most < duration; i++)
        interval->value = MAX_OF(usual, seconds[i] * SECOND);
    if (interval->value != usual)
        buf_printf(&draft->config->notes,
                   "%s every %s, to suit a recording of %s; %s changes that\n", what,
                   duration_label(interval->value).text, duration_label(duration).text, flag);
}

static void choose_intervals(struct draft *draft)
{
    struct tracecfg_options *options = &draft->options;
    if (!options->native_interval.given)
        options->native_interval = options->dump_interval;
    if (!options->java_interval.given)
        options->java_interval = options->dump_interval;
    if (draft->awaits_trigger) /* its duration is the wait, not the recording */
        options->counter_interval =
            (struct amount){true, amount_or(options->counter_interval, COUNTER_INTERVAL)};

    if (draft->native && !options->peak)
        choose_interval(draft, &options->native_interval, DUMP_INTERVAL, MOST_NATIVE_DUMPS,
                        "a native dump", "--native-interval");
    if (draft->java)
        choose_interval(draft, &options->java_interval, DUMP_INTERVAL, MOST_JAVA_DUMPS,
                        "a Java dump", "--java-interval");
    choose_interval(draft, &options->counter_interval, COUNTER_INTERVAL, MOST_POLLS,
                    "memory counters", "--counter-interval");
}

/* Buffers are RAM on the device, and a ring touches all of its size however well it is drained. */
static void choose_buffers(struct draft *draft)
{
    struct tracecfg_options *options = &draft->options;
    options->counter_buffer.value = amount_or(options->counter_buffer, COUNTER_BUFFER);
    const struct {
        struct amount *size;
        int64_t usual;
        const char *flag;
    } buffers[] = {
        {&options->native_buffer, draft->native ? NATIVE_BUFFER : 0, "--native-buffer"},
        {&options->java_buffer, draft->java || options->oom ? JAVA_BUFFER : 0, "--java-buffer"},
        {&options->cpu_buffer, options->cpu ? CPU_BUFFER : 0, "--cpu-buffer"},
    };
    int64_t total = 0, divisor = 1, ram = draft->device->ram_bytes;
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        total += buffers[i].size->given ? 0 : buffers[i].usual;
    while (ram && divisor < MOST_SHRINKING && total / divisor > ram / RAM_SHARE)
        divisor *= 2;

    struct buf *notes = &draft->config->notes;
    if (divisor > 1)
        buf_printf(notes, "the device has %s of RAM, so the buffers shrink to",
                   size_label(ram).text);
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        if (buffers[i].size->given || !buffers[i].usual)
            continue;
        buffers[i].size->value = buffers[i].usual / divisor;
        if (divisor > 1)
            buf_printf(notes, " %s %dMiB", buffers[i].flag, (int)(buffers[i].size->value / MIB));
    }
    if (divisor > 1)
        buf_add_char(notes, '\n');
}

void draft_fill_defaults(struct draft *draft)
{
    choose_intervals(draft);
    choose_buffers(draft);
}
