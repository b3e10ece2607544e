#include "trace/audit.h"

#include "trace/evidence.h"

static struct evidence *evidence_of(struct audit *audit, struct error *err)
{
    if (!audit->evidence)
        audit->evidence = mem_new(1, sizeof *audit->evidence, err);
    return audit->evidence;
}

void audit_destroy(struct audit *audit)
{
    struct evidence *evidence = audit->evidence;
    if (evidence) {
        intern_destroy(&evidence->texts);
        vec_free(&evidence->writers);
        map_destroy(&evidence->writer_by_id);
        intern_destroy(&evidence->dump_keys);
        map_destroy(&evidence->heap_by_name);
        vec_free(&evidence->current_dumps);
        vec_free(&evidence->processes);
        map_destroy(&evidence->process_by_pid);
        intern_destroy(&evidence->process_names);
        intern_destroy(&evidence->locked_packages);
        vec_free(&evidence->targets);
        vec_free(&evidence->buffers);
        map_destroy(&evidence->buffer_by_id);
        free(evidence);
    }
    vec_free(&audit->dumps);
    vec_free(&audit->heaps);
    vec_free(&audit->problems);
    audit->evidence = NULL;
}

const char *evidence_text(struct evidence *evidence, struct bytes text, struct error *err)
{
    uint32_t index = intern_add(&evidence->texts, bytes_cut(&text, '\0'), err);
    return index == NONE ? NULL : intern_text(&evidence->texts, index);
}

struct process_evidence *evidence_process(struct evidence *evidence, int32_t pid, struct error *err)
{
    uint32_t count = (uint32_t)evidence->processes.count;
    if (!vec_reserve(&evidence->processes, 1, err))
        return NULL;
    uint32_t index = map_get_or_add(&evidence->process_by_pid, (uint32_t)pid, count, err);
    if (index == count)
        evidence->processes.at[evidence->processes.count++] = (struct process_evidence){.pid = pid};
    return index == NONE ? NULL : &evidence->processes.at[index];
}

struct audit_heap *audit_find_heap(struct audit *audit, struct bytes name, struct error *err)
{
    struct evidence *evidence = audit->evidence;
    uint32_t text = intern_add(&evidence->texts, bytes_cut(&name, '\0'), err);
    uint32_t count = (uint32_t)audit->heaps.count;
    if (text == NONE || !vec_reserve(&audit->heaps, 1, err))
        return NULL;
    uint32_t index = map_get_or_add(&evidence->heap_by_name, text, count, err);
    if (index == count)
        audit->heaps.at[audit->heaps.count++] =
            (struct audit_heap){.name = intern_text(&evidence->texts, text)};
    return index == NONE ? NULL : &audit->heaps.at[index];
}

bool audit_packet(struct audit *audit, const struct packet *packet, struct error *err)
{
    struct evidence *evidence = evidence_of(audit, err);
    if (!evidence)
        return false;
    evidence->current_dumps.count = 0;
    if (packet->part != evidence->part) {
        audit_end_part(evidence);
        evidence->part = packet->part;
    }
    if (packet->follows_loss)
        audit_writer_loss(audit, packet);
    if (!audit_context(audit, packet, err))
        return false;
    if (packet->kind == PACKET_PROFILE)
        return audit_profile(audit, packet, err);
    return packet->kind != PACKET_HEAP_GRAPH || audit_graph(audit, packet, err);
}

uint32_t audit_current_dump(const struct audit *audit, size_t position)
{
    const struct evidence *evidence = audit->evidence;
    return evidence && position < evidence->current_dumps.count
               ? evidence->current_dumps.at[position]
               : NONE;
}

bool audit_add_java_dump(struct audit *audit, bool is_whole, struct error *err)
{
    struct audit_heap *heap =
        evidence_of(audit, err) ? audit_find_heap(audit, bytes_of_text("java"), err) : NULL;
    if (!heap)
        return false;
    heap->whole_dumps += is_whole;
    heap->partial_dumps += !is_whole;
    struct audit_dump dump = {0, heap->name, true, is_whole, DUMP_OWN_FILE, .previous = NONE};
    return vec_push(&audit->dumps, dump, err);
}

bool audit_damage_file(struct audit *audit, enum file_damage damage, uint64_t offset, uint64_t size,
                       struct error *err)
{
    struct evidence *evidence = evidence_of(audit, err);
    if (!evidence)
        return false;
    struct file_loss *loss = &evidence->file[damage];
    if (loss->count++ == 0)
        loss->first_offset = offset;
    loss->size += size;
    return true;
}

bool audit_finish(struct audit *audit, struct error *err)
{
    struct evidence *evidence = evidence_of(audit, err);
    if (!evidence)
        return false;
    evidence->suspended += evidence->pending_suspended;
    audit_end_part(evidence);
    return audit_end_dumps(audit, err) && verdict_judge(audit, err);
}

bool audit_is_whole(const struct audit *audit)
{
    return audit->problems.count == 0 || audit->problems.at[0].severity != SEVERITY_LOSS;
}
