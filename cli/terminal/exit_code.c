#include "cli/terminal/exit_code.h"

#include "base/mem.h"

enum exit_code exit_code_of(const struct error *err)
{
    switch (err->kind) {
    case ERROR_NONE:
        return EXIT_DONE;
    case ERROR_USAGE:
        return EXIT_USAGE;
    case ERROR_INPUT:
    case ERROR_OUTPUT:
    case ERROR_MEMORY:
        return EXIT_FILE;
    case ERROR_NO_DATA:
        return EXIT_INCONCLUSIVE;
    case ERROR_CANCELLED:
        return EXIT_CANCELLED;
    default:
        return EXIT_DEVICE;
    }
}

enum exit_code exit_code_worse(enum exit_code a, enum exit_code b)
{
    static const enum exit_code worst_first[] = {
        EXIT_CANCELLED,      EXIT_DEVICE,      EXIT_FILE,         EXIT_USAGE,
        EXIT_COMMAND_FAILED, EXIT_OVER_BUDGET, EXIT_INCONCLUSIVE,
    };
    for (size_t i = 0; i < COUNT_OF(worst_first); i++)
        if (a == worst_first[i] || b == worst_first[i])
            return worst_first[i];
    return EXIT_DONE;
}
