/* libFuzzer's interface, which comes with no header for C. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t limit);

/* As LLVMFuzzerMutate(), but changes one field at any depth and mends the lengths around it. */
size_t protobuf_mutate(uint8_t *data, size_t size, size_t limit, uint64_t seed);
