#include "report/graph/palette.h"

#include <math.h>

/* The hue is in degrees, and the others in percent. */
static uint32_t colour_of_hsl(double hue, double saturation, double lightness)
{
    static const int offsets[] = {0, 8, 4}; /* of red, green and blue, in twelfths of the circle */
    double reach = saturation / 100 * fmin(lightness, 100 - lightness);
    uint32_t colour = 0;
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        double k = fmod(offsets[i] + hue / 30, 12);
        double percent = lightness - reach * fmax(-1, fmin(fmin(k - 3, 9 - k), 1));
        colour = colour << 8 | (uint32_t)lround(percent * 2.55);
    }
    return colour;
}

uint32_t colour_of_frame(const char *short_name, enum origin origin)
{
    uint32_t hash = 2166136261U; /* FNV-1a, which is as short in JavaScript */
    for (const char *c = short_name; *c; c++)
        hash = (hash ^ (uint8_t)*c) * 16777619U;
    double a = (hash & 255) / 255.0, b = (hash >> 8 & 255) / 255.0;
    if (origin == ORIGIN_APP)
        return colour_of_hsl(24 + 20 * a, 90, 62 + 10 * b);
    return origin == ORIGIN_SYSTEM ? colour_of_hsl(200 + 25 * a, 26, 72 + 9 * b) : COLOUR_NEUTRAL;
}

uint32_t colour_of_change(int64_t base, int64_t now)
{
    if (base == now)
        return COLOUR_UNCHANGED;
    double lightness = 88 - 26 * (double)llabs(now - base) / (double)MAX_OF(base, now);
    return now > base ? colour_of_hsl(6, 80, lightness) : colour_of_hsl(212, 75, lightness);
}
