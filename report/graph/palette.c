#include "report/graph/palette.h"

#include <math.h>

enum { GREW = 0xec6051, SHRANK = 0x5599e7, WHITE = 0xffffff };

/* `share` is that of `to`. */
static uint32_t mix(uint32_t from, uint32_t to, double share)
{
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8)
        colour |=
            (uint32_t)lround((from >> shift & 255) * (1 - share) + (to >> shift & 255) * share)
            << shift;
    return colour;
}

uint32_t colour_of_frame(const struct frame *frame)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (const char *c = frame->short_name; *c; c++)
        hash = (hash ^ (uint8_t)*c) * 16777619U;
    double hue = (hash & 255) / 255.0, paleness = (hash >> 8 & 255) / 255.0;
    if (frame->origin == ORIGIN_APP)
        return mix(mix(0xf58d47, 0xf5c747, hue), WHITE, 0.26 * paleness);
    if (frame->origin == ORIGIN_SYSTEM)
        return mix(mix(0xa5beca, 0xa5aeca, hue), WHITE, 0.32 * paleness);
    return 0xcccccc;
}

uint32_t colour_of_change(int64_t base, int64_t now)
{
    if (base == now)
        return COLOUR_NEUTRAL;
    double share = (double)llabs(now - base) / (double)MAX_OF(base, now);
    return now > base ? mix(0xf9cdc8, GREW, share) : mix(0xc9dff7, SHRANK, share);
}

const struct colour_meaning *colour_key(bool is_diff)
{
    static const struct colour_meaning origins[] = {{0xf6b45f, "App"}, {0xb3c1d2, "System"}, {0}};
    static const struct colour_meaning changes[] = {
        {GREW, "Grew"}, {SHRANK, "Shrank"}, {COLOUR_NEUTRAL, "Same"}, {0}};
    return is_diff ? changes : origins;
}
