/* Turns this process's signals into a recording's stop and cancel. */
#pragma once

#include "record/recording.h"

/* The objects last until the program ends. */
bool recording_signals_install(struct recording_control *control, struct error *err);
/* There is nothing left to stop in order, so from here on any of them cancels. */
void recording_signals_hasten(void);
