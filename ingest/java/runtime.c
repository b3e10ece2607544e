/* What ART says beside a dump: the process, and the OutOfMemoryError that caused it. */
#include "ingest/import.h"
#include "protos/trace.pb-c.h"

/* "void a.B.c(int)" is "a.B.c". */
static struct bytes method_name(struct bytes signature)
{
    struct bytes name = bytes_cut(&signature, '(');
    size_t start = name.size;
    while (start > 0 && name.data[start - 1] != ' ')
        start--;
    return bytes_after(name, start);
}

/* Its frames have no file, so an R8 map finds them by the package of their process. */
static uint32_t add_stack(struct import *import, uint32_t upid, const Trace__JavaStack *stack)
{
    uint32_t mapping = stacks_add_named_mapping(
        import, import_text(import, bytes_of_text("art_process_metadata")), upid);
    uint32_t callsite = NONE, depth = 0;
    for (size_t i = stack->n_frames; i-- > 0;) {
        const Trace__JavaFrame *entry = stack->frames[i];
        struct frame frame = {
            .mapping = mapping,
            .name = import_text(import, method_name(proto_bytes(entry->method))),
            .has_source = true,
            .source_file = IMPORT_FIELD(import, entry, source_file),
            .line = cell_if(entry->has_line, (uint32_t)entry->line),
        };
        if (entry->has_method)
            callsite =
                stacks_add_callsite(import, callsite, stacks_add_frame(import, &frame), depth++);
    }
    return callsite;
}

static void add_error(struct import *import, struct graph_record *record,
                      const Trace__ArtMetadata *message)
{
    struct java *java = &import->java;
    int64_t id = record - java->records.at;
    record->reason = "OOME";
    time_range_add(&import->bounds, record->ts);
    ROWS_ADD(&java->errors, id, (int64_t)message->oom_allocation_size,
             (int64_t)message->oom_bytes_free, (int64_t)message->oom_bytes_until_limit,
             cell_text(IMPORT_FIELD(import, message, oom_message)));
    if (message->oom_stack)
        ROWS_ADD(&java->error_stacks, id, processes_get_thread(import, message->pid, message->pid),
                 cell_index(0, add_stack(import, record->upid, message->oom_stack)));
}

void java_read_metadata(struct import *import, const struct packet *packet)
{
    Trace__ArtMetadata *message =
        import_unpack(import, &trace__art_metadata__descriptor, packet->payload);
    if (!message)
        return;
    int64_t uid = cell_if(message->has_uid, (uint32_t)message->uid);
    processes_describe(import, message->pid, IMPORT_FIELD(import, message, process_name), uid);
    if (message->has_package_name && message->has_uid)
        processes_add_art_package(import, IMPORT_FIELD(import, message, package_name), uid);

    struct graph_record *record =
        java_find_record(import, processes_get(import, message->pid), import->ts);
    if (record && message->has_oom_allocation_size)
        add_error(import, record, message);
    proto_free(message);
}
