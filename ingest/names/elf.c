#include "ingest/names/elf.h"

enum {
    IDENT_SIZE = 16,
    IDENT_CLASS = 4,
    IDENT_ORDER = 5,
    CLASS_64 = 2,
    ORDER_BIG = 2,
    SEGMENT_LOAD = 1,
    SEGMENT_NOTE = 4,
    SEGMENT_EXECUTABLE = 1,
    SECTION_SYMBOLS = 2,
    SECTION_NOTE = 7,
    SECTION_EMPTY = 8,
    NOTE_HEADER_SIZE = 12,
    NOTE_BUILD_ID = 3,
};

/* Where a field lies in its header, and its size: in a 32-bit file, then in a 64-bit one. */
struct elf_field {
    uint8_t offset[2], size[2];
};

/* Of the file's header. */
static const struct table_places {
    struct elf_field offset, entry_size, count;
} SEGMENTS = {{{28, 32}, {4, 8}}, {{42, 54}, {2, 2}}, {{44, 56}, {2, 2}}},
  SECTIONS = {{{32, 40}, {4, 8}}, {{46, 58}, {2, 2}}, {{48, 60}, {2, 2}}};
static const struct elf_field NAMES_SECTION = {{50, 62}, {2, 2}};

static const struct elf_field P_TYPE = {{0, 0}, {4, 4}};
static const struct elf_field P_FLAGS = {{24, 4}, {4, 4}};
static const struct elf_field P_OFFSET = {{4, 8}, {4, 8}};
static const struct elf_field P_VADDR = {{8, 16}, {4, 8}};
static const struct elf_field P_FILESZ = {{16, 32}, {4, 8}};
static const struct elf_field P_MEMSZ = {{20, 40}, {4, 8}};
static const struct elf_field P_ALIGN = {{28, 48}, {4, 8}};

static const struct elf_field SH_NAME = {{0, 0}, {4, 4}};
static const struct elf_field SH_TYPE = {{4, 4}, {4, 4}};
static const struct elf_field SH_OFFSET = {{16, 24}, {4, 8}};
static const struct elf_field SH_SIZE = {{20, 32}, {4, 8}};
static const struct elf_field SH_ALIGN = {{32, 48}, {4, 8}};

static const struct elf_field N_NAMESZ = {{0, 0}, {4, 4}};
static const struct elf_field N_DESCSZ = {{4, 4}, {4, 4}};
static const struct elf_field N_TYPE = {{8, 8}, {4, 4}};

struct elf_reader {
    struct bytes file;
    bool is_wide, is_big_endian;
};

/* Empty unless all of it is there. */
static struct bytes slice(struct bytes whole, uint64_t offset, uint64_t size)
{
    if (offset > whole.size || size > whole.size - offset)
        return bytes_of("", 0);
    return bytes_of(whole.data + offset, (size_t)size);
}

/* Zero if it is cut off. */
static uint64_t field(const struct elf_reader *in, struct bytes header, struct elf_field place)
{
    struct bytes bytes = slice(header, place.offset[in->is_wide], place.size[in->is_wide]);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.size; i++)
        value = value << 8 | bytes.data[in->is_big_endian ? i : bytes.size - 1 - i];
    return value;
}

/* Empty past the last one. */
static struct bytes entry(const struct elf_reader *in, const struct table_places *table,
                          uint64_t index)
{
    uint64_t size = field(in, in->file, table->entry_size);
    uint64_t count = field(in, in->file, table->count);
    return slice(slice(in->file, field(in, in->file, table->offset), count * size), index * size,
                 size);
}

static uint64_t round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static void find_build_id(const struct elf_reader *in, struct bytes notes, uint64_t alignment,
                          struct elf *elf)
{
    enum { MOST_NOTES = 64 }; /* or else many headers over one long run would take for ever */
    uint64_t unit = alignment == 8 ? 8 : 4;
    for (int i = 0; i < MOST_NOTES && !elf->build_id.size && notes.size >= NOTE_HEADER_SIZE; i++) {
        uint64_t name_size = field(in, notes, N_NAMESZ), size = field(in, notes, N_DESCSZ);
        uint64_t start = round_up(NOTE_HEADER_SIZE + name_size, unit),
                 end = round_up(start + size, unit);
        if (field(in, notes, N_TYPE) == NOTE_BUILD_ID &&
            bytes_equal(slice(notes, NOTE_HEADER_SIZE, name_size), bytes_of("GNU", sizeof "GNU")))
            elf->build_id = slice(notes, start, size);
        notes = slice(notes, end, notes.size - end);
    }
}

static void read_segments(const struct elf_reader *in, struct elf *elf)
{
    struct bytes header;
    for (uint64_t i = 0; (header = entry(in, &SEGMENTS, i)).size; i++) {
        uint64_t type = field(in, header, P_TYPE), offset = field(in, header, P_OFFSET);
        uint64_t file_size = field(in, header, P_FILESZ), alignment = field(in, header, P_ALIGN);
        if (type == SEGMENT_NOTE)
            find_build_id(in, slice(in->file, offset, file_size), alignment, elf);
        if (type == SEGMENT_LOAD && field(in, header, P_FLAGS) & SEGMENT_EXECUTABLE &&
            !elf->code.size)
            elf->code = (struct elf_segment){field(in, header, P_VADDR), field(in, header, P_MEMSZ),
                                             alignment ? alignment : 1, offset, file_size > 0};
    }
}

static struct bytes section_contents(const struct elf_reader *in, struct bytes header)
{
    bool is_empty = field(in, header, SH_TYPE) == SECTION_EMPTY;
    return slice(in->file, field(in, header, SH_OFFSET), is_empty ? 0 : field(in, header, SH_SIZE));
}

static void read_sections(const struct elf_reader *in, struct elf *elf)
{
    struct bytes names =
        section_contents(in, entry(in, &SECTIONS, field(in, in->file, NAMES_SECTION)));
    struct bytes header;
    for (uint64_t i = 0; (header = entry(in, &SECTIONS, i)).size; i++) {
        uint64_t type = field(in, header, SH_TYPE), name_offset = field(in, header, SH_NAME);
        struct bytes contents = section_contents(in, header);
        struct bytes name = slice(names, name_offset, names.size - name_offset);
        if (!contents.size)
            continue;
        if (type == SECTION_NOTE)
            find_build_id(in, contents, field(in, header, SH_ALIGN), elf);
        else if (bytes_start_with(name, ".debug_info") || bytes_start_with(name, ".zdebug_info"))
            elf->detail = ELF_DEBUG_INFO;
        else if (type == SECTION_SYMBOLS && elf->detail == ELF_STRIPPED)
            elf->detail = ELF_SYMBOL_TABLE;
    }
}

bool elf_read(struct bytes file, struct elf *elf)
{
    *elf = (struct elf){.code.alignment = 1};
    if (file.size < IDENT_SIZE || !bytes_start_with(file, ELF_MAGIC))
        return false;
    struct elf_reader in = {file, file.data[IDENT_CLASS] == CLASS_64,
                            file.data[IDENT_ORDER] == ORDER_BIG};
    read_segments(&in, elf);
    read_sections(&in, elf);
    return elf->build_id.size > 0;
}
