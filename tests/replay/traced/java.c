/* android.java_hprof: the app forks, and the child writes the tape's Java dump and exits. */
#include "traced/recording.h"

#include "events.h"
#include "pb.h"
#include "phone/clock.h"
#include "phone/memory.h"
#include "phone/tape.h"
#include "settings.h"
#include "traced/fields.h"

enum {
    JAVA_NAMES = 1,
    JAVA_PIDS = 2,
    JAVA_CONTINUOUS = 3,
    JAVA_MIN_ANON_KB = 4,
    JAVA_SMAPS = 5,
    JAVA_SMAPS_CONFIG = 8,
};
enum { CONTINUOUS_PHASE = 1, CONTINUOUS_INTERVAL = 2, CONTINUOUS_SCAN_ONCE = 3 };
enum { SMAPS_PID = 1, SMAPS_ENTRIES = 2 };
enum { ENTRY_PATH = 1, ENTRY_SIZE_KB, ENTRY_DIRTY_KB, ENTRY_SWAP_KB };

struct dumper {
    int pid, app_pid;
    struct writer writer;
    int64_t done;
};

struct java {
    VEC(int) targets;
    VEC(struct dumper) dumpers;
    int64_t next;
};

static bool can_dump(const struct source *source, const struct process *process)
{
    struct memory memory = memory_of(process);
    return process->kind == PROCESS_APP && tape.java.count && settings.fault != FAULT_NO_JAVA &&
           settings.fault != FAULT_FROZEN &&
           memory.anon_kb + memory.swap_kb >= pb_number(source->config, JAVA_MIN_ANON_KB);
}

static void find_targets(struct source *source)
{
    struct java *java = source->state;
    java->targets.count = 0;
    for (size_t i = 0; i < android.processes.count; i++) {
        const struct process *process = &android.processes.at[i];
        if (!pb_lists_number(source->config, JAVA_PIDS, process->pid) &&
            !source_names(source->config, JAVA_NAMES, process, settings.android >= 13))
            continue;
        if (process_is_profileable(process))
            PUSH(&java->targets, process->pid);
        else if (process->kind == PROCESS_APP)
            log_add(process->pid, 'E', "perfetto", "%d (UID %d) not profileable.", process->pid,
                    process->uid);
    }
}

/* With no timestamp, and under the pid of the fork. */
static void write_smaps(struct writer *writer, int pid)
{
    static const char *const paths[] = {"/system/lib64/libc.so", "/system/lib64/libhwui.so",
                                        "/system/framework/framework.jar"};
    struct buf *out = writer_begin(writer, 0);
    size_t smaps = pb_begin(out, PACKET_SMAPS);
    pb_add(out, SMAPS_PID, pid);
    for (int64_t i = 0; i < (int64_t)COUNT_OF(paths); i++) {
        size_t entry = pb_begin(out, SMAPS_ENTRIES);
        pb_add_text(out, ENTRY_PATH, paths[i]);
        pb_add(out, ENTRY_SIZE_KB, 1024 << 2 * i);
        pb_add(out, ENTRY_DIRTY_KB, 16 << i);
        pb_add(out, ENTRY_SWAP_KB, 4 * i);
        pb_end(out, entry);
    }
    pb_end(out, smaps);
    writer_end(writer);
}

static void write_graph(struct writer *writer, struct process *process)
{
    process_start_tape(process);
    const struct tape_moment *dump = tape_at(&tape.java, process_tape_age(process));
    for (struct pb_each part = pb_each(buf_bytes(&dump->parts), 1); pb_next(&part);) {
        struct buf *out = writer_begin(writer, boot_time());
        size_t graph = pb_begin(out, PACKET_HEAP_GRAPH);
        pb_add(out, GRAPH_PID, process->pid);
        buf_add_bytes(out, part.field.bytes);
        pb_end(out, graph);
        writer_end(writer);
    }
}

/* The dump's last packet is held back until the fork is done. */
static void fork_dumper(struct source *source, int pid)
{
    struct java *java = source->state;
    if (!process_find(pid) || !can_dump(source, process_find(pid)))
        return;
    struct process app = *process_find(pid);
    /* ART forks twice, so the writer is a child of init. */
    struct process *fork = process_start(PROCESS_DUMPER, app.name, 1, app.uid);
    fork->usual_rss_kb = memory_of(&app).anon_kb;
    struct dumper dumper = {fork->pid, pid, recording_new_writer(source)};
    dumper.done = awake_time() + settings.java_time;
    recording_announce(source, app.name, false);
    recording_announce(source, app.name, true);
    if (pb_number(source->config, JAVA_SMAPS) ||
        (pb_has(source->config, JAVA_SMAPS_CONFIG) && perfetto_version() >= 57))
        write_smaps(&dumper.writer, dumper.pid);
    write_graph(&dumper.writer, process_find(pid));
    writer_commit_most(&dumper.writer);
    PUSH(&java->dumpers, dumper);
    time_nudge();
}

static void end_dumper(struct java *java, size_t index)
{
    process_end(java->dumpers.at[index].pid);
    writer_destroy(&java->dumpers.at[index].writer);
    REMOVE(&java->dumpers, index);
}

static void finish_dumper(struct source *source, size_t index)
{
    struct java *java = source->state;
    struct dumper *dumper = &java->dumpers.at[index];
    const struct process *fork = process_find(dumper->pid);
    if (fork && settings.fault != FAULT_JAVA_CUT) {
        writer_commit(&dumper->writer);
        recording_announce(source, fork->name, false);
        event_add("dump", "{sisssi}", "pid", dumper->app_pid, "heap", "java", "id",
                  source->recording->id);
    }
    end_dumper(java, index);
}

/* A fork is offered every open session of this source, the oldest first. */
static struct source *open_session(size_t index)
{
    for (size_t i = 0; i < recordings.count; i++)
        for (size_t j = 0; j < recordings.at[i]->sources.count; j++)
            if (recordings.at[i]->state == RECORDING_STARTED &&
                recordings.at[i]->sources.at[j].type == &java_source && index-- == 0)
                return &recordings.at[i]->sources.at[j];
    return NULL;
}

/* On Android 11 the fork compares each config's pids with its own, so only a name matches, and it
 * writes to every session that does. Later ones know which session signalled; but from 14 any
 * session wakes the fork, which then skips the dump if its own is not set up yet. A phone loses
 * that race by chance, and this one always. */
static void signal_process(struct source *source, int pid)
{
    if (settings.java_skips > 0 && process_find(pid)) {
        settings.java_skips--;
    } else if (settings.android == 11) {
        for (size_t i = 0; process_find(pid) && open_session(i); i++)
            if (source_names(open_session(i)->config, JAVA_NAMES, process_find(pid), false))
                fork_dumper(open_session(i), pid);
    } else if (settings.android < 14 || open_session(0)->recording == source->recording) {
        fork_dumper(source, pid);
    }
}

static void dump_targets(struct source *source)
{
    struct java *java = source->state;
    for (size_t i = 0; i < java->targets.count; i++)
        signal_process(source, java->targets.at[i]);
}

static void java_start(struct source *source)
{
    struct java *java = source->state;
    struct bytes continuous = pb_bytes(source->config, JAVA_CONTINUOUS);
    java->next = NEVER;
    if (open_session(1))
        event_add_violation("two sessions of android.java_hprof are open at once");
    if (source_time(continuous, CONTINUOUS_INTERVAL))
        java->next = awake_time() + source_time(continuous, CONTINUOUS_PHASE);
    find_targets(source);
    dump_targets(source);
}

static bool java_run(struct source *source)
{
    struct java *java = source->state;
    struct bytes continuous = pb_bytes(source->config, JAVA_CONTINUOUS);
    if (source->recording->state == RECORDING_STARTED &&
        is_due(&java->next, source_time(continuous, CONTINUOUS_INTERVAL))) {
        if (settings.android >= 13 && !pb_number(continuous, CONTINUOUS_SCAN_ONCE))
            find_targets(source);
        dump_targets(source);
    }
    while (java->dumpers.count && (has_come(java->dumpers.at[0].done) || !settings.speed))
        finish_dumper(source, 0);
    return java->dumpers.count > 0 && settings.android >= 12;
}

static bool java_flood(struct source *source)
{
    struct java *java = source->state;
    struct process *process = java->targets.count ? process_find(java->targets.at[0]) : NULL;
    if (!process || !can_dump(source, process))
        return false;
    struct writer writer = recording_new_writer(source);
    write_graph(&writer, process);
    writer_commit(&writer);
    writer_destroy(&writer);
    return true;
}

static void java_release(struct source *source)
{
    struct java *java = source->state;
    while (java->dumpers.count)
        end_dumper(java, 0);
    vec_free(&java->dumpers);
    vec_free(&java->targets);
}

const struct source_type java_source = {
    .name = "android.java_hprof",
    .producer = "traced",
    .config_field = 110,
    .since_android = 11,
    .profiles_heap = true,
    .state_size = sizeof(struct java),
    .start = java_start,
    .run = java_run,
    .flood = java_flood,
    .release = java_release,
};

static void oom_start(struct source *source)
{
    struct java *java = source->state;
    java->next = NEVER;
}

/* Pids are ignored. */
static void oom_dump(struct source *source, int pid)
{
    const struct process *process = process_find(pid);
    if (source_names(source->config, JAVA_NAMES, process, true) && process_is_profileable(process))
        fork_dumper(source, pid);
}

const struct source_type java_oom_source = {
    .name = "android.java_hprof.oom",
    .producer = "traced",
    .config_field = 110,
    .since_android = 14,
    .profiles_heap = true,
    .state_size = sizeof(struct java),
    .start = oom_start,
    .run = java_run,
    .out_of_memory = oom_dump,
    .release = java_release,
};
