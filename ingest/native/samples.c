#include "ingest/native/samples.h"

#include "base/proto.h"
#include "base/wire.h"

enum { FIELD_SAMPLE = 2 };

enum sample_field {
    SAMPLE_CALLSTACK = 1,
    SAMPLE_ALLOCATED = 2,
    SAMPLE_FREED = 3,
    SAMPLE_ALLOCATED_COUNT = 5,
    SAMPLE_FREED_COUNT = 6,
    SAMPLE_PEAK = 8,
    SAMPLE_PEAK_COUNT = 9,
    SAMPLE_FIELDS,
};

/* 128 TiB: more than a stack can allocate in a week, and far from overflowing a sum. */
static int64_t amount_of(uint64_t value)
{
    return (int64_t)MIN_OF(value, UINT64_C(1) << 47);
}

static bool read_sample(struct bytes message, struct sample *sample, bool *is_peak)
{
    uint64_t values[SAMPLE_FIELDS] = {0};
    bool has_peak = false;
    struct wire in = wire_open(message);
    for (struct wire_field field; wire_next(&in, &field);) {
        if (field.number < SAMPLE_FIELDS)
            values[field.number] = field.value;
        has_peak |= field.number == SAMPLE_PEAK;
    }
    sample->callstack_id = values[SAMPLE_CALLSTACK];
    if (has_peak)
        sample->totals =
            (struct amounts){amount_of(values[SAMPLE_PEAK]), amount_of(values[SAMPLE_PEAK_COUNT])};
    else
        sample->totals = (struct amounts){
            amount_of(values[SAMPLE_ALLOCATED]), amount_of(values[SAMPLE_ALLOCATED_COUNT]),
            amount_of(values[SAMPLE_FREED]), amount_of(values[SAMPLE_FREED_COUNT])};
    *is_peak |= has_peak;
    return !in.failed;
}

Heap__ProcessDump *samples_read(struct bytes message, sample_vec *samples, bool *is_peak,
                                struct error *err)
{
    size_t first = samples->count;
    struct buf rest = {0};
    struct wire in = wire_open(message);
    struct wire_field field;
    bool ok = true;
    *is_peak = false;
    for (const uint8_t *start = in.next; ok && wire_next(&in, &field); start = in.next) {
        struct sample sample;
        if (field.number == FIELD_SAMPLE)
            ok = read_sample(field.bytes, &sample, is_peak) && vec_push(samples, sample, err);
        else
            buf_add(&rest, start, (size_t)(in.next - start));
    }
    Heap__ProcessDump *header = NULL;
    if (ok && !in.failed && buf_check(&rest, err))
        header = proto_unpack(&heap__process_dump__descriptor, buf_bytes(&rest), err);
    buf_destroy(&rest);

    /* Before Android 12, which also brought this field, the counts of a peak were wrong. */
    for (size_t i = first; header && *is_peak && !header->first_interval && i < samples->count; i++)
        samples->at[i].totals.allocated_count = 0;
    if (!header)
        samples->count = first;
    return header;
}
