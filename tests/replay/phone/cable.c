#include "phone/cable.h"

#include "adbd/adbd.h"
#include "base/wait.h"
#include "events.h"
#include "settings.h"
#include "traced/consumer.h"
#include "traced/recording.h"

static bool plugged = true;
static int64_t steps, unplug_time = NEVER, plug_time = NEVER;

bool cable_is_plugged(void)
{
    return plugged;
}

void cable_unplug(void)
{
    plugged = false;
    unplug_time = NEVER;
    plug_time = settings.back_after == NEVER ? NEVER : clock_now() + settings.back_after;
    loop_drop(&adbd_service);
    loop_drop(&consumer_service);
    recordings_kill_tools();
    event_add("unplugged", "{}");
}

void cable_plug(void)
{
    plugged = true;
    unplug_time = plug_time = NEVER;
    event_add("plugged", "{}");
}

bool cable_step(void)
{
    if (++steps != settings.cut_at)
        return true;
    unplug_time = clock_now() + 2 * MILLISECOND;
    return false;
}

int64_t cable_step_count(void)
{
    return steps;
}

void cable_run(void)
{
    if (loop_has_reached(unplug_time))
        cable_unplug();
    if (loop_has_reached(plug_time))
        cable_plug();
}
