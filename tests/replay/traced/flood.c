#include "traced/flood.h"

#include "events.h"
#include "loop.h"
#include "phone/clock.h"
#include "settings.h"

/* Enough to keep any reader busy. */
#define BACKLOG_LIMIT (8 * MIB)

static int64_t flooded;

static bool is_crowded(const struct buffer *buffer)
{
    return buffer->queue.size > MIN_OF(buffer->size / 3, BACKLOG_LIMIT);
}

/* Returns whether this source carries the flood, and more is to come. */
static bool pour(struct source *source)
{
    const struct buffer *buffer = source->writer.buffer;
    while (flooded < settings.flood && !buffer->closed) {
        if (is_crowded(buffer))
            return true;
        int64_t before = buffer->bytes_written;
        if (!source->type->flood(source))
            break;
        time_nudge();
        loop_wake();
        flooded += buffer->bytes_written - before;
        if (flooded >= settings.flood)
            event_add("flooded", "{sI}", "size_bytes", (json_int_t)flooded);
    }
    return false;
}

bool flood_holds_time(struct recording *recording)
{
    if (recording->state != RECORDING_STARTED || recording->owner != OWNER_CONSUMER ||
        recording->path)
        return false;
    for (size_t i = recording->sources.count; i-- > 0;)
        if (recording->sources.at[i].type->flood && pour(&recording->sources.at[i]))
            return true;
    for (size_t i = 0; i < recording->config.buffers.count; i++)
        if ((settings.patient || settings.flood) && is_crowded(&recording->buffers[i]))
            return true;
    return false;
}
