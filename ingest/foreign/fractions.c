#include "ingest/foreign/fractions.h"

#include "ingest/foreign/lines.h"

#include <ctype.h>
#include <math.h>

#define MILLION 1000000
/* Past this a fraction of a sample is nothing, and sums of millionths could overflow. */
#define MAX_SCALED_TOTAL 1e12

struct fractional fractional_of(double value)
{
    double whole, fraction = isfinite(value) ? modf(value, &whole) : (whole = value, 0);
    return (struct fractional){profile_number(whole), fraction};
}

bool fractional_parse(struct bytes word, struct fractional *value)
{
    char text[40] = "", *end;
    if (!word.size || word.size >= sizeof text)
        return false;
    memcpy(text, word.data, word.size);
    bool is_negative = *text == '-';
    if (!isdigit((uint8_t)text[is_negative]) || strspn(text, "0123456789.eE+-") != word.size)
        return false;
    *value = (struct fractional){0};
    if (!strpbrk(text, ".eE")) { /* a double would lose the end of a large one */
        bool ok = word_to_number(bytes_after(word, is_negative), 1, &value->whole);
        value->whole *= is_negative ? -1 : 1;
        return ok;
    }
    double real = strtod(text, &end);
    *value = fractional_of(real);
    return !*end && fabs(real) < 0x1p61;
}

void fractions_add(struct profile *profile, waiting_samples *samples)
{
    bool has_fraction = false;
    double total = 0;
    for (size_t i = 0; i < samples->count; i++) {
        has_fraction |= samples->at[i].weight.fraction != 0;
        total += fabs((double)samples->at[i].weight.whole);
    }
    int64_t scale = has_fraction && total < MAX_SCALED_TOTAL ? MILLION : 1;
    uint32_t metric = profile_metric(profile, bytes_of_text("samples"),
                                     bytes_of_text(scale == 1 ? "count" : "millionths"));
    for (size_t i = 0; i < samples->count && !error_is_set(profile->err); i++) {
        const struct waiting_sample *sample = &samples->at[i];
        profile_add(
            profile, metric, NO_TIME, sample->thread, (struct profile_call){sample->callsite},
            sample->weight.whole * scale + llround(sample->weight.fraction * (double)scale));
    }
    vec_free(samples);
}
