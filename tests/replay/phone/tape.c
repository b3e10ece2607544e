#include "phone/tape.h"

#include "base/file.h"
#include "base/intern.h"
#include "pb.h"
#include "settings.h"
#include "traced/codec.h"
#include "traced/fields.h"

struct tape tape;

/* One id of a stack, and its totals in the last dump that listed it. */
struct listing {
    uint32_t stack;
    struct totals totals;
    size_t dump;
};

struct loader {
    int64_t pid, sequence, start;
    struct bytes heap;
    struct intern places, stacks; /* frames by mapping and address; runs of those */
    struct map place_by_id, listing_by_id;
    VEC(struct listing) listings;
    struct tape_moment native, java; /* the dumps being read */
};

/* Finds the process, its heap, and when the recording started. */
static void survey(struct loader *loader, struct bytes packet)
{
    struct bytes dump = pb_bytes(pb_bytes(packet, PACKET_PROFILE), PROFILE_DUMPS);
    int64_t time = pb_number(packet, PACKET_TIMESTAMP);
    if (time && time < loader->start)
        loader->start = time;
    if (dump.size && !loader->sequence) {
        loader->pid = pb_number(dump, DUMP_PID);
        loader->heap = pb_bytes(dump, DUMP_HEAP_NAME);
        loader->sequence = pb_number(packet, PACKET_SEQUENCE);
    }
    if (!loader->pid)
        loader->pid = pb_number(pb_bytes(packet, PACKET_HEAP_GRAPH), GRAPH_PID);
}

static void learn_frame(struct loader *loader, struct bytes frame)
{
    int64_t key[] = {pb_number(frame, FRAME_MAPPING), pb_number(frame, FRAME_ADDRESS)};
    uint32_t place = intern_add(&loader->places, bytes_of(key, sizeof key), &fatal);
    must(place != NONE &&
         map_set(&loader->place_by_id, (uint64_t)pb_number(frame, IID), place, &fatal));
}

/* heapprofd gives a stack a new id each time that it comes back to life. Here it keeps its first,
 * since two ids of one stack must not meet in a dump. */
static void learn_stack(struct loader *loader, struct bytes stack)
{
    u32_vec places = {0};
    for (struct pb_each frame = pb_each(stack, STACK_FRAMES); pb_next(&frame);)
        PUSH(&places, map_get(&loader->place_by_id, frame.field.value));
    int64_t id = pb_number(stack, IID);
    uint32_t index =
        intern_add(&loader->stacks, bytes_of(places.at, places.count * sizeof *places.at), &fatal);
    must(index != NONE &&
         map_set(&loader->listing_by_id, (uint64_t)id, (uint32_t)loader->listings.count, &fatal));
    PUSH(&loader->listings, (struct listing){index});
    if (index == tape.stacks.count)
        PUSH(&tape.stacks, (struct tape_stack){id});
    vec_free(&places);
}

static void learn_stacks(struct loader *loader, struct bytes packet)
{
    if (pb_number(packet, PACKET_SEQUENCE) != loader->sequence)
        return;
    for (struct pb_each data = pb_each(packet, PACKET_INTERNED); pb_next(&data);) {
        for (struct pb_each each = pb_each(data.field.bytes, INTERNED_FRAMES); pb_next(&each);)
            learn_frame(loader, each.field.bytes);
        for (struct pb_each each = pb_each(data.field.bytes, INTERNED_STACKS); pb_next(&each);)
            learn_stack(loader, each.field.bytes);
    }
}

static void load_sample(struct loader *loader, struct bytes sample)
{
    uint32_t index = map_get(&loader->listing_by_id, (uint64_t)pb_number(sample, SAMPLE_STACK));
    if (index == NONE)
        return;
    struct totals now = {
        pb_number(sample, SAMPLE_ALLOCATED) + pb_number(sample, SAMPLE_MAX),
        pb_number(sample, SAMPLE_FREED),
        pb_number(sample, SAMPLE_ALLOCATIONS) + pb_number(sample, SAMPLE_MAX_COUNT),
        pb_number(sample, SAMPLE_FREES),
    };
    struct listing *listing = &loader->listings.at[index];
    uint32_t stack = listing->stack;
    /* A stack that was left out of a dump starts from zero again. */
    struct totals old =
        listing->dump + 1 == tape.native.count ? listing->totals : (struct totals){0};
    struct totals by = {now.allocated - old.allocated, now.freed - old.freed,
                        now.allocations - old.allocations, now.frees - old.frees};
    *listing = (struct listing){stack, now, tape.native.count};
    if (by.allocated || by.freed) {
        PUSH(&loader->native.changes, ((struct tape_change){stack, by}));
        tape.stacks.at[stack].last_dump = tape.native.count;
    }
}

static void finish(tape_track *track, struct tape_moment *moment, int64_t time)
{
    moment->time = time;
    tape.length = MAX_OF(tape.length, time);
    PUSH(track, *moment);
    *moment = (struct tape_moment){0};
}

static void load_native(struct loader *loader, struct bytes packet, int64_t time)
{
    struct bytes profile = pb_bytes(packet, PACKET_PROFILE);
    for (struct pb_each dump = pb_each(profile, PROFILE_DUMPS); pb_next(&dump);)
        if (pb_number(dump.field.bytes, DUMP_PID) == loader->pid &&
            bytes_equal(pb_bytes(dump.field.bytes, DUMP_HEAP_NAME), loader->heap))
            for (struct pb_each each = pb_each(dump.field.bytes, DUMP_SAMPLES); pb_next(&each);)
                load_sample(loader, each.field.bytes);
    if (!pb_number(packet, PACKET_SEQUENCE_FLAGS))
        for (struct pb_each each = pb_each(packet, PACKET_INTERNED); pb_next(&each);)
            wire_add_bytes(&loader->native.parts, 1, each.field.bytes);
    if (pb_has(packet, PACKET_PROFILE) && !pb_number(profile, PROFILE_CONTINUED))
        finish(&tape.native, &loader->native, time);
}

/* Keeps a message without its field 1, which is the pid. */
static void add_part(struct tape_moment *moment, struct bytes message)
{
    size_t part = pb_begin(&moment->parts, 1);
    struct wire in = wire_open(message);
    const uint8_t *start = in.next;
    for (struct wire_field field; wire_next(&in, &field); start = in.next)
        if (field.number != 1)
            buf_add(&moment->parts, start, (size_t)(in.next - start));
    pb_end(&moment->parts, part);
}

static struct bytes find_process(const struct loader *loader, struct bytes list)
{
    for (struct pb_each each = pb_each(list, PROCESSES); pb_next(&each);)
        if (pb_number(each.field.bytes, PROCESS_PID) == loader->pid)
            return each.field.bytes;
    return (struct bytes){0};
}

static void load_packet(struct loader *loader, struct bytes packet)
{
    int64_t time = pb_number(packet, PACKET_TIMESTAMP) - loader->start;
    if (loader->sequence && pb_number(packet, PACKET_SEQUENCE) == loader->sequence)
        load_native(loader, packet, time);

    struct bytes graph = pb_bytes(packet, PACKET_HEAP_GRAPH);
    if (graph.size && pb_number(graph, GRAPH_PID) == loader->pid) {
        add_part(&loader->java, graph);
        if (!pb_number(graph, GRAPH_CONTINUED))
            finish(&tape.java, &loader->java, time);
    }

    struct bytes counters = find_process(loader, pb_bytes(packet, PACKET_PROCESS_STATS));
    if (pb_has(counters, COUNTER_ANON)) {
        struct tape_moment moment = {0};
        add_part(&moment, counters);
        finish(&tape.counters, &moment, time);
    }

    struct bytes named = find_process(loader, pb_bytes(packet, PACKET_PROCESS_TREE));
    struct pb_each words = pb_each(named, PROCESS_CMDLINE);
    if (pb_next(&words)) {
        free(tape.app);
        tape.app = must_copy(words.field.bytes);
    }
}

static bool expand(struct bytes file, struct buf *plain)
{
    for (struct pb_each each = pb_each(file, TRACE_PACKET); pb_next(&each);)
        if (!codec_expand(each.field.bytes, plain))
            return false;
    return pb_is_sound(file);
}

static void moment_destroy(struct tape_moment *moment)
{
    buf_destroy(&moment->parts);
    vec_free(&moment->changes);
}

bool tape_load(const char *path, struct error *err)
{
    struct buf file = {0}, plain = {0};
    struct loader loader = {.start = NEVER};
    bool ok = file_load(path, SIZE_MAX / 2, &file, err) &&
              (expand(buf_bytes(&file), &plain) ||
               error_set(err, ERROR_INPUT, "%s is not a sound trace", path));
    void (*const passes[])(struct loader *, struct bytes) = {survey, learn_stacks, load_packet};
    for (size_t pass = 0; ok && pass < COUNT_OF(passes); pass++)
        for (struct pb_each each = pb_each(buf_bytes(&plain), TRACE_PACKET); pb_next(&each);)
            passes[pass](&loader, each.field.bytes);
    moment_destroy(&loader.native);
    moment_destroy(&loader.java);
    intern_destroy(&loader.places);
    intern_destroy(&loader.stacks);
    map_destroy(&loader.place_by_id);
    map_destroy(&loader.listing_by_id);
    vec_free(&loader.listings);
    buf_destroy(&plain);
    buf_destroy(&file);
    return ok;
}

static void track_destroy(tape_track *track)
{
    for (size_t i = 0; i < track->count; i++)
        moment_destroy(&track->at[i]);
    vec_free(track);
}

void tape_destroy(void)
{
    track_destroy(&tape.native);
    track_destroy(&tape.java);
    track_destroy(&tape.counters);
    vec_free(&tape.stacks);
    free(tape.app);
}

size_t tape_seek(const tape_track *track, int64_t age)
{
    int64_t laps = settings.loop && tape.length ? age / tape.length : 0;
    age -= laps * tape.length;
    size_t i = 0;
    while (i + 1 < track->count && track->at[i + 1].time - age <= age - track->at[i].time)
        i++;
    return (size_t)laps * track->count + i;
}

const struct tape_moment *tape_at(const tape_track *track, int64_t age)
{
    return &track->at[tape_seek(track, age) % track->count];
}
