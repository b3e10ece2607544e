/* adbd's file transfer, in its first version. */
#pragma once

#include "loop.h"

extern const struct service sync_service;
