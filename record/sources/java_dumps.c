/* Java dumps on demand. Android takes one whenever a recording starts, so each is a short recording
 * of its own, whose packets join the trace. */
#include "base/wire.h"
#include "record/recorder.h"

/* An app that is frozen or has died never says that it will not answer. */
#define SILENCE_LIMIT (20 * SECOND)

enum { GRAPH_PID = 1, GRAPH_CONTINUED = 5 };

struct dumping {
    struct splice splice;
    u32_vec awaited;
    int64_t whole, lost_chunks;
    const struct tracecfg *config;
    bool heard;                 /* since the last read */
    int64_t heard_at, heard_ts; /* on our clock, and on the device's */
};

static void note_graph(struct dumping *dumping, struct bytes graph)
{
    uint64_t pid = 0, continued = 0;
    struct wire in = wire_open(graph);
    for (struct wire_field field; wire_next(&in, &field);) {
        pid = field.number == GRAPH_PID ? field.value : pid;
        continued = field.number == GRAPH_CONTINUED ? field.value : continued;
    }
    dumping->heard = true;
    for (size_t i = 0; !continued && i < dumping->awaited.count; i++) {
        if (dumping->awaited.at[i] == pid) {
            dumping->awaited.at[i] = dumping->awaited.at[--dumping->awaited.count];
            dumping->whole++;
        }
    }
}

static bool on_packet(void *context, struct bytes bytes, struct error *err)
{
    struct dumping *dumping = context;
    struct packet packet;
    if (packet_parse(&packet, bytes) && packet.kind == PACKET_HEAP_GRAPH)
        note_graph(dumping, packet.payload);
    return splice_packet(&dumping->splice, bytes, err);
}

/* Android 11 does not wait for a dump at the stop, so the stop waits for the dump. */
static bool on_drained(void *context, bool *enough, struct error *err)
{
    struct dumping *dumping = context;
    if (dumping->heard || !dumping->heard_at) {
        dumping->heard_at = clock_now();
        dumping->heard_ts = dumping->splice.read_ts;
    }
    dumping->heard = false;
    int64_t silence =
        MAX_OF(clock_now() - dumping->heard_at, dumping->splice.read_ts - dumping->heard_ts);
    *enough = dumping->awaited.count == 0 || silence > SILENCE_LIMIT;
    return splice_flush(&dumping->splice, err);
}

static bool on_stats(void *context, struct bytes stats, bool is_final, struct error *err)
{
    (void)is_final;
    struct dumping *dumping = context;
    struct buffer_report report;
    bool ok = buffer_report_parse(&report, stats, &dumping->config->summary, err);
    dumping->lost_chunks = report.lost_chunks;
    return ok;
}

static bool build_config(struct tracecfg *config, const struct recorder *recorder,
                         const u32_vec *pids, struct error *err)
{
    struct tracecfg_options options = recorder->options->config;
    options.config_path = NULL;
    options.names = options.packages = options.pids = (text_vec){0};
    options.all_processes = options.restart = options.no_java = false;
    struct buf texts = {0};
    for (size_t i = 0; i < pids->count; i++)
        buf_printf(&texts, "%u%c", pids->at[i], '\0');
    bool ok = buf_check(&texts, err);
    for (size_t at = 0; ok && at < texts.size; at += strlen(texts.data + at) + 1)
        ok = vec_push(&options.pids, texts.data + at, err);
    ok = ok && tracecfg_build_java_dump(config, &options, &recorder->preflight.traits, err);
    vec_free(&options.pids);
    buf_destroy(&texts);
    return ok;
}

static void judge(struct recorder *recorder, const struct dumping *dumping, struct error *failure)
{
    if (dumping->lost_chunks) {
        const char *remedy = "Give a larger --java-buffer.";
        recorder_report(
            recorder,
            (struct problem){SEVERITY_LOSS, "buffer_full", .heap = "java", .remedy = remedy},
            "a Java dump did not fit its buffer");
        error_set(failure, ERROR_NO_DATA, "the Java dump did not fit its buffer");
        error_advise(failure, "%s", remedy);
    } else if (dumping->awaited.count) {
        error_set(failure, ERROR_NO_DATA, "pid %u gave no whole Java dump", dumping->awaited.at[0]);
        error_advise(failure, "It may have exited, or be frozen in the background.");
    }
}

/* Takes over `pids`. Returns how many dumps came whole. */
static int64_t take(struct recorder *recorder, u32_vec pids, struct error *failure)
{
    struct tracecfg config = {0};
    struct dumping dumping = {
        .splice = {recorder->target, SPLICE_SIDE,
                   recorder->target == &recorder->trace && recorder_compresses(recorder)},
        .awaited = pids,
        .config = &config};
    struct session_plan plan = {.config = &config,
                                .read_period = 10 * MILLISECOND,
                                .patience = DEVICE_PATIENCE,
                                .cancel = recorder->control.cancel};
    struct session_listener listener = {&dumping, .packet = on_packet, .drained = on_drained,
                                        .stats = on_stats};
    struct session_result result;
    if (build_config(&config, recorder, &pids, failure)) {
        recorder->extra_java_dumps += (int64_t)pids.count;
        if (session_run(recorder->device, &plan, &listener, &result, failure))
            judge(recorder, &dumping, failure);
    }
    splice_flush(&dumping.splice, failure);
    recorder_tolerate(recorder, failure);
    splice_destroy(&dumping.splice);
    vec_free(&dumping.awaited);
    tracecfg_destroy(&config);
    return dumping.lost_chunks ? 0 : dumping.whole;
}

int64_t java_dumps_take_all(struct recorder *recorder, struct error *failure)
{
    u32_vec pids = {0};
    for (size_t i = 0; i < recorder->lives.count; i++)
        if (!recorder->lives.at[i].end_ts)
            (void)vec_push(&pids, (uint32_t)recorder->lives.at[i].process.pid, recorder->err);
    if (pids.count)
        return take(recorder, pids, failure);
    error_set(failure, ERROR_NO_DATA, "the app is not running, so there is no Java heap to dump");
    return 0;
}

bool java_config_covers(const struct recorder *recorder, const struct life *life)
{
    const struct tracecfg_profiler *java = &recorder->summary->java;
    int api_level = recorder->preflight.android.api_level;
    bool looks_each_time = !api_level || api_level >= ANDROID_13;
    for (size_t i = 0; i < java->pids.count; i++)
        if (java->pids.at[i] == (uint32_t)life->process.pid)
            return true;
    return profiler_names(java, life->process.name) && (life->predates_config || looks_each_time);
}

void java_dumps_take_due(struct recorder *recorder)
{
    const struct tracecfg_profiler *java = &recorder->summary->java;
    if (!java->on || !java->interval || recorder->preflight.socket_refused)
        return;
    int64_t now = recorder_time(recorder);
    u32_vec pids = {0};
    for (size_t i = 0; i < recorder->lives.count; i++) {
        struct life *life = &recorder->lives.at[i];
        if (life->end_ts || now < life->next_java_ts || java_config_covers(recorder, life))
            continue;
        life->next_java_ts = now + java->interval;
        (void)vec_push(&pids, (uint32_t)life->process.pid, recorder->err);
    }
    struct error failure = {0};
    if (pids.count)
        take(recorder, pids, &failure);
    /* A dump that does not come shows in the verdict's counts. One that cannot be asked for needs
     * its reason. */
    if (error_is_set(&failure) && failure.kind != ERROR_NO_DATA && !recorder->warned_of_java_dump) {
        recorder->warned_of_java_dump = true;
        error_prefix(&failure, "cannot take a Java dump");
        news_warn(&recorder->news, &failure);
    }
}
