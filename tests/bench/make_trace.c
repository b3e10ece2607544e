/* Writes large traces of chosen shapes, for benchmarks and tests.
 *
 * usage: make_trace SHAPE SIZE DUMPS > FILE
 */
#include "base/map.h"
#include "base/wire.h"

#include <stdio.h>
#include <zlib.h>

enum { PID = 100, ITEMS_PER_PACKET = 4096, FIELDS = 4 };
enum { KIND_NORMAL = 1, KIND_ARRAY = 4, ROOT_JNI_GLOBAL = 1, ARRAY_TYPE = 1 };

struct writer {
    struct buf payload, interned, item, numbers;
    uint64_t size, dump, index, items, seed;
};

static uint64_t draw(struct writer *writer, uint64_t limit)
{
    return hash_mix(writer->seed += 0x9e3779b97f4a7c15U) % limit;
}

/* Moves the contents of `from` into a field of `to`. */
static void nest(struct buf *to, uint32_t field, struct buf *from)
{
    wire_add_bytes(to, field, buf_bytes(from));
    to->failed |= from->failed;
    from->size = 0;
}

static void write_packet(struct buf *packet)
{
    struct buf record = {0}, deflated = {0};
    nest(&record, 1, packet);
    uLongf size = compressBound(record.size);
    char *room = buf_reserve(&deflated, size);
    if (!room || compress2((Bytef *)room, &size, (Bytef *)record.data, record.size, 1) != Z_OK)
        exit(1);
    deflated.size = size;
    nest(packet, 50, &deflated);
    record.size = 0;
    nest(&record, 1, packet);
    if (record.failed || fwrite(record.data, 1, record.size, stdout) != record.size)
        exit(1);
    buf_destroy(&record);
    buf_destroy(&deflated);
    buf_destroy(packet);
}

static void flush(struct writer *writer, uint32_t payload_field, uint64_t sequence)
{
    struct buf packet = {0};
    wire_add_number(&packet, 8, (writer->dump + 1) * 10000000000U);
    nest(&packet, payload_field, &writer->payload);
    nest(&packet, 12, &writer->interned);
    wire_add_number(&packet, 10, sequence);
    write_packet(&packet);
}

static void flush_graph(struct writer *writer, bool continued)
{
    wire_add_number(&writer->payload, 1, PID);
    wire_add_number(&writer->payload, 5, continued);
    wire_add_number(&writer->payload, 6, writer->index++);
    flush(writer, 56, 100 + writer->dump);
}

static void add_graph_item(struct writer *writer, uint32_t field)
{
    nest(&writer->payload, field, &writer->item);
    if (++writer->items % ITEMS_PER_PACKET == 0)
        flush_graph(writer, true);
}

/* Its targets are whatever `numbers` holds. */
static void add_object(struct writer *writer, uint64_t id, uint64_t type)
{
    wire_add_number(&writer->item, 1, id);
    wire_add_number(&writer->item, 2, type);
    nest(&writer->item, 5, &writer->numbers);
    add_graph_item(writer, 2);
}

static void add_target(struct writer *writer, uint64_t id)
{
    wire_add_varint(&writer->numbers, id);
}

static void add_root(struct writer *writer, uint64_t id)
{
    wire_add_number(&writer->item, 1, id);
    wire_add_number(&writer->item, 2, ROOT_JNI_GLOBAL);
    add_graph_item(writer, 7);
}

static void add_text(struct buf *to, uint32_t field, const char *prefix, uint64_t number)
{
    char text[64];
    snprintf(text, sizeof text, "%s%llu", prefix, (unsigned long long)number);
    wire_add_bytes(to, field, bytes_of_text(text));
}

static void end_graph(struct writer *writer, uint64_t class_count)
{
    for (uint64_t type = ARRAY_TYPE; type <= ARRAY_TYPE + class_count; type++) {
        wire_add_number(&writer->item, 1, type);
        if (type == ARRAY_TYPE)
            wire_add_bytes(&writer->item, 3, bytes_of_text("java.lang.Object[]"));
        else
            add_text(&writer->item, 3, "org.example.Class", type);
        wire_add_number(&writer->item, 4, 24 + type % 5 * 8);
        for (uint64_t field = 1; field <= FIELDS; field++)
            wire_add_number(&writer->item, 6, field);
        wire_add_number(&writer->item, 7, type == ARRAY_TYPE ? KIND_ARRAY : KIND_NORMAL);
        add_graph_item(writer, 9);
    }
    for (uint64_t field = 1; field <= FIELDS; field++) {
        wire_add_number(&writer->item, 1, field);
        add_text(&writer->item, 2, "java.lang.Object org.example.Base.field", field);
        add_graph_item(writer, 4);
    }
    flush_graph(writer, false);
    writer->index = 0;
}

/* A binary tree with a class for each level, and links from everywhere into its upper levels. */
static void write_heap_with_ids(struct writer *writer, uint64_t (*id_of)(uint64_t))
{
    add_root(writer, id_of(1));
    for (uint64_t i = 1; i <= writer->size; i++) {
        uint64_t level = 63 - (uint64_t)__builtin_clzll(i);
        for (uint64_t child = 2 * i; child < 2 * i + 2; child++)
            add_target(writer, child <= writer->size ? id_of(child) : 0);
        add_target(writer, id_of(1 + draw(writer, i)));
        add_target(writer, id_of(1 + draw(writer, i / 8 + 1)));
        add_object(writer, id_of(i), 2 + 2 * level + (level < 9 ? i % 2 : 0));
    }
    end_graph(writer, 128);
}

static uint64_t address_of(uint64_t i)
{
    return 0x12c00000 + 40 * i;
}

static void write_heap(struct writer *writer)
{
    write_heap_with_ids(writer, address_of);
}

static void write_sparse(struct writer *writer)
{
    write_heap_with_ids(writer, hash_mix);
}

/* Doubly linked, and its tail shares a thousand objects with its head. */
static void write_list(struct writer *writer)
{
    enum { SHARED = 1000 };
    uint64_t size = writer->size, head_array = size + 1, tail_array = size + 2;
    add_root(writer, 1);
    for (uint64_t i = 1; i <= size; i++) {
        add_target(writer, i < size ? i + 1 : tail_array);
        add_target(writer, i > 1 ? i - 1 : head_array);
        add_object(writer, i, 2);
    }
    for (uint64_t array = head_array; array <= tail_array; array++) {
        for (uint64_t i = 1; i <= SHARED; i++)
            add_target(writer, tail_array + i);
        add_object(writer, array, ARRAY_TYPE);
    }
    for (uint64_t i = 1; i <= SHARED; i++)
        add_object(writer, tail_array + i, 3);
    end_graph(writer, 2);
}

static void write_array_of(struct writer *writer, uint64_t class_count)
{
    add_root(writer, 1);
    for (uint64_t i = writer->size; i > 0; i--)
        add_target(writer, 1 + i);
    add_object(writer, 1, ARRAY_TYPE);
    for (uint64_t i = 1; i <= writer->size; i++)
        add_object(writer, 1 + i, 2 + i % class_count);
    end_graph(writer, class_count);
}

static void write_array(struct writer *writer)
{
    write_array_of(writer, 1);
}

static void write_classes(struct writer *writer)
{
    write_array_of(writer, writer->size);
}

static void write_roots(struct writer *writer)
{
    for (uint64_t i = 1; i <= writer->size; i++) {
        add_root(writer, i);
        add_target(writer, 1 + draw(writer, writer->size));
        add_object(writer, i, 2 + i % 1000);
    }
    end_graph(writer, 1000);
}

enum { FRAMES = 20000 };

static void define_frames(struct writer *writer)
{
    wire_add_number(&writer->item, 1, 1);
    wire_add_bytes(&writer->item, 2, bytes_of_text("libexample.so"));
    nest(&writer->interned, 17, &writer->item);
    wire_add_number(&writer->item, 1, 1);
    wire_add_number(&writer->item, 5, 1 << 24);
    wire_add_number(&writer->item, 7, 1);
    nest(&writer->interned, 19, &writer->item);
    for (uint64_t id = 1; id <= FRAMES; id++) {
        wire_add_number(&writer->item, 1, id);
        add_text(&writer->item, 2, "function_", id / 2);
        nest(&writer->interned, 5, &writer->item);
        for (uint32_t field = 1; field <= 4; field++)
            wire_add_number(&writer->item, field, field == 3 ? 1 : id);
        nest(&writer->interned, 6, &writer->item);
    }
}

/* Each dump has `size` new stacks of `depth` frames, which differ in their last eight, and frees
 * those of the dump before. */
static void write_stacks(struct writer *writer, uint64_t depth)
{
    if (writer->dump == 0)
        define_frames(writer);
    uint64_t first_new = 1 + writer->dump * writer->size;
    struct buf dump = {0};
    for (uint64_t id = writer->dump ? first_new - writer->size : 1; id < first_new + writer->size;
         id++) {
        wire_add_number(&writer->item, 1, id);
        wire_add_number(&writer->item, 2, 4096);
        wire_add_number(&writer->item, 3, id < first_new ? 4096 : 0);
        wire_add_number(&writer->item, 5, 1);
        wire_add_number(&writer->item, 6, id < first_new);
        nest(&dump, 2, &writer->item);
        if (id < first_new)
            continue;
        wire_add_number(&writer->item, 1, id);
        for (uint64_t i = 0; i < depth; i++)
            wire_add_number(&writer->item, 2, 1 + (i + 8 < depth ? i : draw(writer, FRAMES)));
        nest(&writer->interned, 7, &writer->item);
    }
    wire_add_number(&dump, 1, PID);
    wire_add_number(&dump, 12, 4096);
    nest(&writer->payload, 5, &dump);
    wire_add_number(&writer->payload, 7, writer->dump);
    flush(writer, 37, 2);
    buf_destroy(&dump);
}

static void write_native(struct writer *writer)
{
    write_stacks(writer, 40);
}

static void write_deep(struct writer *writer)
{
    write_stacks(writer, 500);
}

static void write_clocks(struct writer *writer)
{
    for (uint64_t clock = 4; clock <= 6; clock += 2) {
        wire_add_number(&writer->item, 1, clock);
        nest(&writer->payload, 1, &writer->item);
    }
    flush(writer, 6, 1);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*write)(struct writer *writer);
    } shapes[] = {
        {"heap", write_heap},     {"sparse", write_sparse}, {"list", write_list},
        {"array", write_array},   {"roots", write_roots},   {"classes", write_classes},
        {"native", write_native}, {"deep", write_deep},
    };
    for (size_t i = 0; argc == 4 && i < COUNT_OF(shapes); i++) {
        if (strcmp(argv[1], shapes[i].name) != 0)
            continue;
        struct writer writer = {.size = strtoull(argv[2], NULL, 10)};
        write_clocks(&writer);
        for (uint64_t dumps = strtoull(argv[3], NULL, 10); writer.dump < dumps; writer.dump++)
            shapes[i].write(&writer);
        buf_destroy(&writer.payload);
        buf_destroy(&writer.interned);
        buf_destroy(&writer.item);
        buf_destroy(&writer.numbers);
        return fflush(stdout) != 0;
    }
    fputs("usage: make_trace heap|sparse|list|array|roots|classes|native|deep SIZE DUMPS\n",
          stderr);
    return 2;
}
