#include "traced/rival.h"

#include "pb.h"
#include "phone/clock.h"
#include "traced/recording.h"

enum { CONFIG_BUFFERS = 1, CONFIG_SOURCES = 2, BUFFER_SIZE_KB = 1 };
enum { SOURCE_CONFIG = 1, SOURCE_NAME = 1, HEAPPROFD_SAMPLING = 1, HEAPPROFD_NAMES = 2 };

static void add_heapprofd(struct buf *config, const char *target)
{
    size_t wrapper = pb_begin(config, CONFIG_SOURCES);
    size_t source = pb_begin(config, SOURCE_CONFIG);
    pb_add_text(config, SOURCE_NAME, heapprofd_source.name);
    size_t options = pb_begin(config, heapprofd_source.config_field);
    pb_add(config, HEAPPROFD_SAMPLING, 4 * KIB);
    pb_add_text(config, HEAPPROFD_NAMES, target);
    pb_end(config, options);
    pb_end(config, source);
    pb_end(config, wrapper);
}

bool rival_start(const char *target, struct error *err)
{
    struct buf config = {0};
    size_t buffer = pb_begin(&config, CONFIG_BUFFERS);
    pb_add(&config, BUFFER_SIZE_KB, 64 * KIB);
    pb_end(&config, buffer);
    if (target) {
        add_heapprofd(&config, target);
        time_advance(100 * MILLISECOND); /* for it to take the process */
    }
    bool started = recording_enable(buf_bytes(&config), OWNER_RIVAL, NULL, err);
    buf_destroy(&config);
    return started;
}

void rivals_end(void)
{
    for (size_t i = recordings.count; i-- > 0;)
        if (recordings.at[i]->owner == OWNER_RIVAL)
            recording_free(recordings.at[i]);
}
