/* Chrome's trace-event JSON: an array of events, alone or as an object's "traceEvents". Duration
 * events (B, E and X) give the metric "time". V8's profile events give "samples", and so does the
 * object's own list of that name, which Hermes writes. The events are parsed one at a time, since a
 * file can hold millions. Times are microseconds. */
#include "ingest/foreign/formats.h"
#include "ingest/foreign/lines.h"
#include "ingest/foreign/slices.h"
#include "ingest/foreign/v8.h"

struct trace_event_reader {
    struct profile *profile;
    struct document document;
    slice_events slices;
    struct intern named_ids; /* pids and tids that are texts, and the ids of V8's profiles */
    struct map threads;      /* (pid, tid) to thread */
    v8_chunks v8_chunks;
    json_t *samples, *stack_frames; /* the object's members, or NULL */
};

/* Empty if the id is a number, quoted or not. */
static struct bytes name_of(const json_t *event, const char *key)
{
    int64_t number;
    struct bytes text = json_member_text(event, key);
    return word_to_number(text, 1, &number) ? bytes_of_text("") : text;
}

/* Texts get numbers that no real process has. */
static int32_t id_of(struct trace_event_reader *reader, const json_t *event, const char *key)
{
    struct bytes text = name_of(event, key);
    if (!text.size)
        return (int32_t)profile_number(json_member_number(event, key));
    return (int32_t)(INT32_MAX - intern_add(&reader->named_ids, text, reader->profile->err));
}

/* Here one tid can be a thread in each of several processes. */
static uint32_t thread_of(struct trace_event_reader *reader, const json_t *event)
{
    struct profile *profile = reader->profile;
    int32_t pid = id_of(reader, event, "pid"), tid = id_of(reader, event, "tid");
    uint32_t thread = map_get(&reader->threads, map_pair((uint32_t)pid, (uint32_t)tid));
    if (thread != NONE)
        return thread;
    thread = profile_thread(profile, pid, tid);
    map_set(&reader->threads, map_pair((uint32_t)pid, (uint32_t)tid), thread, profile->err);
    if (name_of(event, "pid").size)
        profile_name_process(profile, pid, name_of(event, "pid"));
    if (name_of(event, "tid").size)
        profile_name_thread(profile, thread, name_of(event, "tid"));
    return thread;
}

static void read_slice(struct trace_event_reader *reader, const json_t *event, char phase)
{
    struct profile *profile = reader->profile;
    struct slice_event slice = {
        .kind = phase == 'X' ? SLICE_WHOLE : SLICE_BEGIN,
        .thread = thread_of(reader, event),
        .start = profile_number(json_member_number(event, "ts") * 1000),
        .position = reader->slices.count,
    };
    slice.end = slice.start + profile_number(json_member_number(event, "dur") * 1000);
    if (phase == 'E')
        slice.kind = SLICE_END;
    else
        slice.frame = profile_frame(profile, (struct function){json_member_text(event, "name")});
    (void)vec_push(&reader->slices, slice, profile->err);
}

static void keep_v8_chunk(struct trace_event_reader *reader, const json_t *event, json_t *data)
{
    struct v8_chunk chunk = {
        .key =
            map_pair((uint32_t)id_of(reader, event, "pid"), (uint32_t)id_of(reader, event, "id")),
        .time = json_member_number(event, "ts"),
        .position = reader->v8_chunks.count,
        .thread = thread_of(reader, event),
        .data = data,
    };
    if (vec_push(&reader->v8_chunks, chunk, reader->profile->err))
        json_incref(data);
}

static void read_event(struct trace_event_reader *reader, const json_t *event)
{
    struct bytes phase = json_member_text(event, "ph"), name = json_member_text(event, "name");
    struct bytes given_name = json_member_text(json_object_get(event, "args"), "name");
    json_t *data = json_object_get(json_object_get(event, "args"), "data");
    if (bytes_is(phase, "B") || bytes_is(phase, "E") || bytes_is(phase, "X"))
        read_slice(reader, event, (char)phase.data[0]);
    else if (bytes_is(phase, "P") && bytes_start_with(name, "Profile"))
        keep_v8_chunk(reader, event, data);
    else if (bytes_is(name, "CpuProfile") && json_object_get(data, "cpuProfile"))
        v8_add_profile(reader->profile, json_object_get(data, "cpuProfile"),
                       thread_of(reader, event));
    else if (bytes_is(phase, "M") && bytes_is(name, "thread_name"))
        profile_name_thread(reader->profile, thread_of(reader, event), given_name);
    else if (bytes_is(phase, "M") && bytes_is(name, "process_name"))
        profile_name_process(reader->profile, id_of(reader, event, "pid"), given_name);
}

/* The format lets a writer leave the array open, after a comma or not. */
static void read_events(struct trace_event_reader *reader)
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

/* False if none is the list of events. The file may end anywhere in that list. */
static bool read_members(struct trace_event_reader *reader)
{
    struct document *document = &reader->document;
    bool found = false;
    for (bool more = true; more && !document_has_ended(document);
         more = document_take(document, ',')) {
        json_t *key = document_take_value(document), *ignored = NULL;
        const char *name = json_is_string(key) ? json_string_value(key) : "";
        json_t **member = strcmp(name, "samples") == 0       ? &reader->samples
                          : strcmp(name, "stackFrames") == 0 ? &reader->stack_frames
                                                             : &ignored;
        if (!document_take(document, ':'))
            document_refuse(document, "a colon is missing");
        if (strcmp(name, "traceEvents") == 0 && document_take(document, '[')) {
            found = true;
            read_events(reader);
        } else {
            json_decref(*member);
            *member = document_take_value(document);
        }
        json_decref(ignored);
        json_decref(key);
    }
    return found;
}

/* A sample names its innermost frame as "sf", and each frame names its parent. */
static void add_listed_samples(struct trace_event_reader *reader)
{
    struct profile *profile = reader->profile;
    struct call_tree tree = {0};
    json_t *frames = reader->stack_frames;
    for (void *at = json_object_iter(frames); at; at = json_object_iter_next(frames, at)) {
        const json_t *frame = json_object_iter_value(at);
        int64_t id = strtoll(json_object_iter_key(at), NULL, 10);
        struct function function = {json_member_text(frame, "name")};
        call_tree_define(&tree, id, profile_frame(profile, function), profile->err);
        if (json_object_get(frame, "parent"))
            call_tree_link(&tree, profile_number(json_member_number(frame, "parent")), id,
                           profile->err);
    }
    for (size_t i = 0; i < json_array_size(reader->samples) && !error_is_set(profile->err); i++) {
        const json_t *sample = json_array_get(reader->samples, i);
        struct profile_call call =
            call_tree_resolve(&tree, profile_number(json_member_number(sample, "sf")), profile);
        profile_add(profile, profile_sample_metric(profile),
                    profile_number(json_member_number(sample, "ts") * 1000),
                    thread_of(reader, sample), call, 1);
    }
    call_tree_destroy(&tree);
}

void trace_events_read(struct profile *profile)
{
    struct trace_event_reader reader = {.profile = profile, .document = document_open(profile)};
    if (document_take(&reader.document, '['))
        read_events(&reader);
    else if (!document_take(&reader.document, '{') || !read_members(&reader))
        profile_refuse(profile, "it has no list of events");
    document_close(&reader.document);
    v8_add_chunks(profile, &reader.v8_chunks);
    add_listed_samples(&reader);
    slices_add(profile, &reader.slices);

    json_decref(reader.samples);
    json_decref(reader.stack_frames);
    vec_free(&reader.slices);
    intern_destroy(&reader.named_ids);
    map_destroy(&reader.threads);
}
