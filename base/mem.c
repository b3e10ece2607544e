#include "base/mem.h"

#include "base/fault.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void *mem_new(size_t count, size_t item_size, struct error *err)
{
    void *memory = fault_strikes(FAULT_ALLOCATE) ? NULL : calloc(count ? count : 1, item_size);
    if (!memory)
        error_out_of_memory(err);
    return memory;
}

void *mem_resize(void *old, size_t count, size_t item_size, struct error *err)
{
    size_t size;
    void *memory = NULL;
    if (!__builtin_mul_overflow(count, item_size, &size) && !fault_strikes(FAULT_ALLOCATE))
        memory = realloc(old, size ? size : 1);
    if (!memory)
        error_out_of_memory(err);
    return memory;
}

char *mem_copy(const void *data, size_t size, struct error *err)
{
    char *copy = mem_new(size + 1, 1, err);
    if (copy && size)
        memcpy(copy, data, size);
    return copy;
}

char *mem_copy_text(const char *text, struct error *err)
{
    return mem_copy(text, strlen(text), err);
}

char *mem_format(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);

    size_t size = (size_t)MAX_OF(length, 0) + 1;
    char *text = mem_new(size, 1, err);
    if (text) {
        va_start(args, format);
        vsnprintf(text, size, format, args);
        va_end(args);
    }
    return text;
}
