/* Joins the readers up, and routes each packet to its own. This thread inflates and decodes; the
 * store's worker does all the writing, and summarizes Java heaps when it has the time. */
#include "ingest/ingest.h"

#include "base/units.h"
#include "base/wire.h"
#include "ingest/cpu.h"
#include "ingest/foreign/foreign.h"
#include "ingest/hprof/hprof.h"
#include "ingest/hprof/value_rows.h"
#include "ingest/java/conclusions.h"
#include "ingest/java/java.h"
#include "ingest/native/profiles.h"
#include "ingest/native/stack_index.h"
#include "ingest/notes.h"
#include "ingest/system/counters.h"
#include "ingest/system/smaps.h"
#include "trace/reader.h"

enum { PACKETS_PER_PROGRESS = 16 };

/* Each reader needs only some of those above it. */
struct import {
    struct context context;
    struct facts facts;
    struct clocks clocks;
    struct processes processes;
    struct metadata metadata;
    struct counters counters;
    struct notes notes;
    struct dumps dumps;
    struct smaps smaps;
    struct stacks stacks;
    struct interned interned;
    struct profiles profiles;
    struct cpu cpu;
    struct java java;
    struct buf found_names; /* the trace's own symbols and maps */
};

static void read_payload(struct import *import, const struct packet *packet)
{
    switch (packet->kind) {
    case PACKET_PROFILE:
        profiles_read(&import->profiles, packet);
        break;
    case PACKET_HEAP_GRAPH:
        java_read_graph(&import->java, packet);
        break;
    case PACKET_ART_METADATA:
        java_read_metadata(&import->java, packet);
        break;
    case PACKET_PERF_SAMPLE:
        cpu_read_sample(&import->cpu, packet);
        break;
    case PACKET_SMAPS:
        smaps_read(&import->smaps, packet);
        break;
    case PACKET_PROCESS_TREE:
        processes_read_tree(&import->processes, packet);
        break;
    case PACKET_PACKAGES:
        processes_read_packages(&import->processes, packet);
        break;
    case PACKET_PROCESS_STATS:
        counters_read_processes(&import->counters, packet);
        break;
    case PACKET_SYS_STATS:
        counters_read_system(&import->counters, packet);
        break;
    case PACKET_CLOCK_SNAPSHOT:
        clocks_read_snapshot(&import->clocks, packet);
        break;
    case PACKET_TRACE_STATS:
        stats_read(&import->context.stats, packet);
        break;
    case PACKET_NOTE:
        notes_read(&import->notes, packet);
        break;
    case PACKET_TRIGGER:
    case PACKET_CLONE_TRIGGER:
        notes_read_trigger(&import->notes, packet);
        break;
    case PACKET_MODULE_SYMBOLS:
    case PACKET_DEOBFUSCATION:
        wire_add_bytes(&import->found_names, packet->kind, packet->payload);
        buf_check(&import->found_names, import->context.err);
        break;
    default:
        metadata_read(&import->metadata, packet);
    }
}

static void read_packets(struct import *import, struct trace_reader *reader,
                         const struct ingest_options *options)
{
    struct packet packet;
    for (size_t count = 0;
         !error_is_set(import->context.err) && cancel_check(options->cancel, import->context.err) &&
         trace_reader_next(reader, &packet, import->context.err);
         count++) {
        import->context.packets_size += packet.bytes.size;
        import->context.ts = clocks_place_packet(&import->clocks, &packet);
        stats_note_packet(&import->context.stats, &packet);
        interned_read(&import->interned, &packet);
        read_payload(import, &packet);

        if (options->progress && count % PACKETS_PER_PROGRESS == 0) {
            uint64_t done, total;
            trace_reader_progress(reader, &done, &total);
            options->progress(options->context, done, total);
        }
    }
}

static enum input_format read_input(struct import *import, struct trace_reader *reader,
                                    const struct ingest_options *options)
{
    struct error *err = import->context.err;
    struct source *content = trace_reader_content(reader);
    enum input_format format = options->format;
    bool may_be_hprof = format == INPUT_FORMAT_AUTO || format == INPUT_FORMAT_HPROF;
    struct source *hprof =
        may_be_hprof && (!content || source_format(content, err) == TRACE_FORMAT_HPROF)
            ? trace_reader_next_hprof(reader, err)
            : NULL;
    if (hprof || (content && format == INPUT_FORMAT_HPROF))
        format = INPUT_FORMAT_HPROF;
    else if (!content)
        format = INPUT_FORMAT_PERFETTO;
    else if (format == INPUT_FORMAT_AUTO)
        format = foreign_detect(content, err);
    facts_add(&import->facts, (struct fact){"input_format", input_format_names[format]});
    if (format == INPUT_FORMAT_HPROF)
        hprof_files_read(&(struct hprof_files){&import->context, &import->facts, &import->processes,
                                               &import->dumps, &import->java},
                         reader, hprof ? hprof : content, options);
    else if (format == INPUT_FORMAT_PERFETTO)
        read_packets(import, reader, options);
    else
        foreign_read(&import->stacks, &import->processes, content, format);
    return format;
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

static void start(struct import *import, struct audit *audit, enum ingest_objects objects)
{
    struct context *context = &import->context;
    struct facts *facts = &import->facts;
    struct clocks *clocks = &import->clocks;
    struct processes *processes = &import->processes;
    struct metadata *metadata = &import->metadata;
    struct dumps *dumps = &import->dumps;
    struct stacks *stacks = &import->stacks;
    struct interned *interned = &import->interned;

    import->facts = (struct facts){context};
    import->clocks = (struct clocks){context};
    import->processes = (struct processes){context, clocks};
    import->metadata = (struct metadata){context, clocks, facts};
    import->counters = (struct counters){context, processes, metadata};
    import->notes = (struct notes){context, clocks, processes, metadata, facts};
    import->dumps = (struct dumps){context, processes, audit};
    import->smaps = (struct smaps){context, processes, dumps};
    import->stacks = (struct stacks){context};
    import->interned = (struct interned){context};
    import->profiles = (struct profiles){context, clocks, processes, dumps, stacks, interned};
    import->cpu = (struct cpu){context, processes, stacks, interned};
    import->java = (struct java){context, processes, dumps, stacks, objects};

    facts_add(facts,
              (struct fact){"contents", objects == INGEST_OBJECTS_NONE ? "summary" : "full"});
    processes_start(&import->processes);
    counters_start(&import->counters);
    notes_start(&import->notes);
    smaps_start(&import->smaps);
    stacks_start(&import->stacks);
    profiles_start(&import->profiles);
    cpu_start(&import->cpu);
    java_start(&import->java);
}

/* Each reader comes before those that it still needs or adds to. */
static void finish(struct import *import, u64_vec *callsites)
{
    java_finish(&import->java);
    profiles_finish(&import->profiles);
    cpu_finish(&import->cpu);
    interned_finish(&import->interned);
    *callsites = stacks_finish(&import->stacks);
    smaps_finish(&import->smaps);
    dumps_finish(&import->dumps);
    counters_finish(&import->counters);
    metadata_finish(&import->metadata);
    clocks_finish(&import->clocks);
    notes_finish(&import->notes);
    facts_finish(&import->facts);
    processes_finish(&import->processes);
    stats_finish(&import->context.stats, import->context.store);
}

bool ingest_into(struct store *store, struct trace_reader *reader, struct audit *audit,
                 const struct ingest_options *options, struct names_report *names,
                 struct error *err)
{
    struct import import = {{err, store, {err}}};
    u64_vec callsites;
    uint64_t done, size;
    start(&import, audit, options->objects);
    enum input_format format = read_input(&import, reader, options);
    trace_reader_progress(reader, &done, &size);
    metadata_set_number(&import.metadata, "trace_size_bytes", (int64_t)done);
    finish(&import, &callsites);

    bool ok = store_drain(store, err) && cpu_report_losses(store->db, err) &&
              names_resolve(store->db, buf_bytes(&import.found_names), &callsites, &options->names,
                            options->cancel, names, err) &&
              stack_index_write(store->db, &callsites, err) && conclusions_revise(store, err) &&
              (format != INPUT_FORMAT_HPROF || value_rows_write(store->db, err));
    intern_destroy(&import.context.texts);
    buf_destroy(&import.found_names);
    vec_free(&callsites);
    return ok;
}

static struct source *open_input(const struct ingest_options *options, struct error *err)
{
    struct source *source = source_open_file(options->trace, err);
    while (source && source->offset < options->offset && source_fill(source, 1, err) &&
           source_bytes(source).size)
        source_skip(source, MIN_OF(source_bytes(source).size, options->offset - source->offset));
    return source;
}

static bool ingest_in_order(const struct ingest_options *options, struct names_report *names,
                            struct error *err)
{
    struct store store = {0};
    struct audit audit = {0};
    struct trace_reader *reader = trace_reader_adopt(open_input(options, err), &audit, err);
    if (reader &&
        store_open(&store, options->database, is_small(reader, err), options->cancel, err) &&
        ingest_into(&store, reader, &audit, options, names, err))
        store_commit(&store, err);
    store_destroy(&store);
    trace_reader_close(reader);
    audit_destroy(&audit);
    return !error_is_set(err);
}

bool ingest(const struct ingest_options *options, struct names_report *names, struct error *err)
{
    if (!options->more_dumps.count)
        return ingest_in_order(options, names, err);
    text_vec paths = {0};
    for (size_t i = 0; i <= options->more_dumps.count; i++)
        (void)vec_push(&paths, i ? options->more_dumps.at[i - 1] : options->trace, err);
    if (!error_is_set(err) && hprof_sort_by_time(&paths, err)) {
        struct ingest_options sorted = *options;
        sorted.trace = paths.at[0];
        sorted.more_dumps.at = paths.at + 1;
        ingest_in_order(&sorted, names, err);
    }
    vec_free(&paths);
    return !error_is_set(err);
}
