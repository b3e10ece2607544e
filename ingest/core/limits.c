#include "ingest/core/limits.h"

#include "base/units.h"
#include "trace/format.h"

enum { FREE_ALLOWANCE = 64 << 20, ALLOWANCE_PER_BYTE = 256 };

bool limit_check_name(struct bytes name, struct error *err)
{
    if (name.size <= MAX_NAME_SIZE)
        return true;
    error_set(err, ERROR_INPUT, "the input has a name longer than %s",
              size_label(MAX_NAME_SIZE).text);
    return error_advise(err, TRACE_LIMIT_ADVICE);
}

bool limit_refuse_stack(struct error *err)
{
    error_set(err, ERROR_INPUT, "the input has a stack of more than %s frames",
              count_label(MAX_STACK_DEPTH).text);
    return error_advise(err, TRACE_LIMIT_ADVICE);
}

uint64_t limit_allowance(uint64_t input_size)
{
    return FREE_ALLOWANCE + ALLOWANCE_PER_BYTE * input_size;
}

bool limit_check_allowance(uint64_t spent, uint64_t allowance, struct error *err)
{
    if (spent <= allowance)
        return true;
    error_set(err, ERROR_INPUT, "the input's names and stacks come to more than %d times its size",
              ALLOWANCE_PER_BYTE);
    return error_advise(err, TRACE_LIMIT_ADVICE);
}
