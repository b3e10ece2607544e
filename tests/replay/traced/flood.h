/* Pacing by the reader: the `flood` and `patient` settings. */
#pragma once

#include "traced/recording.h"

/* Tops the recording's buffer up if there is a flood. Returns whether device time must wait. */
bool flood_holds_time(struct recording *recording);
