#include "phone/clock.h"

#include "base/wait.h"
#include "loop.h"
#include "settings.h"

#include <inttypes.h>
#include <time.h>

/* The real time that one run may take before the connections get their turn. */
#define RUN_LIMIT (5 * MILLISECOND)

static int64_t boot_date = 1766600000 * SECOND;
static int64_t awake = 2 * HOUR, slept = 3 * HOUR;
static int64_t next_stop = NEVER, owed, last_run;

int64_t awake_time(void)
{
    return awake;
}

int64_t boot_time(void)
{
    return awake + slept;
}

int64_t wall_time(int64_t boot)
{
    return boot_date + boot;
}

bool has_come(int64_t time)
{
    if (time > awake)
        next_stop = MIN_OF(next_stop, time);
    return time <= awake;
}

bool is_due(int64_t *next, int64_t period)
{
    if (!has_come(*next))
        return false;
    *next = period ? *next + period : NEVER;
    next_stop = MIN_OF(next_stop, MAX_OF(*next, awake));
    return true;
}

void time_run(bool (*step)(void))
{
    int64_t began = clock_now();
    /* Real time that the phone could not keep up with is dropped; owed time is not. */
    int64_t passed = last_run ? (began - last_run) * settings.speed : 0;
    last_run = began;
    for (;;) {
        if (!step())
            return;
        if (passed + owed == 0)
            break;
        if (clock_now() - began > RUN_LIMIT) {
            loop_wake();
            return;
        }
        int64_t stride = MIN_OF(MAX_OF(next_stop - awake, 0), passed + owed);
        int64_t repaid = MIN_OF(stride, owed);
        awake += stride;
        next_stop = has_come(next_stop) ? NEVER : next_stop;
        owed -= repaid;
        passed -= stride - repaid;
    }
    if (settings.speed && next_stop != NEVER &&
        loop_has_reached(began + (next_stop - awake) / settings.speed))
        loop_wake();
}

void time_advance(int64_t duration)
{
    owed += duration;
}

bool time_is_owed(void)
{
    return owed > 0;
}

void time_nudge(void)
{
    awake += 1000;
}

void time_sleep(int64_t duration)
{
    slept += duration;
}

void time_reboot(void)
{
    boot_date = wall_time(boot_time()) + MINUTE;
    slept = 0;
}

void time_format(struct buf *out, const char *format, int64_t boot)
{
    int64_t wall = wall_time(boot);
    time_t local = (time_t)((wall + ZONE_OFFSET) / SECOND);
    struct tm parts;
    gmtime_r(&local, &parts);
    for (; *format; format++) {
        char text[64];
        if (*format != '%' || !format[1])
            buf_add_char(out, *format);
        else if (*++format == 's')
            buf_printf(out, "%" PRId64, wall / SECOND);
        else if (*format == 'N')
            buf_printf(out, "%09" PRId64, wall % SECOND);
        else if (*format == 'L')
            buf_printf(out, "%03" PRId64, wall % SECOND / MILLISECOND);
        else if (*format == 'z')
            buf_add_text(out, ZONE_NAME);
        else
            buf_add(out, text, strftime(text, sizeof text, (char[]){'%', *format, 0}, &parts));
    }
}
