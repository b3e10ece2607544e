/* usage: FUZZ_TARGET=NAME fuzzer [LIBFUZZER_OPTION...] FOLDER... */
#include "engine.h"
#include "fuzz.h"

#include <stdlib.h>

static const struct fuzz_target *target;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    const char *name = getenv("FUZZ_TARGET");
    target = fuzz_start(name ? name : "");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err = {0};
    fuzz_run(target, bytes_of(data, size), &err);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed)
{
    return target->takes_protobuf && seed % 4 ? protobuf_mutate(data, size, limit, seed)
                                              : LLVMFuzzerMutate(data, size, limit);
}
