#include "heaprules/signature.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

/* FNV-1a. */
static uint64_t add_byte(uint64_t hash, char byte)
{
    return (hash ^ (uint8_t)byte) * UINT64_C(0x100000001b3);
}

uint64_t signature_add(uint64_t hash, const char *name)
{
    while (*name) {
        if (text_starts_with(name, "+0x") || text_starts_with(name, "/0x")) {
            name += strlen("+0x");
            name += strspn(name, "0123456789abcdef");
            continue;
        }
        size_t length = text_starts_with(name, "Lambda") ? strlen("Lambda") : 1;
        bool is_numbered = length > 1 || *name == '$';
        while (length--)
            hash = add_byte(hash, *name++);
        if (is_numbered)
            name += strspn(name, "0123456789");
    }
    return add_byte(hash, '\0');
}

struct signature signature_finish(uint64_t hash)
{
    struct signature signature;
    snprintf(signature.text, sizeof signature.text, "%012" PRIx64, (hash ^ hash << 16) >> 16);
    return signature;
}
