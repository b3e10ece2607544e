#include "record/java/java_dumps.h"

/* A dump begins within a second or two, or never: a frozen app does not answer. */
#define FIRST_PATIENCE (5 * SECOND)
#define SECOND_PATIENCE (15 * SECOND)
#define RETRY_DELAY (2 * SECOND)

void java_dumps_init(struct java_dumps *java, const struct java_dumps_plan *plan)
{
    *java = (struct java_dumps){.plan = *plan};
}

void java_dumps_destroy(struct java_dumps *java)
{
    java_session_destroy(&java->session);
    vec_free(&java->dumped);
    vec_free(&java->silent);
}

static const struct tracecfg_profiler *profiler_of(const struct java_dumps *java)
{
    return &java->plan.config->summary.java;
}

static bool has_pid(const u32_vec *pids, uint32_t pid)
{
    for (size_t i = 0; i < pids->count; i++)
        if (pids->at[i] == pid)
            return true;
    return false;
}

static bool list_pids(const process_vec *processes, u32_vec *pids, struct error *err)
{
    pids->count = 0;
    for (size_t i = 0; i < processes->count; i++)
        if (!vec_push(pids, (uint32_t)processes->at[i].pid, err))
            return false;
    return true;
}

/* Where no shell tells the release, traced does: it has told its version since Android 12. */
static bool may_be_android_11(const struct java_dumps *java)
{
    const struct tracecfg_device *traits = java->plan.traits;
    return traits->api_level ? traits->api_level < ANDROID_12 : !traits->perfetto_version;
}

/* Android 11 signals a process by its pid, but the fork that writes the dump compares the config's
 * pids with its own, so only the name can match. */
static bool add_process(const struct java_dumps *java, const struct process *process,
                        struct java_targets *targets, struct error *err)
{
    return vec_push(&targets->pids, (uint64_t)process->pid, err) &&
           (!may_be_android_11(java) || vec_push(&targets->names, process->name, err));
}

bool java_dumps_list_targets(const struct java_dumps *java, const process_vec *running,
                             struct java_targets *targets, struct error *err)
{
    const struct tracecfg_profiler *profiler = profiler_of(java);
    bool ok = true;
    for (size_t i = 0; ok && i < profiler->names.count; i++)
        ok = vec_push(&targets->names, profiler->names.at[i], err);
    for (size_t i = 0; ok && i < running->count; i++)
        if (!profiler_names(profiler, running->at[i].name))
            ok = add_process(java, &running->at[i], targets, err);
    return ok;
}

static bool is_ours(const struct error *failure)
{
    return failure->kind == ERROR_MEMORY || failure->kind == ERROR_OUTPUT ||
           failure->kind == ERROR_CANCELLED;
}

static void end_session(struct java_dumps *java, struct error *failure)
{
    struct java_session *session = &java->session;
    java_session_stop(session);
    java->has_lost_data |= session->lost_chunks > 0;
    if (error_is_set(&session->failure))
        error_copy(failure, &session->failure);
    java_session_destroy(session);
}

/* Makes way for another session. How the last one ended on the device does not hinder that. */
static bool end_all(struct java_dumps *java, struct error *err)
{
    const struct java_on_device *on_device = &java->plan.on_device;
    struct error failure = {0};
    end_session(java, &failure);
    java->may_retry = false;
    if (is_ours(&failure))
        return error_copy(err, &failure);
    return !on_device->stop || on_device->stop(on_device->context, err);
}

/* Takes over the request's targets. Dumps of `awaited` that do not come are the session's missing
 * ones. */
static bool start_session(struct java_dumps *java, struct java_session_request *request,
                          const process_vec *awaited, int64_t patience, struct error *err)
{
    const struct java_dumps_plan *plan = &java->plan;
    struct tracecfg config = {0};
    u32_vec pids = {0};
    bool ok = !error_is_set(err) && list_pids(awaited, &pids, err) &&
              tracecfg_java_alone(&config, plan->config, request, plan->options, plan->traits, err);
    vec_free(&request->targets.names);
    vec_free(&request->targets.pids);
    if (ok && !(request->interval && plan->on_device.start))
        return java_session_start(&java->session, &plan->session, config, pids, patience, err);
    ok = ok && plan->on_device.start(plan->on_device.context, &config, err);
    tracecfg_destroy(&config);
    vec_free(&pids);
    return ok;
}

/* The session that the config asks for. Its repeated dumps keep to the times of the first one. */
static bool start_configured(struct java_dumps *java, const process_vec *running, int64_t now,
                             int64_t patience, struct error *err)
{
    const struct tracecfg_profiler *profiler = profiler_of(java);
    int64_t elapsed = MAX_OF(now - java->start_ts, 0);
    struct java_session_request request = {.interval = profiler->interval,
                                           .phase = profiler->phase - elapsed,
                                           .compresses =
                                               profiler->interval && java->plan.on_device.start};
    if (request.phase < 0 && request.interval)
        request.phase = request.interval + request.phase % request.interval;
    /* A duration spares a dump just before the last, but on Android 11 it could cut one off. */
    if (java->plan.on_device.start || (!elapsed && !may_be_android_11(java)))
        request.duration = java->plan.config->summary.duration;
    java->restart_ts = 0;
    if (!list_pids(running, &java->dumped, err))
        return false;
    if (!running->count && !profiler->names.count)
        return true;
    java_dumps_list_targets(java, running, &request.targets, err);
    return start_session(java, &request, running, patience, err);
}

/* A dump that does not come shows in the verdict's counts. One that cannot be asked for needs its
 * reason, unless that is the link, of which the recording itself will tell. */
static bool put_off(struct java_dumps *java, struct error *failure, int64_t now, struct error *err)
{
    if (!error_is_set(failure))
        return true;
    if (is_ours(failure))
        return error_copy(err, failure);
    java->restart_ts = profiler_of(java)->interval ? now + RETRY_DELAY : 0;
    if (!java->has_warned && !error_is_link_loss(failure)) {
        java->has_warned = true;
        error_prefix(failure, "cannot take a Java dump");
        events_warn(java->plan.session.events, failure);
    }
    return true;
}

static bool restart(struct java_dumps *java, const process_vec *running, int64_t now, bool is_retry,
                    struct error *err)
{
    struct error failure = {0};
    size_t asked_before = is_retry ? MIN_OF(java->session.missing.count, running->count) : 0;
    if (end_all(java, &failure) &&
        start_configured(java, running, now, is_retry ? SECOND_PATIENCE : FIRST_PATIENCE,
                         &failure)) {
        const struct java_session *session = &java->session;
        while (session->thread.running && !session->has_started && !session->has_ended)
            nap(MILLISECOND, NULL);
        if (!session->thread.running || session->has_started)
            java->asked += (int64_t)(running->count - asked_before);
        java->may_retry = !is_retry && session->thread.running;
    }
    return put_off(java, &failure, now, err);
}

bool java_dumps_start(struct java_dumps *java, const process_vec *running, int64_t now,
                      struct error *err)
{
    if (!profiler_of(java)->on)
        return true;
    java->start_ts = java->start_ts ? java->start_ts : now;
    if (!java->plan.in_main_session)
        return restart(java, running, now, false, err);
    java->asked += (int64_t)running->count;
    return true;
}

bool java_dumps_began_with(const struct java_dumps *java, const struct process *process)
{
    return has_pid(&java->dumped, (uint32_t)process->pid);
}

/* Android 11 and 12 look for a name only when the session starts. */
bool java_dumps_find_later(const struct java_dumps *java, const struct process *process)
{
    int api_level = java->plan.traits->api_level;
    return (!api_level || api_level >= ANDROID_13) &&
           profiler_names(profiler_of(java), process->name);
}

/* Not for a process that has ended, or that failed the last time too. */
static bool is_worth_retrying(const struct java_dumps *java, const struct process *process)
{
    return has_pid(&java->session.missing, (uint32_t)process->pid) &&
           !has_pid(&java->silent, (uint32_t)process->pid) && !java->session.lost_chunks;
}

bool java_dumps_poll(struct java_dumps *java, const process_vec *running, int64_t now,
                     bool adds_dump, struct error *err)
{
    const struct java_session *session = &java->session;
    if (!java->start_ts || java->plan.in_main_session)
        return true;
    if (session->has_ended && error_is_set(&session->failure)) {
        struct error failure = {0};
        end_session(java, &failure);
        return put_off(java, &failure, now, err);
    }
    if (java->may_retry && session->has_settled) {
        java->may_retry = false;
        for (size_t i = 0; i < running->count; i++)
            if (is_worth_retrying(java, &running->at[i]))
                return restart(java, running, now, true, err);
    }
    bool is_due = java->restart_ts
                      ? now >= java->restart_ts
                      : adds_dump && (!session->thread.running || session->has_settled);
    return !is_due || restart(java, running, now, false, err);
}

bool java_dumps_stop(struct java_dumps *java, struct error *err)
{
    struct error failure = {0};
    end_session(java, &failure);
    return !is_ours(&failure) || error_copy(err, &failure);
}

/* Leaves a session that has settled. One that goes on dumps all that runs. */
static bool attempt(struct java_dumps *java, const process_vec *running, const process_vec *wanted,
                    int64_t now, bool goes_on, int64_t patience, struct error *failure)
{
    struct java_session *session = &java->session;
    struct java_session_request once = {0};
    if (!end_all(java, failure))
        return false;
    for (size_t i = 0; !goes_on && i < wanted->count; i++)
        add_process(java, &wanted->at[i], &once.targets, failure);
    if (goes_on ? !start_configured(java, running, now, patience, failure)
                : !start_session(java, &once, wanted, patience, failure))
        return false;
    while (!session->has_settled)
        nap(2 * MILLISECOND, NULL);
    if (!goes_on)
        java_session_stop(session);
    return !session->has_ended || !error_is_set(&session->failure) ||
           error_copy(failure, &session->failure);
}

static int64_t take(struct java_dumps *java, const process_vec *running, int64_t now, bool goes_on,
                    struct error *failure)
{
    const struct java_session *session = &java->session;
    process_vec again = {0};
    u32_vec missing = {0};
    java->asked += (int64_t)running->count;
    bool ok = attempt(java, running, running, now, goes_on, FIRST_PATIENCE, failure);
    for (size_t i = 0; ok && i < running->count; i++) {
        if (is_worth_retrying(java, &running->at[i]))
            ok = vec_push(&again, running->at[i], failure);
        else if (has_pid(&session->missing, (uint32_t)running->at[i].pid))
            ok = vec_push(&missing, (uint32_t)running->at[i].pid, failure);
    }
    if (ok && again.count) {
        java->asked += goes_on ? (int64_t)(running->count - again.count) : 0;
        ok = attempt(java, running, &again, now, goes_on, SECOND_PATIENCE, failure);
    }
    for (size_t i = 0; ok && i < again.count; i++)
        if (has_pid(&session->missing, (uint32_t)again.at[i].pid))
            ok = vec_push(&missing, (uint32_t)again.at[i].pid, failure);
    vec_free(&again);
    vec_free(&java->silent);
    java->silent = missing;

    if (ok && session->lost_chunks) {
        error_set(failure, ERROR_NO_DATA, "the Java dump did not fit its buffer");
        ok = error_advise(failure, "Give a larger --java-buffer.");
    } else if (ok && missing.count) {
        error_set(failure, ERROR_NO_DATA, "pid %u gave no whole Java dump", missing.at[0]);
        error_advise(failure, "It may have exited, or be frozen in the background.");
    }
    return ok ? (int64_t)(running->count - missing.count) : 0;
}

int64_t java_dumps_take(struct java_dumps *java, const process_vec *running, int64_t now,
                        bool is_last, struct error *failure)
{
    const struct java_dumps_plan *plan = &java->plan;
    if (!running->count)
        return error_set(failure, ERROR_NO_DATA,
                         "the app is not running, so there is no Java heap to dump");
    if (plan->in_main_session && profiler_of(java)->on && !is_last) {
        error_set(failure, ERROR_NO_DATA,
                  "this recording's Java dumps cannot be interrupted for another");
        return error_advise(failure,
                            "That needs a config with no triggers, and adb's access to traced.");
    }
    bool repeats = profiler_of(java)->interval && !is_last;
    int64_t whole = take(java, running, now, repeats && !plan->on_device.start, failure);
    struct error ours = {0};
    if (repeats && (!java->session.thread.running || java->session.has_ended) &&
        !is_ours(failure) && !restart(java, running, now, false, &ours))
        *failure = ours;
    return whole;
}
