/* The little that finding symbols needs from an ELF file, of either width and byte order. No I/O,
 * and no offset in the file is trusted. */
#pragma once

#include "base/bytes.h"

/* How much a file can tell about an address, least first. */
enum elf_detail { ELF_STRIPPED, ELF_SYMBOL_TABLE, ELF_DEBUG_INFO };

struct elf_segment {
    uint64_t address, size, alignment;
    uint64_t offset;
    bool has_contents; /* a debug-only file has none, and then its offset means nothing */
};

struct elf {
    struct bytes build_id; /* points into the file */
    enum elf_detail detail;
    struct elf_segment code; /* the first executable one */
};

#define ELF_MAGIC "\177ELF"

/* False unless it is an ELF file with a build id. */
bool elf_read(struct bytes file, struct elf *elf);
