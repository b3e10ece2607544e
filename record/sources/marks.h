/* Named moments: from `heaplapse mark`, and from the log. */
#pragma once

#include "record/core/recorder.h"
#include "record/sources/mark_socket.h"

/* Stores a mark, and takes the dump that it may ask for. */
void marks_add(struct recorder *recorder, const struct mark_request *request, int64_t ts,
               struct mark_receipt *receipt, struct error *failure);
