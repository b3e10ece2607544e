/* The shell:, exec: and shell,v2: services. Commands run on the phone's model, never on the host.
 */
#pragma once

#include "loop.h"

/* adbd's end of a new stream, or NULL if `service` is none of these. */
struct peer *shell_start(const char *service);
