/* speedscope's JSON: shared frames, and profiles that each become a thread. A profile is "sampled",
 * with a weight for each stack, or "evented", with frames that open and close. */
#include "base/units.h"
#include "ingest/foreign/document.h"
#include "ingest/foreign/formats.h"
#include "ingest/foreign/fractions.h"
#include "ingest/foreign/slices.h"

/* Weights of any other unit are counts. */
static const struct speedscope_unit {
    const char *name, *metric, *stored_as;
    double scale;
} units[] = {
    {"bytes", "space", "bytes", 1},
    {"nanoseconds", "cpu", "nanoseconds", 1},
    {"microseconds", "cpu", "nanoseconds", 1000},
    {"milliseconds", "cpu", "nanoseconds", MILLISECOND},
    {"seconds", "cpu", "nanoseconds", SECOND},
};

struct speedscope_reader {
    struct profile *profile;
    u32_vec frames;
    waiting_samples counts;
    slice_events slices;

    /* Of the profile in hand. */
    const struct speedscope_unit *unit; /* NULL for counts */
    uint32_t thread;
    double sign;
};

static uint32_t frame_at(const struct speedscope_reader *reader, const json_t *index)
{
    double place = json_is_number(index) ? json_number_value(index) : -1;
    if (place >= 0 && place < (double)reader->frames.count)
        return reader->frames.at[(size_t)place];
    profile_refuse(reader->profile, "it names a frame that is not defined");
    return NONE;
}

static void add_weight(struct speedscope_reader *reader, struct profile_call call, double weight)
{
    struct profile *profile = reader->profile;
    const struct speedscope_unit *unit = reader->unit;
    weight *= reader->sign;
    if (unit) {
        uint32_t metric =
            profile_metric(profile, bytes_of_text(unit->metric), bytes_of_text(unit->stored_as));
        profile_add(profile, metric, NO_TIME, reader->thread, call,
                    profile_number(weight * unit->scale));
    } else {
        struct waiting_sample sample = {reader->thread, call.callsite, fractional_of(weight)};
        (void)vec_push(&reader->counts, sample, profile->err);
    }
}

static void read_sampled(struct speedscope_reader *reader, const json_t *json)
{
    struct profile *profile = reader->profile;
    const json_t *samples = json_object_get(json, "samples");
    const json_t *weights = json_object_get(json, "weights");
    if (json_array_size(samples) != json_array_size(weights))
        profile_refuse(profile, "a profile has %zu samples, and %zu weights",
                       json_array_size(samples), json_array_size(weights));
    for (size_t i = 0; i < json_array_size(samples) && !error_is_set(profile->err); i++) {
        const json_t *stack = json_array_get(samples, i);
        struct profile_call call = NO_CALL;
        for (size_t k = 0; k < json_array_size(stack) && !error_is_set(profile->err); k++)
            call = profile_call(profile, call, frame_at(reader, json_array_get(stack, k)));
        add_weight(reader, call, json_number_value(json_array_get(weights, i)));
    }
}

static bool opens(const json_t *event)
{
    return bytes_is(json_member_text(event, "type"), "O");
}

static void read_timed_events(struct speedscope_reader *reader, const json_t *events)
{
    struct error *err = reader->profile->err;
    for (size_t i = 0; i < json_array_size(events) && !error_is_set(err); i++) {
        const json_t *event = json_array_get(events, i);
        struct slice_event slice = {
            .kind = opens(event) ? SLICE_BEGIN : SLICE_END,
            .thread = reader->thread,
            .frame = frame_at(reader, json_object_get(event, "frame")),
            .start = profile_number(json_member_number(event, "at") * reader->unit->scale),
            .position = reader->slices.count,
        };
        (void)vec_push(&reader->slices, slice, err);
    }
}

/* Events along bytes or counts: what lies between two goes to the frames that are open. */
static void read_untimed_events(struct speedscope_reader *reader, const json_t *events)
{
    struct profile *profile = reader->profile;
    VEC(struct profile_call) open = {0};
    double last = 0;
    for (size_t i = 0; i < json_array_size(events) && !error_is_set(profile->err); i++) {
        const json_t *event = json_array_get(events, i);
        struct profile_call call = open.count ? vec_last(&open) : NO_CALL;
        double at = json_member_number(event, "at");
        if (open.count && at < last)
            profile_refuse(profile, "a profile's events are out of order");
        else if (open.count)
            add_weight(reader, call, at - last);
        last = at;
        uint32_t frame = frame_at(reader, json_object_get(event, "frame"));
        if (opens(event))
            (void)vec_push(&open, profile_call(profile, call, frame), profile->err);
        else if (open.count)
            open.count--;
    }
    vec_free(&open);
}

static void read_profile(struct speedscope_reader *reader, const json_t *json)
{
    reader->unit = NULL;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (bytes_is(json_member_text(json, "unit"), units[i].name))
            reader->unit = &units[i];

    struct bytes type = json_member_text(json, "type");
    if (bytes_is(type, "sampled"))
        read_sampled(reader, json);
    else if (!bytes_is(type, "evented"))
        profile_refuse(reader->profile, "a profile is neither sampled nor evented");
    else if (reader->unit && strcmp(reader->unit->stored_as, "nanoseconds") == 0)
        read_timed_events(reader, json_object_get(json, "events"));
    else
        read_untimed_events(reader, json_object_get(json, "events"));
}

/* Our own diff is four profiles: what grew, what shrank, before and after. */
static void read_profiles(struct speedscope_reader *reader, const json_t *root)
{
    struct profile *profile = reader->profile;
    const json_t *profiles = json_object_get(root, "profiles");
    size_t count = json_array_size(profiles);
    bool is_ours = bytes_start_with(json_member_text(root, "exporter"), "heaplapse@");
    bool is_difference = is_ours && count == 4;
    if (count == 0)
        profile_refuse(profile, "it has no profiles");
    for (size_t i = is_difference ? 2 : 0; i < count && !error_is_set(profile->err); i++) {
        const json_t *json = json_array_get(profiles, i);
        reader->sign = is_difference && i == 2 ? -1 : 1;
        reader->thread = is_ours ? NONE : profile_thread(profile, 1, (int32_t)i + 1);
        if (!is_ours && !error_is_set(profile->err))
            profile_name_thread(profile, reader->thread, json_member_text(json, "name"));
        read_profile(reader, json);
    }
}

void speedscope_read(struct profile *profile)
{
    struct speedscope_reader reader = {profile};
    json_t *root = document_load(profile);
    const json_t *frames = json_object_get(json_object_get(root, "shared"), "frames");
    for (size_t i = 0; i < json_array_size(frames) && !error_is_set(profile->err); i++) {
        const json_t *json = json_array_get(frames, i);
        uint32_t frame = profile_script_frame(profile, json_member_text(json, "name"),
                                              json_member_text(json, "file"),
                                              profile_number(json_member_number(json, "line")));
        (void)vec_push(&reader.frames, frame, profile->err);
    }
    read_profiles(&reader, root);
    slices_add(profile, &reader.slices);
    if (reader.counts.count)
        fractions_add(profile, &reader.counts);
    vec_free(&reader.slices);
    vec_free(&reader.frames);
    json_decref(root);
}
