/* What ART says beside a dump: the process, and the OutOfMemoryError that caused it. */
#include "ingest/java/java.h"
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
static uint32_t add_stack(struct java *java, uint32_t upid, const Trace__JavaStack *stack)
{
    uint32_t mapping = stacks_add_named_mapping(
        java->stacks, context_text(java->context, bytes_of_text("art_process_metadata")), upid);
    uint32_t callsite = NONE, depth = 0;
    for (size_t i = stack->n_frames; i-- > 0;) {
        const Trace__JavaFrame *entry = stack->frames[i];
        struct frame_row frame = {
            .mapping = mapping,
            .name = context_text(java->context, method_name(proto_bytes(entry->method))),
            .has_source = true,
            .source_file = CONTEXT_FIELD(java->context, entry, source_file),
            .line = cell_if(entry->has_line, (uint32_t)entry->line),
        };
        if (entry->has_method)
            callsite = stacks_add_callsite(java->stacks, callsite,
                                           stacks_add_frame(java->stacks, &frame), depth++);
    }
    return callsite;
}

static void add_error(struct java *java, struct graph_record *record,
                      const Trace__ArtMetadata *message)
{
    int64_t id = record - java->records.at;
    record->reason = "OOME";
    time_range_add(&java->context->bounds, record->ts);
    ROWS_ADD(&java->errors, id, (int64_t)message->oom_allocation_size,
             (int64_t)message->oom_bytes_free, (int64_t)message->oom_bytes_until_limit,
             cell_text(CONTEXT_FIELD(java->context, message, oom_message)));
    if (message->oom_stack)
        ROWS_ADD(&java->error_stacks, id,
                 processes_get_thread(java->processes, message->pid, message->pid),
                 cell_index(0, add_stack(java, record->upid, message->oom_stack)));
}

void java_read_metadata(struct java *java, const struct packet *packet)
{
    Trace__ArtMetadata *message =
        context_unpack(java->context, &trace__art_metadata__descriptor, packet->payload);
    if (!message)
        return;
    int64_t uid = cell_if(message->has_uid, (uint32_t)message->uid);
    processes_describe(java->processes, message->pid,
                       CONTEXT_FIELD(java->context, message, process_name), uid);
    if (message->has_package_name && message->has_uid)
        processes_add_art_package(java->processes,
                                  CONTEXT_FIELD(java->context, message, package_name), uid);

    struct graph_record *record =
        java_find_record(java, processes_get(java->processes, message->pid), java->context->ts);
    if (record && message->has_oom_allocation_size)
        add_error(java, record, message);
    proto_free(message);
}
