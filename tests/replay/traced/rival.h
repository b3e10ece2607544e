/* Recordings that someone else has started on the phone, and never reads. */
#pragma once

#include "support.h"

/* It profiles the native heap of `target`, or with NULL nothing. */
bool rival_start(const char *target, struct error *err);
void rivals_end(void);
