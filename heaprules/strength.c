#include "heaprules/strength.h"

#include "base/text.h"
#include "heaprules/known_leaks.h"
#include "heaprules/lookup.h"
#include "heaprules/names.h"

#include <stdio.h>

enum strength_family { FAMILY_BINDER, FAMILY_QUEUE, FAMILY_CHOREOGRAPHER, FAMILY_OTHER };

static const char *const families[] = {
    [FAMILY_BINDER] = "android.os.Binder",
    [FAMILY_QUEUE] = "android.os.MessageQueue",
    [FAMILY_CHOREOGRAPHER] = "android.view.Choreographer",
};

static const struct {
    enum strength strength;
    const char *words;
} roots[NOT_A_ROOT] = {
    [ROOT_UNKNOWN] = {STRENGTH_PLATFORM, "the runtime"},
    [ROOT_JNI_GLOBAL] = {STRENGTH_PLATFORM, "a JNI global reference"},
    [ROOT_JNI_LOCAL] = {STRENGTH_STACK, "a local variable"},
    [ROOT_JAVA_FRAME] = {STRENGTH_STACK, "a local variable"},
    [ROOT_NATIVE_STACK] = {STRENGTH_STACK, "a local variable"},
    [ROOT_STICKY_CLASS] = {STRENGTH_PLATFORM, "the runtime"},
    [ROOT_THREAD_BLOCK] = {STRENGTH_STACK, "a blocked thread"},
    [ROOT_MONITOR_USED] = {STRENGTH_STACK, "a lock"},
    [ROOT_THREAD_OBJECT] = {STRENGTH_PLATFORM, "a running thread"},
    [ROOT_INTERNED_STRING] = {STRENGTH_PLATFORM, "the runtime"},
    [ROOT_FINALIZING] = {STRENGTH_LOOSE, "a finalizer"},
    [ROOT_DEBUGGER] = {STRENGTH_TESTS, "the debugger"},
    [ROOT_REFERENCE_CLEANUP] = {STRENGTH_LOOSE, "a finalizer"},
    [ROOT_VM_INTERNAL] = {STRENGTH_PLATFORM, "the runtime"},
    [ROOT_JNI_MONITOR] = {STRENGTH_STACK, "a lock"},
};

const char *const strength_names[STRENGTH_NONE] = {
    "lasting", "lasting", "queue", "stack", "binder", "known_leak", "tests", "instance", "soft"};

enum strength strength_named(const char *name)
{
    enum strength strength = STRENGTH_APP;
    while (strength < STRENGTH_NONE && strcmp(strength_names[strength], name) != 0)
        strength++;
    return strength;
}

static struct strength_class judge_class(const char *name, uint32_t family)
{
    struct strength_class class = {STRENGTH_PLATFORM, (uint8_t)MIN_OF(family, FAMILY_OTHER),
                                   class_is_statics(name), family == FAMILY_BINDER};
    if (class_is_bookkeeping(name) || strcmp(name, "java.lang.Daemons$FinalizerDaemon") == 0)
        class.strength = STRENGTH_LOOSE;
    else if (class_author(name) == AUTHOR_TESTS)
        class.strength = STRENGTH_TESTS;
    else if (family == FAMILY_CHOREOGRAPHER)
        class.strength = STRENGTH_QUEUE;
    return class;
}

static struct reference_traits judge_field(const char *name)
{
    if (strcmp(name, REFERENT_FIELD) == 0)
        return (struct reference_traits){STRENGTH_LOOSE, true};
    char class[256];
    snprintf(class, sizeof class, "%.*s", (int)field_class(name).size, name);
    enum class_author author = class_author(name);
    if (author == AUTHOR_TESTS || text_starts_with(name, "android.app.Instrumentation"))
        return (struct reference_traits){STRENGTH_TESTS};
    if (field_is_known_leak(name))
        return (struct reference_traits){STRENGTH_KNOWN};
    bool is_passage = !*name || field_is_outer(name) || class_is_anonymous(class) ||
                      class_is_container(class) || class_is_wrapper(class);
    return (struct reference_traits){
        author == AUTHOR_APP && !is_passage ? STRENGTH_APP : STRENGTH_PLATFORM, is_passage};
}

bool strengths_init(struct strengths *strengths, const struct heapgraph *graph, struct error *err)
{
    *strengths = (struct strengths){graph};
    strengths->classes = mem_new(graph->classes.count, sizeof *strengths->classes, err);
    strengths->fields = mem_new(graph->field_names.count, sizeof *strengths->fields, err);
    uint32_t *family = lookup_families(graph, families, COUNT_OF(families), err);
    if (!error_is_set(err)) {
        for (uint32_t i = 0; i < graph->classes.count; i++) {
            const char *name = i < heapgraph_stand_in(graph) ? graph->classes.at[i].name : NULL;
            strengths->classes[i] = judge_class(name ? name : "", family[i]);
        }
        for (uint32_t i = 0; i < graph->field_names.count; i++)
            strengths->fields[i] = judge_field(lookup_field_name(graph, i));
        strengths->main_queue =
            lookup_target(graph, lookup_static(graph, "android.os.Looper.sMainLooper"),
                          "android.os.Looper.mQueue");
    }
    free(family);
    return !error_is_set(err);
}

void strengths_destroy(struct strengths *strengths)
{
    free(strengths->classes);
    free(strengths->fields);
}

static struct strength_class class_of(const struct strengths *strengths, uint32_t object)
{
    return strengths->classes[strengths->graph->objects.at[object].class];
}

enum strength strength_of_root(const struct strengths *strengths, uint32_t object)
{
    const struct heapgraph *graph = strengths->graph;
    struct strength_class class = class_of(strengths, object);
    enum root_type type = graph->objects.at[object].root_type;
    if (class.is_statics && graph->distance[object] != NONE)
        return STRENGTH_PLATFORM;
    if (type >= NOT_A_ROOT)
        return STRENGTH_NONE;
    if (type == ROOT_JNI_GLOBAL && class.is_binder)
        return STRENGTH_BINDER;
    if (root_is_known_leak(type, lookup_class_name(graph, object)))
        return STRENGTH_KNOWN;
    return roots[type].strength;
}

enum strength strength_of_owner(const struct strengths *strengths, uint32_t owner)
{
    struct strength_class class = class_of(strengths, owner);
    bool is_main_queue = class.family == FAMILY_QUEUE &&
                         (strengths->main_queue == NONE || strengths->main_queue == owner);
    return is_main_queue ? STRENGTH_QUEUE : class.strength;
}

const char *root_in_words(const struct strengths *strengths, uint32_t object)
{
    enum root_type type = strengths->graph->objects.at[object].root_type;
    if (strength_of_root(strengths, object) == STRENGTH_BINDER)
        return "a Binder stub";
    return roots[type < NOT_A_ROOT ? type : ROOT_STICKY_CLASS].words;
}
