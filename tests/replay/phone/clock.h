/* Device time. It moves from one scheduled moment to the next, so that what happens, and when it
 * is said to happen, depends neither on the speed nor on the load of the machine. */
#pragma once

#include "support.h"

/* The phone is in a zone that shows mistakes with minutes as well as with hours. */
#define ZONE_OFFSET (5 * HOUR + 30 * MINUTE)
#define ZONE_NAME "+0530"

/* MONOTONIC, which all schedules use. */
int64_t awake_time(void);
/* BOOTTIME. The phone has slept before, so the two differ by hours. */
int64_t boot_time(void);
/* REALTIME at that BOOTTIME. */
int64_t wall_time(int64_t boot);

/* Whether this awake time has come. If not, time will stop at it. */
bool has_come(int64_t time);
/* For a schedule that repeats: whether it is due, in which case it moves on. */
bool is_due(int64_t *next, int64_t period);

/* Runs the phone up to the present. `step` does what is due, and says whether time may go on. */
void time_run(bool (*step)(void));
/* Owes the phone this much more time, which it takes as fast as it can. */
void time_advance(int64_t duration);
bool time_is_owed(void);
/* Moves on by a moment that nothing waits for, to make a timestamp unique. */
void time_nudge(void);
void time_sleep(int64_t duration);
/* As if the phone had booted a minute from now, and been awake ever since. */
void time_reboot(void);

/* strftime() in the phone's zone, with %s and %z right, %N for nanoseconds and %L for milli-. */
void time_format(struct buf *out, const char *format, int64_t boot);
