/* A recording that is drained over the link as it runs. */
#pragma once

#include "record/poll_loop.h"

/* From its start to its last packet. */
void record_streamed(struct poll_loop *loop);
