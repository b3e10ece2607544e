#include "check.h"

#include "base/fault.h"
#include "base/file.h"
#include "base/units.h"
#include "base/wire.h"
#include "trace/reader.h"

#include <fcntl.h>
#include <unistd.h>

struct reading {
    bool ok, whole, has_warning;
    size_t packets, whole_dumps;
    uint64_t digest; /* of every packet's bytes */
    struct error err;
};

static struct reading read_all(struct trace_reader *reader, struct audit *audit, struct error *err)
{
    struct reading reading = {0};
    for (struct packet packet; reader && trace_reader_next(reader, &packet, err); reading.packets++)
        reading.digest =
            hash_mix(reading.digest) + hash_bytes(packet.bytes.data, packet.bytes.size);
    trace_reader_close(reader);
    reading.ok = !error_is_set(err) && audit_finish(audit, err);
    reading.whole = reading.ok && audit_is_whole(audit);
    for (size_t i = 0; i < audit->dumps.count; i++)
        reading.whole_dumps += audit->dumps.at[i].whole;
    for (size_t i = 0; i < audit->problems.count; i++)
        reading.has_warning |= audit->problems.at[i].severity == SEVERITY_WARNING;
    reading.err = *err;
    audit_destroy(audit);
    return reading;
}

static struct reading read_bytes(struct bytes bytes)
{
    struct audit audit = {0};
    struct error err = {0};
    struct source *source = source_open_memory(bytes, "the trace", &err);
    return read_all(trace_reader_adopt(source, &audit, &err), &audit, &err);
}

static struct buf load(const char *path)
{
    struct buf content = {0};
    struct error err = {0};
    assert_ok(file_load(path, 16 * MIB, &content, &err), &err);
    return content;
}

/* Four dumps by the real heapprofd, as the real traced sent them. */
static struct buf load_compressed(void)
{
    return load(TESTS_DIR "/data/traced-wire.pftrace");
}

static struct buf load_plain(void)
{
    struct buf compressed = load_compressed(), plain = {0};
    struct error err = {0};
    struct wire in = wire_open(buf_bytes(&compressed));
    for (struct wire_field record; wire_next(&in, &record);) {
        struct packet packet;
        assert_true(packet_parse(&packet, record.bytes));
        if (packet_is_compressed(&packet))
            assert_ok(packet_expand(&packet, &plain, &err), &err);
        else
            wire_add_bytes(&plain, 1, record.bytes);
    }
    buf_destroy(&compressed);
    return plain;
}

static void compression_changes_no_packet(void **state)
{
    (void)state;
    struct buf compressed = load_compressed(), plain = load_plain();
    struct reading a = read_bytes(buf_bytes(&compressed)), b = read_bytes(buf_bytes(&plain));
    assert_true(plain.size > compressed.size);
    assert_true(a.whole && b.whole);
    assert_int_equal(a.whole_dumps, 4);
    assert_int_equal(a.digest, b.digest);
    buf_destroy(&compressed);
    buf_destroy(&plain);
}

/* A cut passes for whole only between packets: before the recording's start is told, or after its
 * last dump. */
static void check_cuts(struct buf trace, size_t step)
{
    size_t dumps_so_far = 0;
    bool was_readable = false;
    for (size_t size = 0; size < trace.size; size += step) {
        struct bytes head = bytes_of(trace.data, size);
        struct reading cut = read_bytes(head);
        if (!cut.ok) {
            assert_false(was_readable);
            assert_int_equal(cut.err.kind, ERROR_INPUT);
            continue;
        }
        was_readable = true;
        assert_in_range(cut.whole_dumps, dumps_so_far, 4);
        dumps_so_far = cut.whole_dumps;
        if (cut.whole) {
            struct wire in = wire_open(head);
            for (struct wire_field record; wire_next(&in, &record);)
                continue;
            assert_false(in.failed);
            assert_true(cut.whole_dumps == 0 || cut.whole_dumps == 4);
        }
    }
    assert_int_equal(dumps_so_far, 4);
    buf_destroy(&trace);
}

static void a_cut_plain_trace_keeps_its_whole_dumps(void **state)
{
    (void)state;
    const char *full = getenv("HEAPLAPSE_FULL");
    check_cuts(load_plain(), full && strcmp(full, "1") == 0 ? 1 : 11);
}

static void a_compressed_trace_cut_at_any_byte_keeps_its_whole_dumps(void **state)
{
    (void)state;
    check_cuts(load_compressed(), 1);
}

static void damage_to_compressed_data_never_passes_unnoticed(void **state)
{
    (void)state;
    struct buf trace = load_compressed();
    struct reading sound = read_bytes(buf_bytes(&trace));
    uint64_t seed = 1;
    size_t recovered = 0;
    for (int round = 0; round < 500; round++) {
        size_t at = random_below(&seed, trace.size);
        char original = trace.data[at];
        trace.data[at] = (char)(original ^ (char)(1 + random_below(&seed, 127)));
        struct reading damaged = read_bytes(buf_bytes(&trace));
        assert_true(!damaged.whole || damaged.digest == sound.digest || damaged.has_warning);
        recovered += !damaged.whole && damaged.packets > sound.packets / 2;
        trace.data[at] = original;
    }
    assert_true(recovered > 0);
    buf_destroy(&trace);
}

static void a_trace_joined_to_a_cut_one_is_found(void **state)
{
    (void)state;
    struct buf traces[] = {load_plain(), load_compressed()};
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        struct buf joined = {0};
        buf_add(&joined, traces[i].data, traces[i].size / 2);
        size_t dumps_before = read_bytes(buf_bytes(&joined)).whole_dumps;
        buf_add_bytes(&joined, buf_bytes(&traces[i]));
        struct reading reading = read_bytes(buf_bytes(&joined));
        assert_true(reading.ok && !reading.whole);
        assert_in_range(reading.whole_dumps, 4, 4 + dumps_before);
        buf_destroy(&joined);
        buf_destroy(&traces[i]);
    }
}

static void each_failed_allocation_and_read_is_an_error(void **state)
{
    (void)state;
    static const enum fault_kind kinds[] = {FAULT_ALLOCATE, FAULT_READ};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        long step = 1;
        for (bool struck = true; struck; step++) {
            struct audit audit = {0};
            struct error err = {0};
            fault_arm(kinds[i], step);
            struct reading reading =
                read_all(trace_reader_open(TESTS_DIR "/data/gallery-bundle.tar", &audit, &err),
                         &audit, &err);
            struck = !fault_is_armed(kinds[i]);
            assert_int_equal(reading.ok, !struck);
        }
        fault_arm(kinds[i], 0);
        assert_true(step > 2);
    }
}

struct feeder {
    int fd;
    struct bytes rest;
};

static bool feed_a_few_bytes(void *context)
{
    struct feeder *feeder = context;
    size_t size = MIN_OF(feeder->rest.size, 7);
    assert_int_equal(write(feeder->fd, feeder->rest.data, size), size);
    feeder->rest = bytes_after(feeder->rest, size);
    return feeder->rest.size > 0;
}

static void a_growing_file_reads_as_a_finished_one(void **state)
{
    (void)state;
    struct buf trace = load_compressed();
    const char *path = scratch_path("growing.pftrace");
    struct feeder feeder = {open(path, O_WRONLY | O_CREAT, 0600), buf_bytes(&trace)};
    struct audit audit = {0};
    struct error err = {0};
    struct reading followed =
        read_all(trace_reader_follow(path, &audit, feed_a_few_bytes, &feeder, &err), &audit, &err);
    assert_ok(followed.whole, &err);
    assert_int_equal(followed.digest, read_bytes(buf_bytes(&trace)).digest);
    close(feeder.fd);
    buf_destroy(&trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compression_changes_no_packet),
        cmocka_unit_test(a_cut_plain_trace_keeps_its_whole_dumps),
        cmocka_unit_test(a_compressed_trace_cut_at_any_byte_keeps_its_whole_dumps),
        cmocka_unit_test(damage_to_compressed_data_never_passes_unnoticed),
        cmocka_unit_test(a_trace_joined_to_a_cut_one_is_found),
        cmocka_unit_test(each_failed_allocation_and_read_is_an_error),
        cmocka_unit_test(a_growing_file_reads_as_a_finished_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
