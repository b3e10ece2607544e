/* What traced says of itself. Each function appends fields to a message that is open. */
#pragma once

#include "support.h"

/* The two halves of TracingServiceState. */
void service_state_add_producers(struct buf *out);
void service_state_add_recordings(struct buf *out);
/* TracingServiceCapabilities. */
void service_state_add_capabilities(struct buf *out);
