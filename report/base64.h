#pragma once

#include "base/buf.h"

void base64_add(struct buf *out, struct bytes bytes);
