/* pprof's protobuf. Each sample type is a metric. */
#include "base/proto.h"
#include "base/wire.h"
#include "ingest/foreign/formats.h"
#include "protos/foreign.pb-c.h"

enum { FIELD_SAMPLE_TYPE = 1, FIELD_COMMENTS = 13, LAST_FIELD = 15 };

struct pprof_reader {
    struct profile *profile;
    const Foreign__Pprof *pprof;
    struct map mappings, functions, locations; /* by id, to an index */
    u32_vec frames, frame_ends;                /* of each location, innermost first */
};

/* A sample type is two small numbers. A trace's packets are field 1 too, but hold more. */
static bool is_sample_type(struct bytes message)
{
    struct wire in = wire_open(message);
    for (struct wire_field field; wire_next(&in, &field);)
        if (field.number > 2 || field.type != WIRE_VARINT)
            return false;
    return !in.failed;
}

bool pprof_matches(struct bytes head)
{
    enum { MESSAGE_FIELDS = 1 << 1 | 1 << 2 | 1 << 3 | 1 << 4 | 1 << 5 | 1 << 6 | 1 << 11 };
    enum { ENOUGH_FIELDS = 64 };
    uint32_t seen = 0;
    size_t count = 0;
    struct wire in = wire_open(head);
    for (struct wire_field field; count < ENOUGH_FIELDS && wire_next(&in, &field); count++) {
        if (field.number > LAST_FIELD)
            return false;
        enum wire_type type = MESSAGE_FIELDS >> field.number & 1 ? WIRE_BYTES : WIRE_VARINT;
        if ((field.type != type && field.number != FIELD_COMMENTS) ||
            (field.number == FIELD_SAMPLE_TYPE && !is_sample_type(field.bytes)))
            return false;
        seen |= 1U << field.number;
    }
    bool has_type_and_more = (seen >> FIELD_SAMPLE_TYPE & 1) && (seen & MESSAGE_FIELDS) > 2;
    return has_type_and_more || (count == ENOUGH_FIELDS && (seen & MESSAGE_FIELDS) > 2);
}

static struct bytes text_of(const struct pprof_reader *reader, uint64_t index)
{
    if (index < reader->pprof->n_strings)
        return proto_bytes(reader->pprof->strings[index]);
    if (index > 0)
        profile_refuse(reader->profile, "it names the string %llu, which is not defined",
                       (unsigned long long)index);
    return bytes_of_text("");
}

static void add_location(struct pprof_reader *reader, const Foreign__Location *location)
{
    struct error *err = reader->profile->err;
    struct function place = {.address = location->address};
    uint32_t index = map_get(&reader->mappings, location->mapping_id);
    if (index != NONE) {
        const Foreign__Mapping *mapping = reader->pprof->mappings[index];
        place.library = text_of(reader, mapping->path);
        place.address += mapping->file_offset - mapping->start;
    }
    for (size_t i = 0; i < MAX_OF(location->n_lines, 1); i++) {
        struct function function = place;
        index =
            location->n_lines ? map_get(&reader->functions, location->lines[i]->function_id) : NONE;
        if (index != NONE) {
            const Foreign__Function *entry = reader->pprof->functions[index];
            function.name = text_of(reader, entry->name ? entry->name : entry->system_name);
            function.file = text_of(reader, entry->file);
            function.line = location->lines[i]->number;
        }
        (void)vec_push(&reader->frames, profile_frame(reader->profile, function), err);
    }
    if (vec_push(&reader->frame_ends, (uint32_t)reader->frames.count, err))
        map_set(&reader->locations, location->id, (uint32_t)reader->frame_ends.count - 1, err);
}

static struct profile_call stack_of(const struct pprof_reader *reader,
                                    const Foreign__Sample *sample)
{
    struct profile_call call = NO_CALL;
    for (size_t i = sample->n_location_ids; i-- > 0 && !error_is_set(reader->profile->err);) {
        uint32_t index = map_get(&reader->locations, sample->location_ids[i]);
        if (index >= reader->frame_ends.count) {
            profile_refuse(reader->profile, "a sample names a location that is not defined");
            break;
        }
        uint32_t start = index ? reader->frame_ends.at[index - 1] : 0;
        for (uint32_t k = reader->frame_ends.at[index]; k-- > start;)
            call = profile_call(reader->profile, call, reader->frames.at[k]);
    }
    return call;
}

static uint32_t metric_of(const struct pprof_reader *reader, size_t index)
{
    const Foreign__SampleType *type = reader->pprof->sample_types[index];
    struct bytes name = text_of(reader, type->name);
    return profile_metric(reader->profile, name.size ? name : bytes_of_text("samples"),
                          text_of(reader, type->unit));
}

static void add_samples(const struct pprof_reader *reader)
{
    const Foreign__Pprof *pprof = reader->pprof;
    struct profile *profile = reader->profile;

    /* As in pprof, the default is the one that the file names, or else the last. */
    size_t chosen = pprof->n_sample_types - 1;
    for (size_t i = 0; pprof->default_type && i < pprof->n_sample_types; i++)
        if (pprof->sample_types[i]->name == pprof->default_type)
            chosen = i;
    metric_of(reader, chosen);
    u32_vec metrics = {0};
    for (size_t i = 0; i < pprof->n_sample_types; i++)
        (void)vec_push(&metrics, metric_of(reader, i), profile->err);

    for (size_t i = 0; i < pprof->n_samples && !error_is_set(profile->err); i++) {
        const Foreign__Sample *sample = pprof->samples[i];
        struct profile_call call = stack_of(reader, sample);
        if (sample->n_values != metrics.count)
            profile_refuse(profile, "sample %zu has %zu values, for %zu sample types", i + 1,
                           sample->n_values, metrics.count);
        for (size_t k = 0; k < MIN_OF(sample->n_values, metrics.count); k++)
            profile_add(profile, metrics.at[k], NO_TIME, NONE, call, sample->values[k]);
    }
    vec_free(&metrics);
}

void pprof_read(struct profile *profile)
{
    struct error *err = profile->err;
    Foreign__Pprof *pprof = proto_unpack(&foreign__pprof__descriptor, profile_load(profile), err);
    if (!pprof || !pprof->n_sample_types) {
        profile_refuse(profile, "it is damaged, or has no sample types");
        proto_free(pprof);
        return;
    }
    struct pprof_reader reader = {profile, pprof};
    for (uint32_t i = 0; i < pprof->n_mappings; i++)
        map_set(&reader.mappings, pprof->mappings[i]->id, i, err);
    for (uint32_t i = 0; i < pprof->n_functions; i++)
        map_set(&reader.functions, pprof->functions[i]->id, i, err);
    for (size_t i = 0; i < pprof->n_locations && !error_is_set(err); i++)
        add_location(&reader, pprof->locations[i]);
    add_samples(&reader);

    map_destroy(&reader.mappings);
    map_destroy(&reader.functions);
    map_destroy(&reader.locations);
    vec_free(&reader.frames);
    vec_free(&reader.frame_ends);
    proto_free(pprof);
}
