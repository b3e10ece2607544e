/* Gathers what explains the dumps, or their absence. These packets are few and small. */
#include "base/proto.h"
#include "base/wire.h"
#include "protos/config.pb-c.h"
#include "protos/note.pb-c.h"
#include "protos/trace.pb-c.h"
#include "trace/evidence.h"

enum { CLOCK_ID_MONOTONIC = 3, CLOCK_ID_BOOTTIME = 6 };

static void read_processes(struct audit *audit, const void *message, struct error *err)
{
    const Trace__ProcessTree *tree = message;
    struct evidence *evidence = audit->evidence;
    for (size_t i = 0; i < tree->n_processes; i++) {
        if (tree->processes[i]->n_cmdline == 0)
            continue;
        struct bytes command = proto_bytes(tree->processes[i]->cmdline[0]);
        uint32_t name = intern_add(&evidence->process_names, bytes_cut(&command, ' '), err);
        struct process_evidence *process = evidence_process(evidence, tree->processes[i]->pid, err);
        if (name == NONE || !process)
            return;
        process->name = intern_text(&evidence->process_names, name);
    }
}

static void read_packages(struct audit *audit, const void *message, struct error *err)
{
    const Trace__PackagesList *list = message;
    for (size_t i = 0; i < list->n_packages; i++)
        if (!list->packages[i]->debuggable && !list->packages[i]->profileable_from_shell)
            intern_add(&audit->evidence->locked_packages, proto_bytes(list->packages[i]->name),
                       err);
}

/* BOOTTIME gains on MONOTONIC while the device sleeps. A joined trace opens with snapshots before
 * anything shows that it is one, so the first gain in a run of them waits for the next packet. */
static void read_clocks(struct audit *audit, const void *message, struct error *err)
{
    (void)err;
    const Trace__ClockSnapshot *snapshot = message;
    struct evidence *evidence = audit->evidence;
    int64_t boot = 0, monotonic = 0;
    for (size_t i = 0; i < snapshot->n_clocks; i++) {
        int64_t ts = (int64_t)(snapshot->clocks[i]->timestamp & (UINT64_MAX >> 3));
        boot = snapshot->clocks[i]->id == CLOCK_ID_BOOTTIME ? ts : boot;
        monotonic = snapshot->clocks[i]->id == CLOCK_ID_MONOTONIC ? ts : monotonic;
    }
    if (!boot || !monotonic || boot < evidence->boot_ts)
        return;
    int64_t gain = MIN_OF(boot - monotonic - evidence->boot_lead, boot - evidence->boot_ts);
    if (evidence->boot_ts && gain > 0)
        *(evidence->in_snapshots ? &evidence->suspended : &evidence->pending_suspended) += gain;
    evidence->boot_ts = boot;
    evidence->boot_lead = boot - monotonic;
    evidence->in_snapshots = true;
}

static void read_request(struct audit *audit, const Note__Request *request, struct error *err)
{
    struct audit_heap *heap =
        request->heap ? audit_find_heap(audit, bytes_of_text(request->heap), err) : NULL;
    if (!heap)
        return;
    heap->requested = true;
    heap->expected_dumps = request->expected_dumps;
}

static void read_exit(struct evidence *evidence, const Note__Exit *exit, struct error *err)
{
    struct process_evidence *process = evidence_process(evidence, exit->pid, err);
    if (!process)
        return;
    process->exit_ts = exit->ts;
    process->exit_detail = evidence_text(evidence, proto_bytes(exit->detail), err);
    process->exit_reason =
        evidence_text(evidence, bytes_of_text(exit->reason ? exit->reason : "unknown"), err);
}

static void read_problem(struct audit *audit, const Note__Problem *note, struct error *err)
{
    struct evidence *evidence = audit->evidence;
    struct problem problem = {
        .severity = (enum severity)MIN_OF(note->severity, SEVERITY_LOSS),
        .code = evidence_text(evidence, bytes_of_text(note->code ? note->code : "unknown"), err),
        .pid = note->pid,
        .heap = note->heap ? evidence_text(evidence, bytes_of_text(note->heap), err) : NULL,
        .cause = evidence_text(evidence, proto_bytes(note->cause), err),
        .remedy = evidence_text(evidence, proto_bytes(note->remedy), err),
    };
    /* The recorder has said why the recording fell short, if it did. */
    evidence->ending.closed |= problem.severity == SEVERITY_LOSS && !problem.heap;
    if (!error_is_set(err))
        (void)vec_push(&audit->problems, problem, err);
}

static void read_note(struct audit *audit, const void *message, struct error *err)
{
    const Note__Note *note = message;
    for (size_t i = 0; i < note->n_requests; i++)
        read_request(audit, note->requests[i], err);
    for (size_t i = 0; i < note->n_survivors; i++) {
        struct process_evidence *process =
            evidence_process(audit->evidence, note->survivors[i], err);
        if (process)
            process->flags |= PROFILE_SURVIVED;
    }
    if (note->exit)
        read_exit(audit->evidence, note->exit, err);
    if (note->gap) {
        audit->evidence->gap_count++;
        audit->evidence->gap_time +=
            note->gap->end_ts - MIN_OF(note->gap->start_ts, note->gap->end_ts);
    }
    if (note->problem)
        read_problem(audit, note->problem, err);
}

static void read_system(struct evidence *evidence, struct bytes message)
{
    enum { FINGERPRINT = 2, SDK_VERSION = 5 };
    struct wire in = wire_open(message);
    for (struct wire_field field; wire_next(&in, &field);) {
        if (field.number == SDK_VERSION)
            evidence->android_sdk = field.value;
        while (field.number == FINGERPRINT &&
               field.bytes.size) /* BRAND/PRODUCT/DEVICE:RELEASE/ID/NUMBER:TYPE/TAGS */
            evidence->is_user_build = bytes_start_with(bytes_cut(&field.bytes, ':'), "user/");
    }
}

/* traced tells when the recording stopped, but may do so ahead of the data still in its buffers.
 * Those are followed by statistics or by another event. A clone never stops. */
static void read_event(struct ending *ending, struct bytes message)
{
    enum { STARTED = 2, READ = 4, DISABLED = 5, SEIZED = 6, CLONE_STARTED = 10, CLONED = 11 };
    struct wire in = wire_open(message);
    for (struct wire_field field; wire_next(&in, &field);) {
        ending->started |= field.number == STARTED;
        ending->disabled |= field.number == DISABLED;
        ending->closed |= (field.number == READ && ending->disabled) || field.number == SEIZED ||
                          field.number == CLONE_STARTED || field.number == CLONED;
    }
}

void audit_end_part(struct evidence *evidence)
{
    bool is_unended = evidence->ending.started && !evidence->ending.closed;
    evidence->unended_parts += is_unended;
    evidence->unended_heap_parts += is_unended && evidence->ending.wants_heap;
    evidence->ending = (struct ending){0};
    evidence->pending_suspended = 0;
}

static bool unpack_and(void (*read)(struct audit *, const void *, struct error *),
                       const ProtobufCMessageDescriptor *type, struct audit *audit,
                       const struct packet *packet, struct error *err)
{
    void *message = proto_unpack(type, packet->payload, err);
    if (message)
        read(audit, message, err);
    else
        audit->evidence->malformed_packets++;
    proto_free(message);
    return !error_is_set(err);
}

bool audit_context(struct audit *audit, const struct packet *packet, struct error *err)
{
    struct evidence *evidence = audit->evidence;
    if (packet->kind != PACKET_CLOCK_SNAPSHOT && packet->kind != PACKET_OTHER) {
        evidence->suspended += evidence->pending_suspended;
        evidence->pending_suspended = 0;
        evidence->in_snapshots = false;
    }
    switch (packet->kind) {
    case PACKET_TRACE_CONFIG:
        return unpack_and(audit_read_config, &cfg__trace_config__descriptor, audit, packet, err);
    case PACKET_TRACE_STATS: /* those without a writer are what a recorder adds last */
        evidence->ending.closed |= evidence->ending.disabled || packet->sequence == 0;
        return unpack_and(audit_read_stats, &trace__trace_stats__descriptor, audit, packet, err);
    case PACKET_PROCESS_TREE:
        return unpack_and(read_processes, &trace__process_tree__descriptor, audit, packet, err);
    case PACKET_PACKAGES:
        return unpack_and(read_packages, &trace__packages_list__descriptor, audit, packet, err);
    case PACKET_CLOCK_SNAPSHOT:
        return unpack_and(read_clocks, &trace__clock_snapshot__descriptor, audit, packet, err);
    case PACKET_NOTE:
        return unpack_and(read_note, &note__note__descriptor, audit, packet, err);
    case PACKET_SYSTEM_INFO:
        read_system(evidence, packet->payload);
        return true;
    case PACKET_SERVICE_EVENT:
        read_event(&evidence->ending, packet->payload);
        return true;
    case PACKET_CLONE_TRIGGER:
        evidence->ending.closed = true;
        return true;
    default:
        return true;
    }
}
