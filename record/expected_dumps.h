/* What was asked for, what was due, and what went wrong that the trace itself cannot show. It all
 * goes into the trace, so that a later reading reaches the same verdict. */
#pragma once

#include "record/core/recorder.h"

void expected_dumps_open(struct recorder *recorder);
void expected_dumps_close(struct recorder *recorder);
