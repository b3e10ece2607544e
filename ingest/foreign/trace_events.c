/* Chrome's trace-event JSON: an array of events, alone or as an object's "traceEvents". Duration
 * events (B, E and X) give the metric "time", and V8's sample events (P) give "samples". The events
 * are parsed one at a time, since a file can hold millions. Times are microseconds. */
#include "ingest/foreign/formats.h"
#include "ingest/foreign/slices.h"
#include "ingest/foreign/v8.h"

struct reader {
    struct profile *profile;
    struct document document;
    slice_events slices;
    struct intern named_ids; /* pids and tids that are texts, and the ids of V8's profiles */
    struct map threads;      /* (pid, tid) to thread */
    VEC(struct v8_profile) v8_profiles;
    struct map v8_by_id;
};

/* Texts get numbers that no real process has. */
static int32_t id_of(struct reader *reader, const json_t *event, const char *key)
{
    struct bytes text = json_member_text(event, key);
    if (!text.size)
        return (int32_t)profile_number(json_member_number(event, key));
    return (int32_t)(INT32_MAX - intern_add(&reader->named_ids, text, reader->profile->err));
}

/* Here one tid can be a thread in each of several processes. */
static uint32_t thread_of(struct reader *reader, const json_t *event)
{
    struct profile *profile = reader->profile;
    int32_t pid = id_of(reader, event, "pid"), tid = id_of(reader, event, "tid");
    uint32_t thread = map_get(&reader->threads, map_pair((uint32_t)pid, (uint32_t)tid));
    if (thread != NONE)
        return thread;
    thread = profile_thread(profile, pid, tid);
    map_set(&reader->threads, map_pair((uint32_t)pid, (uint32_t)tid), thread, profile->err);
    if (json_member_text(event, "pid").size)
        profile_name_process(profile, pid, json_member_text(event, "pid"));
    if (json_member_text(event, "tid").size)
        profile_name_thread(profile, thread, json_member_text(event, "tid"));
    return thread;
}

/* Some writers quote their numbers. */
static double time_of(const json_t *event, const char *key)
{
    const char *text = json_string_value(json_object_get(event, key));
    return text ? strtod(text, NULL) : json_member_number(event, key);
}

static void read_slice(struct reader *reader, const json_t *event, char phase)
{
    struct profile *profile = reader->profile;
    struct slice_event slice = {
        .kind = phase == 'X' ? SLICE_WHOLE : SLICE_BEGIN,
        .thread = thread_of(reader, event),
        .start = profile_number(time_of(event, "ts") * 1000),
        .position = reader->slices.count,
    };
    slice.end = slice.start + profile_number(time_of(event, "dur") * 1000);
    if (phase == 'E')
        slice.kind = SLICE_END;
    else
        slice.frame = profile_frame(profile, (struct function){json_member_text(event, "name")});
    (void)vec_push(&reader->slices, slice, profile->err);
}

/* "Profile" opens one, on the thread that it samples. Each "ProfileChunk" of that id adds to it. */
static void read_v8_samples(struct reader *reader, const json_t *event)
{
    struct profile *profile = reader->profile;
    const json_t *data = json_object_get(json_object_get(event, "args"), "data");
    const json_t *chunk = json_object_get(data, "cpuProfile");
    uint64_t key =
        map_pair((uint32_t)id_of(reader, event, "pid"), (uint32_t)id_of(reader, event, "id"));
    uint32_t next = (uint32_t)reader->v8_profiles.count;
    uint32_t index = map_get_or_add(&reader->v8_by_id, key, next, profile->err);
    if (index == next) {
        struct v8_profile fresh = {.thread = thread_of(reader, event),
                                   .time = time_of(event, "ts")};
        (void)vec_push(&reader->v8_profiles, fresh, profile->err);
    }
    if (error_is_set(profile->err))
        return;
    struct v8_profile *v8 = &reader->v8_profiles.at[index];
    if (json_object_get(data, "startTime"))
        v8->time = json_member_number(data, "startTime");
    v8_add_nodes(profile, v8, json_object_get(chunk, "nodes"));
    v8_add_samples(profile, v8, json_object_get(chunk, "samples"),
                   json_object_get(data, "timeDeltas"));
}

static void read_event(struct reader *reader, const json_t *event)
{
    struct bytes phase = json_member_text(event, "ph"), name = json_member_text(event, "name");
    struct bytes given_name = json_member_text(json_object_get(event, "args"), "name");
    if (bytes_is(phase, "B") || bytes_is(phase, "E") || bytes_is(phase, "X"))
        read_slice(reader, event, (char)phase.data[0]);
    else if (bytes_is(phase, "P") && bytes_start_with(name, "Profile"))
        read_v8_samples(reader, event);
    else if (bytes_is(phase, "M") && bytes_is(name, "thread_name"))
        profile_name_thread(reader->profile, thread_of(reader, event), given_name);
    else if (bytes_is(phase, "M") && bytes_is(name, "process_name"))
        profile_name_process(reader->profile, id_of(reader, event, "pid"), given_name);
}

/* The format lets a writer leave the array open, after a comma or not. */
static void read_events(struct reader *reader)
{
    struct document *document = &reader->document;
    while (!document_take(document, ']') && !document_has_ended(document)) {
        json_t *event = document_take_value(document);
        if (!json_is_object(event))
            document_refuse(document, "an event is not an object");
        read_event(reader, event);
        json_decref(event);
        document_take(document, ',');
    }
}

static bool find_events(struct document *document)
{
    for (bool more = document_take(document, '{'); more; more = document_take(document, ',')) {
        json_t *key = document_take_value(document);
        bool found = json_is_string(key) && strcmp(json_string_value(key), "traceEvents") == 0;
        json_decref(key);
        if (!document_take(document, ':'))
            return false;
        if (found)
            break;
        json_decref(document_take_value(document));
    }
    return document_take(document, '[');
}

void trace_events_read(struct profile *profile)
{
    struct reader reader = {.profile = profile, .document = document_open(profile)};
    if (find_events(&reader.document))
        read_events(&reader);
    else
        profile_refuse(profile, "it has no list of events");
    document_close(&reader.document);
    slices_add(profile, &reader.slices);

    for (size_t i = 0; i < reader.v8_profiles.count; i++)
        call_tree_destroy(&reader.v8_profiles.at[i].tree);
    vec_free(&reader.v8_profiles);
    vec_free(&reader.slices);
    intern_destroy(&reader.named_ids);
    map_destroy(&reader.threads);
    map_destroy(&reader.v8_by_id);
}
