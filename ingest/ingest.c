/* Routes each packet to the part that reads it. This thread inflates and decodes; the store's
 * worker does all the writing, and measures Java heaps when it has the time. */
#include "ingest/ingest.h"

#include "base/units.h"
#include "base/wire.h"
#include "ingest/foreign/foreign.h"
#include "ingest/import.h"
#include "trace/reader.h"

enum { PACKETS_PER_PROGRESS = 16 };

static void read_payload(struct import *import, const struct packet *packet, struct buf *names)
{
    switch (packet->kind) {
    case PACKET_PROFILE:
        profiles_read(import, packet);
        break;
    case PACKET_HEAP_GRAPH:
        java_read_graph(import, packet);
        break;
    case PACKET_ART_METADATA:
        java_read_metadata(import, packet);
        break;
    case PACKET_PERF_SAMPLE:
        cpu_read_sample(import, packet);
        break;
    case PACKET_SMAPS:
        smaps_read(import, packet);
        break;
    case PACKET_PROCESS_TREE:
        processes_read_tree(import, packet);
        break;
    case PACKET_PACKAGES:
        processes_read_packages(import, packet);
        break;
    case PACKET_PROCESS_STATS:
        counters_read_processes(import, packet);
        break;
    case PACKET_SYS_STATS:
        counters_read_system(import, packet);
        break;
    case PACKET_CLOCK_SNAPSHOT:
        clocks_read_snapshot(import, packet);
        break;
    case PACKET_TRACE_STATS:
        stats_read(import, packet);
        break;
    case PACKET_NOTE:
        notes_read(import, packet);
        break;
    case PACKET_TRIGGER:
    case PACKET_CLONE_TRIGGER:
        notes_read_trigger(import, packet);
        break;
    case PACKET_MODULE_SYMBOLS:
    case PACKET_DEOBFUSCATION:
        wire_add_bytes(names, packet->kind, packet->payload);
        buf_check(names, import->err);
        break;
    default:
        metadata_read(import, packet);
    }
}

static void read_packets(struct import *import, struct trace_reader *reader,
                         const struct ingest_options *options, struct buf *names)
{
    struct packet packet;
    for (size_t count = 0;
         !error_is_set(import->err) && cancel_check(options->cancel, import->err) &&
         trace_reader_next(reader, &packet, import->err);
         count++) {
        import->packets_size += packet.bytes.size;
        import->ts = clocks_place_packet(import, &packet);
        stats_note_packet(import, &packet);
        interned_read(import, &packet);
        read_payload(import, &packet, names);

        if (options->progress && count % PACKETS_PER_PROGRESS == 0) {
            uint64_t done, total;
            trace_reader_progress(reader, &done, &total);
            options->progress(options->context, done, total);
        }
    }
}

static void read_input(struct import *import, struct trace_reader *reader,
                       const struct ingest_options *options, struct buf *names)
{
    struct source *content = trace_reader_content(reader);
    enum input_format format = content ? options->format : INPUT_FORMAT_PERFETTO;
    if (format == INPUT_FORMAT_AUTO)
        format = foreign_detect(content, import->err);
    if (format == INPUT_FORMAT_PERFETTO)
        read_packets(import, reader, options, names);
    else
        foreign_read(import, content, format);
}

/* A pipe tells its size only by ending. */
static bool is_small(struct trace_reader *reader, struct error *err)
{
    enum { SMALL_SIZE = 2 * MIB };
    uint64_t done, size;
    trace_reader_progress(reader, &done, &size);
    struct source *content = trace_reader_content(reader);
    if (size || !content)
        return size && size < SMALL_SIZE;
    return source_fill(content, SMALL_SIZE, err) && content->ended;
}

static void start(struct import *import, enum ingest_objects objects)
{
    processes_start(import);
    counters_start(import);
    smaps_start(import);
    notes_start(import);
    stacks_start(import);
    profiles_start(import);
    cpu_start(import);
    java_start(import, objects);
}

/* Each part comes before those that it still needs or adds to. */
static void finish(struct import *import, u64_vec *callsites)
{
    java_finish(import);
    profiles_finish(import);
    cpu_finish(import);
    interned_finish(import);
    *callsites = stacks_finish(import);
    smaps_finish(import);
    dumps_finish(import);
    counters_finish(import);
    metadata_finish(import);
    clocks_finish(import);
    notes_finish(import);
    processes_finish(import);
    stats_finish(import);
}

bool import_run(struct import *import, struct trace_reader *reader,
                const struct ingest_options *options, struct names_report *names)
{
    struct buf found_names = {0};
    u64_vec callsites;
    uint64_t done, size;
    start(import, options->objects);
    read_input(import, reader, options, &found_names);
    trace_reader_progress(reader, &done, &size);
    metadata_set_number(import, "trace_size_bytes", (int64_t)done);
    finish(import, &callsites);

    bool ok = store_drain(&import->store, import->err) &&
              names_resolve(import->store.db, buf_bytes(&found_names), &callsites, &options->names,
                            options->cancel, names, import->err);
    buf_destroy(&found_names);
    vec_free(&callsites);
    return ok;
}

bool ingest(const struct ingest_options *options, struct names_report *names, struct error *err)
{
    struct import import = {.err = err};
    struct trace_reader *reader = NULL;
    if (out_file_spare_input(options->database, options->trace, err))
        reader = trace_reader_open(options->trace, &import.audit, err);
    if (reader &&
        store_open(&import.store, options->database, is_small(reader, err), options->cancel, err) &&
        import_run(&import, reader, options, names))
        store_commit(&import.store, err);
    store_destroy(&import.store);
    trace_reader_close(reader);
    audit_destroy(&import.audit);
    intern_destroy(&import.texts);
    return !error_is_set(err);
}
