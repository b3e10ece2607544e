#include "ingest/hprof/hprof.h"

#include "base/text.h"
#include "base/units.h"
#include "heapgraph/values.h"
#include "heaprules/bitmaps.h"
#include "ingest/hprof/reader.h"

#include <sys/stat.h>

enum { BYTES_PER_PROGRESS = 8 << 20, MAX_PROCESS_NAME = 256 };

static bool load(struct hprof_files *files, struct trace_reader *reader, struct source *source,
                 struct buf *file, const struct ingest_options *options)
{
    struct error *err = files->context->err;
    for (size_t size = 0; !source->ended; size = source_bytes(source).size) {
        if (MAX_OF(size, source->size) > MAX_HPROF_SIZE) {
            error_set(err, ERROR_INPUT, "%s is an HPROF heap dump of more than %s", source->name,
                      size_label(MAX_HPROF_SIZE).text);
            return error_advise(err,
                                "No Android heap is that large. Eclipse MAT reads such dumps.");
        }
        if (!cancel_check(files->context->store->cancel, err) ||
            !source_fill(source, size + BYTES_PER_PROGRESS, err))
            return false;
        uint64_t done, total;
        trace_reader_progress(reader, &done, &total);
        if (options->progress)
            options->progress(options->context, done, total);
    }
    *file = source_take(source);
    files->context->packets_size += file->size;
    return true;
}

/* NULL unless it is an Android app's heap. */
static const char *find_process_name(struct context *context, const struct heapgraph *graph)
{
#define THREAD "android.app.ActivityThread"
    uint32_t thread = heapgraph_get(graph, heapgraph_class_object(graph, THREAD),
                                    THREAD ".sCurrentActivityThread");
    uint32_t app = heapgraph_get(graph, thread, THREAD ".mBoundApplication");
    uint32_t string = heapgraph_get(graph, app, THREAD "$AppBindData.processName");
#undef THREAD
    struct buf name = {0};
    heapgraph_string_print(&name, heapgraph_string(graph, string), MAX_PROCESS_NAME);
    buf_check(&name, context->err);
    const char *kept = name.size ? context_text(context, buf_bytes(&name)) : NULL;
    buf_destroy(&name);
    return kept;
}

/* A dump has no pid, so those of one name are one process. */
static uint32_t find_process(struct hprof_files *files, const struct heapgraph *graph)
{
    const char *name = find_process_name(files->context, graph);
    uint32_t upid = map_get(&files->upid_by_name, (uintptr_t)name);
    if (upid == NONE) {
        upid = processes_add_without_pid(files->processes, name);
        map_set(&files->upid_by_name, (uintptr_t)name, upid, files->context->err);
    }
    if (name)
        facts_add(files->facts, (struct fact){"app", name});
    int64_t sdk = heapgraph_value(graph, heapgraph_class_object(graph, "android.os.Build$VERSION"),
                                  "android.os.Build$VERSION.SDK_INT")
                      .integer;
    if (sdk > 0)
        facts_add(files->facts, (struct fact){"android_sdk", .number = sdk});
    return upid;
}

/* Perfetto's tables tell dumps apart by their times. */
static int64_t find_time(struct hprof_files *files, uint64_t time_ms)
{
    time_ms = MIN_OF(time_ms, (uint64_t)(INT64_MAX / 2 / MILLISECOND));
    uint32_t earlier = map_get(&files->times, time_ms) + 1;
    map_set(&files->times, time_ms, earlier, files->context->err);
    return (int64_t)time_ms * MILLISECOND + earlier;
}

static void tell(struct hprof_files *files, struct problem problem, const char *cause)
{
    problem.cause = cause;
    (void)vec_push(&files->dumps->audit->problems, problem, files->context->err);
}

/* Whether it is whole. */
static bool judge(struct hprof_files *files, const struct hprof_dump *dump, const char *name,
                  uint64_t size)
{
#define PARTIAL HPROF_COPY_AGAIN " 'heaplapse top' and 'query' show the objects that could be read."
    static const struct problem cut = {SEVERITY_LOSS, "file_cut_off", .remedy = PARTIAL};
    static const struct problem damaged = {SEVERITY_LOSS, "file_damaged", .remedy = PARTIAL};
#undef PARTIAL
    static const struct problem stripped = {
        SEVERITY_NOTE, "hprof_stripped", 0, "java",
        .remedy = "Sizes and paths are as ever. Strings and equal contents cannot be shown."};
    static const struct problem several = {SEVERITY_WARNING, "hprof_several", .heap = "java",
                                           .remedy = "Give 'heaplapse ingest' a file for each."};
    struct context *context = files->context;
    const struct hprof_damage *damage = &dump->damage;
    if (dump->is_cut)
        tell(files, cut,
             context_format(context, "the heap dump %s is cut off, after %s", name,
                            size_label((int64_t)size).text));
    /* ART writes some classes after their instances, so a cut leaves those unreadable. */
    else if (damage->places)
        tell(files, damaged,
             context_format(context, "the heap dump %s is damaged in %s place%s, from byte %s",
                            name, count_label((int64_t)damage->places).text,
                            plural((int64_t)damage->places),
                            count_label((int64_t)damage->first_offset).text));
    else if (dump->missing_names)
        tell(files, damaged,
             context_format(context, "the heap dump %s is damaged: it lacks some names", name));
    else if (dump->is_stripped)
        tell(files, stripped,
             context_format(context, "the arrays of %s were stripped of their contents", name));
    if (dump->has_another)
        tell(files, several,
             context_format(context, "%s holds several heap dumps, and only the first was read",
                            name));
    return !dump->is_cut && !damage->places && !dump->missing_names;
}

static int64_t bitmap_cell(const struct heapgraph *graph, uint32_t object, const char *field)
{
    struct heapgraph_value value = heapgraph_value(graph, object, field);
    return cell_if(value.type, value.integer);
}

static bitmap_vec list_bitmaps(const struct heapgraph *graph, struct error *err)
{
    bitmap_vec bitmaps = {0};
    u32_vec objects = {0};
    bitmaps_list(graph, &objects, err);
    for (size_t i = 0; i < objects.count; i++) {
        uint32_t object = objects.at[i];
        struct bitmap_fields fields = {object, bitmap_cell(graph, object, BITMAP ".mWidth"),
                                       bitmap_cell(graph, object, BITMAP ".mHeight"),
                                       bitmap_cell(graph, object, BITMAP ".mId"),
                                       bitmap_cell(graph, object, BITMAP ".mSourceId")};
        (void)vec_push(&bitmaps, fields, err);
    }
    vec_free(&objects);
    return bitmaps;
}

static void add_dump(struct hprof_files *files, struct trace_reader *reader, struct source *source,
                     const struct ingest_options *options)
{
    struct context *context = files->context;
    struct buf file = {0};
    struct hprof_dump dump = {0};
    if (load(files, reader, source, &file, options) &&
        hprof_read(&dump, &file, source->name, context)) {
        bitmaps_leave_out_pictures(&dump.graph);
        bool is_whole = judge(files, &dump, text_base_name(source->name), source->offset) &&
                        !source_is_damaged(source);
        uint32_t id = dumps_add_graph(files->dumps, find_process(files, &dump.graph),
                                      find_time(files, dump.time_ms), is_whole);
        bitmap_vec bitmaps = list_bitmaps(&dump.graph, context->err);
        java_add_graph(files->java, id, &dump.graph, &bitmaps,
                       (struct graph_state){is_whole, dump.is_cut, CELL_NULL});
    }
    buf_destroy(&file);
    heapgraph_destroy(&dump.graph);
}

static void add_dumps(struct hprof_files *files, struct trace_reader *reader, struct source *source,
                      const struct ingest_options *options)
{
    for (; source; source = trace_reader_next_hprof(reader, files->context->err))
        add_dump(files, reader, source, options);
    if (trace_reader_is_at_trace(reader))
        tell(files,
             (struct problem){SEVERITY_WARNING, "hprof_beside_trace",
                              .remedy = "Unpack the archive, and give the trace itself."},
             "the archive holds a trace after its heap dumps, which was not read");
}

void hprof_files_read(struct hprof_files *files, struct trace_reader *reader, struct source *first,
                      const struct ingest_options *options)
{
    struct error *err = files->context->err;
    store_make_private(files->context->store);
    add_dumps(files, reader, first, options);
    for (size_t i = 0; i < options->more_dumps.count && !error_is_set(err); i++) {
        reader = trace_reader_open(options->more_dumps.at[i], files->dumps->audit, err);
        if (reader)
            add_dumps(files, reader, trace_reader_next_hprof(reader, err), options);
        trace_reader_close(reader);
    }
    map_destroy(&files->upid_by_name);
    map_destroy(&files->times);
}

struct timed_path {
    uint64_t time_ms;
    size_t position;
    const char *path;
};

static bool read_time(struct timed_path *file, struct error *err)
{
    enum { HEADER_ROOM = 64 };
    struct audit audit = {0};
    struct hprof_cursor cursor;
    struct stat status;
    bool can_reread =
        strcmp(file->path, "-") != 0 && (stat(file->path, &status) != 0 || S_ISREG(status.st_mode));
    struct trace_reader *reader = can_reread ? trace_reader_open(file->path, &audit, err) : NULL;
    struct source *source = reader ? trace_reader_next_hprof(reader, err) : NULL;
    if (!source && !error_is_set(err)) {
        error_set(err, ERROR_USAGE, "%s is no HPROF file, and only those can be ingested together",
                  file->path);
        error_advise(err, "Ingest it alone. Traces can be joined with 'cat'.");
    }
    if (source && source_fill(source, HEADER_ROOM, err) &&
        hprof_open(&cursor, source_bytes(source), file->path, err))
        file->time_ms = cursor.time_ms;
    trace_reader_close(reader);
    audit_destroy(&audit);
    return !error_is_set(err);
}

static int compare_timed_paths(const void *a, const void *b)
{
    const struct timed_path *x = a, *y = b;
    return x->time_ms != y->time_ms ? COMPARE(x->time_ms, y->time_ms)
                                    : COMPARE(x->position, y->position);
}

bool hprof_sort_by_time(text_vec *paths, struct error *err)
{
    VEC(struct timed_path) files = {0};
    for (size_t i = 0; i < paths->count; i++)
        if (!vec_push(&files, ((struct timed_path){0, i, paths->at[i]}), err) ||
            !read_time(&vec_last(&files), err))
            break;
    vec_sort(&files, compare_timed_paths);
    for (size_t i = 0; i < files.count; i++)
        paths->at[i] = files.at[i].path;
    vec_free(&files);
    return !error_is_set(err);
}
