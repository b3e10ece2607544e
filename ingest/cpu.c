#include "ingest/cpu.h"

#include "base/units.h"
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
    cpu->losses = context_rows(cpu->context, "sample_loss", "#nnt");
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
    if (sample->records_lost > 0)
        ROWS_ADD(&cpu->losses, cpu->context->ts, sample->records_lost, cell_text("kernel"));
    if (sample->skip_reason == SKIPPED_QUEUE_FULL)
        ROWS_ADD(&cpu->losses, cpu->context->ts, 1, cell_text("unwinder"));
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
    rows_close(&cpu->losses);
    map_destroy(&cpu->sessions);
}

/* Appends the runs of whole seconds that have a loss: "2 to 5 s, 8 to 9 s". */
static void add_loss_times(struct buf *out, sqlite3 *db, struct error *err)
{
    enum { MOST_RUNS = 5 };
    sqlite3_stmt *runs = sql_query(
        db, err,
        "WITH lossy AS (SELECT DISTINCT CAST(max(ts - coalesce(value, 0), 0) / 1e9 AS INTEGER) AS s"
        " FROM sample_loss LEFT JOIN fact ON name = 'start_ts') "
        "SELECT min(s), max(s) + 1, count(*) OVER () "
        "FROM (SELECT s, s - row_number() OVER (ORDER BY s) AS run FROM lossy) "
        "GROUP BY run ORDER BY 1",
        "");
    for (int i = 0; i <= MOST_RUNS && sql_next(runs, err); i++)
        if (i < MOST_RUNS)
            buf_printf(out, "%s%s to %s s", i ? ", " : "", sql_text(runs, 0), sql_text(runs, 1));
        else
            buf_printf(out, " and %lld more", sqlite3_column_int64(runs, 2) - MOST_RUNS);
    sqlite3_finalize(runs);
}

static bool add_problem(sqlite3 *db, const char *severity, const char *code, struct buf *cause,
                        const char *remedy, struct error *err)
{
    if (buf_check(cause, err))
        sql_run(db, err, "INSERT INTO problem(severity, code, cause, remedy) VALUES (?, ?, ?, ?)",
                "ttbt", severity, code, buf_bytes(cause), remedy);
    buf_destroy(cause);
    return !error_is_set(err);
}

/* Without those that the unwinder dropped, which have a row too. */
static int64_t count_kept(sqlite3 *db, struct error *err)
{
    return sql_number(db, err,
                      "SELECT (SELECT count(*) FROM perf_sample) - count(*) FROM sample_loss"
                      " WHERE dropped_by = 'unwinder'",
                      "");
}

static bool report_stackless(sqlite3 *db, struct error *err)
{
    int64_t kept = count_kept(db, err);
    int64_t stackless =
        kept - sql_number(db, err, "SELECT count(callsite_id) FROM perf_sample", "");
    if (stackless <= 0)
        return !error_is_set(err);
    struct buf cause = {0};
    buf_printf(&cause, "%s of the %s CPU samples came without a stack, and no graph has them",
               count_label(stackless).text, count_label(kept).text);
    return add_problem(db, stackless > kept / 10 ? "warning" : "note", "samples_without_stack",
                       &cause, "The table perf_sample has their times and threads.", err);
}

static bool report_dropped(sqlite3 *db, struct error *err)
{
    static const char count[] = "SELECT total(count) FROM sample_loss WHERE dropped_by = ?";
    int64_t kernel = sql_number(db, err, count, "t", "kernel");
    int64_t unwinder = sql_number(db, err, count, "t", "unwinder");
    if (kernel == 0 && unwinder == 0)
        return !error_is_set(err);

    struct buf cause = {0};
    buf_add_text(&cause, "CPU samples are missing at ");
    add_loss_times(&cause, db, err);
    buf_add_text(&cause, ": ");
    if (kernel)
        buf_printf(&cause, "the kernel dropped %s record%s, ", count_label(kernel).text,
                   plural(kernel));
    if (unwinder)
        buf_printf(&cause, "%s sample%s found the unwinder's queue full, ",
                   count_label(unwinder).text, plural(unwinder));
    int64_t kept = count_kept(db, err);
    buf_printf(&cause, "and %s %s kept", count_label(kept).text, kept == 1 ? "was" : "were");
    return add_problem(db, "warning", "samples_dropped", &cause,
                       "What ran then weighs too little. Record with a lower --cpu-rate, or with "
                       "fewer processes.",
                       err);
}

bool cpu_report_losses(sqlite3 *db, struct error *err)
{
    return report_dropped(db, err) && report_stackless(db, err);
}
