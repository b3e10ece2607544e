/* The strongest path to every object, by a breadth-first search for each strength in turn. */
#pragma once

#include "heaprules/strength.h"

/* Each is by object. */
struct strongest_paths {
    uint8_t *strength; /* STRENGTH_NONE for garbage */
    uint32_t *way;     /* the path's last reference; NONE for a root and for garbage */
    uint32_t *inside;  /* the outermost target above it on the path, or NONE */
};

/* What a target points at is held no better than STRENGTH_INSIDE. */
bool strongest_paths_find(struct strongest_paths *paths, const struct strengths *rules,
                          const bool *is_target, struct error *err);
/* Call it after a failure too, or on a zeroed one. */
void strongest_paths_destroy(struct strongest_paths *paths);
