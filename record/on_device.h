/* A recording that goes to files on the device, and is pulled at its end. Marks, exits and Java
 * dumps on demand wait in a file here, and follow those in the trace. */
#pragma once

#include "record/poll_loop.h"

/* From its start to its last packet, or with --detach until it runs. */
void record_on_device(struct poll_loop *loop);
void collect_from_device(struct poll_loop *loop);
