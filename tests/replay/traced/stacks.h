/* The definitions of the tape's stacks, frames, mappings and strings on one sequence. */
#pragma once

#include "traced/buffer.h"

/* Heaps other than malloc's have the same stacks under other ids, and one more frame on each. */
enum heap_kind { HEAP_MALLOC, HEAP_ART, HEAP_CUSTOM, HEAP_KIND_COUNT };

struct stacks {
    struct writer *writer;
    size_t defined[HEAP_KIND_COUNT]; /* dumps of the tape */
};

int64_t stack_id_in(enum heap_kind kind, int64_t tape_id);
/* Writes what the tape's first dumps need and the sequence still lacks. */
void stacks_define(struct stacks *stacks, enum heap_kind kind, size_t dump_count);
/* Appends to a packet the InternedData that starts a sequence. */
void stacks_add_empty_strings(struct buf *out);
/* Appends to a ProfilePacket all tables, as Android 10 does with each dump. */
void stacks_add_old_tables(struct buf *out, size_t dump_count);
