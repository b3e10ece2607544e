#include "base/units.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct named_unit {
    const char *name;
    int64_t factor;
};

static const struct named_unit size_units[] = {
    {"B", 1},     {"KiB", KIB},    {"MiB", MIB},       {"GiB", GIB},
    {"kB", 1000}, {"MB", 1000000}, {"GB", 1000000000}, {0},
};

static const struct named_unit duration_units[] = {
    {"ns", 1},
    {"us", 1000},
    {"ms", MILLISECOND},
    {"s", SECOND},
    {"m", MINUTE},
    {"min", MINUTE},
    {"h", HOUR},
    {"d", 24 * HOUR},
    {"sec", SECOND},
    {"secs", SECOND},
    {"second", SECOND},
    {"seconds", SECOND},
    {"mins", MINUTE},
    {"minute", MINUTE},
    {"minutes", MINUTE},
    {"hr", HOUR},
    {"hour", HOUR},
    {"hours", HOUR},
    {0},
};

static bool parse_with_unit(const char *text, const struct named_unit *units, int64_t *value)
{
    char *name;
    double number = strtod(text, &name);
    if (name == text || name != text + strspn(text, "0123456789."))
        return false;
    name += *name == ' ';

    *value = 0;
    for (const struct named_unit *unit = units; unit->name; unit++) {
        double scaled = number * (double)unit->factor;
        if (strcasecmp(name, unit->name) == 0 && scaled < 0x1p62) {
            *value = llround(scaled);
            return true;
        }
    }
    return number == 0 && !*name;
}

bool size_parse(const char *text, int64_t *bytes, struct error *err)
{
    if (parse_with_unit(text, size_units, bytes))
        return true;
    error_set(err, ERROR_USAGE, "'%s' is not a size", text);
    return error_advise(err, "Write a number and a unit, such as 512B, 32KiB, 1.5MiB or 64MB.");
}

bool duration_check_comma(const char *text, struct error *err)
{
    char dotted[32];
    snprintf(dotted, sizeof dotted, "%s", text);
    char *comma = strchr(dotted, ',');
    if (comma)
        *comma = '.';
    if (!comma || !parse_with_unit(dotted, duration_units, &(int64_t){0}))
        return true;
    error_set(err, ERROR_USAGE, "the time '%s' has a comma in its number", text);
    return error_advise(err, "For a fraction write %s, and group no digits.", dotted);
}

bool duration_parse(const char *text, int64_t *ns, struct error *err)
{
    if (parse_with_unit(text, duration_units, ns))
        return true;
    duration_check_comma(text, err);
    error_set(err, ERROR_USAGE, "'%s' is not a time", text);
    return error_advise(err, "Write a number and a unit, such as 250ms, 30s, 1.5m or 8h.");
}

bool integer_parse(const char *text, int64_t *value, struct error *err)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return (end != text && !*end && !errno) ||
           error_set(err, ERROR_USAGE, "'%s' is not a whole number", text);
}

static struct label signed_size_label(int64_t bytes, const char *plus)
{
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double size = fabs((double)bytes);
    int unit = 0;
    for (; size >= 1023.5; unit++)
        size /= 1024;
    int decimals = unit == 0 ? 0 : (size < 9.995) + (size < 99.95);

    struct label label;
    snprintf(label.text, sizeof label.text, "%s%.*f %s", bytes < 0 ? "-" : plus, decimals, size,
             names[unit]);
    return label;
}

struct label size_label(int64_t bytes)
{
    return signed_size_label(bytes, "");
}

struct label size_change_label(int64_t bytes)
{
    return signed_size_label(bytes, bytes ? "+" : "");
}

struct label count_label(int64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);

    struct label label = {{0}};
    char *out = label.text;
    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return label;
}

struct label duration_label(int64_t ns)
{
    const char *sign = ns < 0 ? "-" : "";
    double seconds = fabs((double)ns) / (double)SECOND;
    long long whole = llround(seconds);

    struct label label;
    char *out = label.text;
    if (ns != 0 && seconds < 0.9995)
        snprintf(out, sizeof label.text, "%s%.3g ms", sign, seconds * 1000);
    else if (seconds < 59.95)
        snprintf(out, sizeof label.text, "%s%g s", sign, round(seconds * 10) / 10);
    else if (whole < 3600)
        snprintf(out, sizeof label.text, "%s%lldm %02llds", sign, whole / 60, whole % 60);
    else
        snprintf(out, sizeof label.text, "%s%lldh %02lldm", sign, whole / 3600, whole / 60 % 60);
    return label;
}
