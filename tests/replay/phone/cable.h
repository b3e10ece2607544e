/* The link to the phone, which can be cut at a chosen step of a conversation. */
#pragma once

#include "support.h"

bool cable_is_plugged(void);
void cable_unplug(void);
void cable_plug(void);

/* Counts a step. If it is the chosen one, returns false: the caller closes its connection, and
 * the cable comes out once what was sent before has had a moment to arrive. */
bool cable_step(void);
int64_t cable_step_count(void);
void cable_run(void);
