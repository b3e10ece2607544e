/* Why nothing came of a heap that was asked for. Perfetto reports almost none of these causes, so
 * they are inferred, the surest first. */
#include "base/text.h"
#include "trace/evidence.h"

enum { SDK_NATIVE = 29, SDK_JAVA = 30, SDK_NAMED_HEAPS = 31 };

struct empty {
    struct audit *audit;
    const struct evidence *evidence;
    struct problem problem;
    bool is_java;
    struct error *err;
};

/* Returns true, as each explanation does when it applies. */
static bool explain(struct empty *empty, const char *code, const char *subject, const char *cause,
                    const char *remedy)
{
    empty->problem.code = code;
    empty->problem.remedy = remedy;
    verdict_add(empty->audit, empty->problem, empty->err, "no %s dump came: %s%s",
                empty->problem.heap, subject, cause);
    return true;
}

static bool is_told_by_recorder(const struct empty *empty)
{
    for (size_t i = 0; i < empty->evidence->recorder_problems; i++) {
        const struct problem *problem = &empty->audit->problems.at[i];
        if (problem->severity == SEVERITY_LOSS && problem->heap == empty->problem.heap)
            return true;
    }
    return false;
}

static bool blame_loss(struct empty *empty)
{
    return empty->evidence->lost_data &&
           explain(empty, "no_dumps", "", "the loss above may have taken them all", "");
}

static bool blame_device(struct empty *empty)
{
    const struct evidence *evidence = empty->evidence;
    uint64_t needed = strcmp(empty->problem.heap, "native") == 0 ? SDK_NATIVE : SDK_NAMED_HEAPS;
    if (evidence->android_sdk && evidence->android_sdk < (empty->is_java ? SDK_JAVA : needed))
        return explain(empty, "unsupported", "", "the device's Android is too old for that heap",
                       "Native heaps need Android 10, Java dumps 11, and Java allocations and "
                       "custom heaps 12.");
    return !empty->is_java && evidence->config_fault &&
           explain(empty, "bad_config", "heapprofd's config ", evidence->config_fault,
                   "heapprofd ignores such a config without a word. 'heaplapse config' writes one "
                   "that works.");
}

/* heapprofd compares names without their folders. */
static bool has_run(const struct evidence *evidence, const struct target *target)
{
    if (!target->name) {
        uint32_t index = map_get(&evidence->process_by_pid, (uint32_t)target->pid);
        return index != NONE;
    }
    for (uint32_t i = 0; i < intern_count(&evidence->process_names); i++)
        if (strcmp(text_base_name(intern_text(&evidence->process_names, i)),
                   text_base_name(target->name)) == 0)
            return true;
    return strpbrk(target->name, "*@") != NULL;
}

static const char *name_of(const struct evidence *evidence, const struct target *target)
{
    uint32_t index = map_get(&evidence->process_by_pid, (uint32_t)target->pid);
    return target->name || index == NONE ? target->name : evidence->processes.at[index].name;
}

static bool blame_target(struct empty *empty)
{
    enum { TARGET_LIMIT = 64 };
    const struct evidence *evidence = empty->evidence;
    const struct target *absent = NULL;
    bool any_has_run = false;
    for (size_t i = 0; i < MIN_OF(evidence->targets.count, TARGET_LIMIT); i++) {
        const struct target *target = &evidence->targets.at[i];
        if (target->is_java != empty->is_java)
            continue;
        const char *name = name_of(evidence, target);
        struct bytes package = bytes_of_text(name ? name : "");
        if (name && evidence->is_user_build &&
            intern_find(&evidence->locked_packages, bytes_cut(&package, ':')) != NONE)
            return explain(empty, "not_profileable", name, " is neither profileable nor debuggable",
                           "Add <profileable android:shell=\"true\"/> to <application> in its "
                           "manifest, or install a debuggable build.");
        any_has_run |= has_run(evidence, target);
        absent = absent ? absent : target;
    }
    return absent && !any_has_run && intern_count(&evidence->process_names) > 0 &&
           explain(empty, "process_not_found", absent->name ? absent->name : "the pid asked for",
                   " is not among the trace's processes",
                   "'heaplapse ps' lists what runs. A name must match exactly, and a pid does not "
                   "follow a restart.");
}

static bool blame_idleness(struct empty *empty)
{
    return !empty->is_java && empty->evidence->empty_profiles &&
           explain(empty, "no_allocations", "",
                   "heapprofd attached, but sampled no allocation in that heap",
                   "Only allocations made while recording are seen. Use the app meanwhile, record "
                   "from its start with --restart, or lower --sampling.");
}

static bool guess(struct empty *empty)
{
    if (empty->is_java)
        return explain(empty, "no_java_dump", "", "no process answered the request",
                       "Only a running ART process gives one. It must be profileable or "
                       "debuggable, and not frozen in the background. 'heaplapse doctor APP' "
                       "checks what it can.");
    return explain(empty, "never_attached", "", "heapprofd never attached to a process",
                   "It attaches at the app's next allocation: use the app, or record from its "
                   "start with --restart. The app must be profileable or debuggable, in the "
                   "foreground, and without malloc debug; outside Android it must preload "
                   "heapprofd's library. 'heaplapse doctor APP' checks what it can.");
}

bool verdict_explain_empty(struct audit *audit, const struct audit_heap *heap, struct error *err)
{
    /* Another tool's trace is whole without it: nobody promised that the heap would be there. */
    struct empty empty = {
        .audit = audit,
        .evidence = audit->evidence,
        .problem = {heap->requested ? SEVERITY_LOSS : SEVERITY_WARNING, .heap = heap->name},
        .is_java = strcmp(heap->name, "java") == 0,
        .err = err,
    };
    if (!is_told_by_recorder(&empty) && !blame_device(&empty) && !blame_idleness(&empty) &&
        !blame_loss(&empty) && !blame_target(&empty))
        guess(&empty);
    return !error_is_set(err);
}
