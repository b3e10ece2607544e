#include "traced/stacks.h"

#include "pb.h"
#include "phone/tape.h"
#include "traced/fields.h"

enum { FUNCTIONS = 5, BUILD_IDS = 16, PATHS = 17, MAPPINGS = 19 };
enum { OLD_STRINGS = 1, OLD_FRAMES = 2, OLD_STACKS = 3, OLD_MAPPINGS = 4 };
enum { STRING_TEXT = 2 };
enum { MAPPING_START = 4, MAPPING_END = 5, MAPPING_PATH = 7 };

static const struct {
    const char *library, *function;
} allocators[HEAP_KIND_COUNT] = {
    [HEAP_ART] = {"libart.so", "art::gc::Heap::AllocObject"},
    [HEAP_CUSTOM] = {"libpool.so", "pool_allocate"},
};

int64_t stack_id_in(enum heap_kind kind, int64_t tape_id)
{
    return tape_id + ((int64_t)kind << 48);
}

static void add_string(struct buf *out, uint32_t table, int64_t id, const char *text)
{
    size_t entry = pb_begin(out, table);
    pb_add(out, IID, id);
    pb_add_text(out, STRING_TEXT, text);
    pb_end(out, entry);
}

/* Its frame, name, mapping and path all take the id that the heap's stacks count from. */
static void add_allocator(struct buf *out, enum heap_kind kind)
{
    int64_t id = stack_id_in(kind, 0);
    add_string(out, PATHS, id, allocators[kind].library);
    add_string(out, FUNCTIONS, id, allocators[kind].function);
    size_t mapping = pb_begin(out, MAPPINGS);
    pb_add(out, IID, id);
    pb_add(out, MAPPING_START, kind * MIB);
    pb_add(out, MAPPING_END, (kind + 1) * MIB);
    pb_add(out, MAPPING_PATH, id);
    pb_end(out, mapping);
    size_t frame = pb_begin(out, INTERNED_FRAMES);
    pb_add(out, IID, id);
    pb_add(out, FRAME_FUNCTION, id);
    pb_add(out, FRAME_MAPPING, id);
    pb_end(out, frame);
}

static void add_longer_stacks(struct buf *out, enum heap_kind kind, struct bytes interned)
{
    for (struct pb_each stack = pb_each(interned, INTERNED_STACKS); pb_next(&stack);) {
        size_t longer = pb_begin(out, INTERNED_STACKS);
        pb_add(out, IID, stack_id_in(kind, pb_number(stack.field.bytes, IID)));
        for (struct pb_each frame = pb_each(stack.field.bytes, STACK_FRAMES); pb_next(&frame);)
            wire_add_number(out, STACK_FRAMES, frame.field.value);
        pb_add(out, STACK_FRAMES, stack_id_in(kind, 0));
        pb_end(out, longer);
    }
}

static void define_for(struct stacks *stacks, enum heap_kind kind, size_t dump_count)
{
    for (size_t *dump = &stacks->defined[kind]; *dump < dump_count; ++*dump) {
        struct bytes parts = buf_bytes(&tape.native.at[*dump].parts);
        for (struct pb_each part = pb_each(parts, 1); pb_next(&part);) {
            struct buf *out = writer_begin(stacks->writer, 0);
            size_t interned = pb_begin(out, PACKET_INTERNED);
            if (kind != HEAP_MALLOC && *dump == 0)
                add_allocator(out, kind);
            if (kind == HEAP_MALLOC)
                buf_add_bytes(out, part.field.bytes);
            else
                add_longer_stacks(out, kind, part.field.bytes);
            pb_end(out, interned);
            writer_end(stacks->writer);
        }
    }
}

void stacks_define(struct stacks *stacks, enum heap_kind kind, size_t dump_count)
{
    define_for(stacks, HEAP_MALLOC, dump_count);
    define_for(stacks, kind, dump_count);
}

void stacks_add_empty_strings(struct buf *out)
{
    size_t interned = pb_begin(out, PACKET_INTERNED);
    add_string(out, BUILD_IDS, 0, "");
    add_string(out, PATHS, 0, "");
    add_string(out, FUNCTIONS, 0, "");
    pb_end(out, interned);
}

static void copy_table(struct buf *out, uint32_t to, size_t dump_count, uint32_t from)
{
    for (size_t i = 0; i < dump_count; i++)
        for (struct pb_each part = pb_each(buf_bytes(&tape.native.at[i].parts), 1); pb_next(&part);)
            for (struct pb_each entry = pb_each(part.field.bytes, from); pb_next(&entry);)
                wire_add_bytes(out, to, entry.field.bytes);
}

/* heapprofd numbers its three kinds of strings from one counter, so they can share a table. */
void stacks_add_old_tables(struct buf *out, size_t dump_count)
{
    add_string(out, OLD_STRINGS, 0, "");
    copy_table(out, OLD_STRINGS, dump_count, BUILD_IDS);
    copy_table(out, OLD_STRINGS, dump_count, PATHS);
    copy_table(out, OLD_STRINGS, dump_count, FUNCTIONS);
    copy_table(out, OLD_MAPPINGS, dump_count, MAPPINGS);
    copy_table(out, OLD_FRAMES, dump_count, INTERNED_FRAMES);
    copy_table(out, OLD_STACKS, dump_count, INTERNED_STACKS);
}
