#include "ingest/cpu.h"

#include "protos/trace.pb-c.h"

enum { SAMPLES_METRIC = 0 };
enum skip_reason { SKIPPED_READING = 1, SKIPPED_UNWINDING = 2, SKIPPED_QUEUE_FULL = 3 };

static const char *const cpu_modes[] = {
    "unknown", "kernel", "user", "hypervisor", "guest_kernel", "guest_user",
};

static const char *const unwind_errors[] = {
    "unknown",     "none",        "memory_invalid",      "unwind_info",
    "unsupported", "invalid_map", "max_frames_exceeded", "repeated_frame",
    "invalid_elf", "system_call", "thread_timeout",      "thread_does_not_exist",
    "bad_arch",    "maps_parse",  "invalid_parameter",   "ptrace_call",
};

#define NAME_OF(names, value) ((names)[(value) < COUNT_OF(names) ? (value) : 0])

void cpu_start(struct cpu *cpu)
{
    cpu->perf_samples = context_rows(cpu->context, "perf_sample", "#nnntntn");
    cpu->samples = context_rows(cpu->context, "stack_sample", "#nnnnn");
}

static void add_sample(struct cpu *cpu, const struct packet *packet, const Trace__CpuSample *sample)
{
    uint32_t session = map_get_or_add(&cpu->sessions, packet_writer(packet),
                                      (uint32_t)cpu->sessions.count, cpu->context->err);
    uint32_t utid = processes_get_thread(cpu->processes, sample->tid, sample->pid);
    struct dictionary *dictionary =
        sample->has_callstack_id ? interned_find(cpu->interned, packet) : NULL;
    uint32_t callsite = NONE;
    if (dictionary)
        callsite =
            dictionary_resolve(cpu->stacks, dictionary, processes_get(cpu->processes, sample->pid),
                               sample->callstack_id);

    const char *error =
        sample->has_unwind_error ? NAME_OF(unwind_errors, sample->unwind_error) : NULL;
    ROWS_ADD(&cpu->perf_samples, cpu->context->ts, utid, cell_if(sample->has_cpu, sample->cpu),
             cell_text(NAME_OF(cpu_modes, sample->cpu_mode)), cell_index(0, callsite),
             cell_text(error), session);
    if (callsite != NONE)
        ROWS_ADD(&cpu->samples, SAMPLES_METRIC, cpu->context->ts, utid, callsite, 1);
    time_range_add(&cpu->context->bounds, cpu->context->ts);
}

void cpu_read_sample(struct cpu *cpu, const struct packet *packet)
{
    Trace__CpuSample *sample =
        context_unpack(cpu->context, &trace__cpu_sample__descriptor, packet->payload);
    if (!sample)
        return;
    stats_add(&cpu->context->stats, STAT_CPU_LOST, sample->cpu, sample->records_lost);
    stats_add(&cpu->context->stats, STAT_CPU_DROPPED, STAT_NO_INDEX,
              sample->skip_reason == SKIPPED_QUEUE_FULL);
    stats_add(&cpu->context->stats, STAT_CPU_SKIPPED, STAT_NO_INDEX,
              sample->skip_reason == SKIPPED_READING || sample->skip_reason == SKIPPED_UNWINDING);
    if (!sample->records_lost && !sample->has_producer_event)
        add_sample(cpu, packet, sample);
    proto_free(sample);
}

void cpu_finish(struct cpu *cpu)
{
    struct rows metrics = context_rows(cpu->context, "sample_metric", "ntt");
    if (cpu->samples.next_id > 0)
        ROWS_ADD(&metrics, SAMPLES_METRIC, cell_text("samples"), cell_text("count"));
    rows_close(&metrics);
    rows_close(&cpu->perf_samples);
    rows_close(&cpu->samples);
    map_destroy(&cpu->sessions);
}
