/* The Luau profiler's dumps: a list of stacks, and two versions of JSON. Times are microseconds. */
#include "ingest/foreign/document.h"
#include "ingest/foreign/formats.h"
#include "ingest/foreign/lines.h"

#include "base/text.h"

/* "source,function,line". The line may be empty, and the source may hold commas. */
static bool parse_frame(struct bytes text, struct function *function)
{
    size_t size = text.size;
    struct bytes line = line_take_last(&text, ',');
    *function = (struct function){.name = line_take_last(&text, ',')};
    function->file = text;
    return text.size + function->name.size + line.size + 2 == size &&
           (!line.size || bytes_is(line, "-1") || word_to_number(line, 1, &function->line));
}

static bool split(struct bytes line, int64_t *ticks, struct bytes *stack)
{
    *stack = text_trim(line);
    return word_to_number(bytes_cut(stack, ' '), 1, ticks) && stack->size;
}

bool luau_list_matches(struct bytes line)
{
    int64_t ticks;
    struct bytes stack;
    struct function function;
    return split(line, &ticks, &stack) && parse_frame(line_take_last(&stack, ';'), &function);
}

static uint32_t add_frame(struct profile *profile, struct function function)
{
    return profile_script_frame(profile, function.name, function.file, function.line);
}

void luau_list_read(struct profile *profile)
{
    uint32_t metric = profile_time_metric(profile);
    struct lines lines = lines_open(profile);
    for (struct bytes line, stack; lines_next(&lines, &line);) {
        int64_t ticks = 0;
        struct profile_call call = NO_CALL;
        bool ok = split(line, &ticks, &stack);
        for (struct function function; ok && stack.size;) {
            ok = parse_frame(line_take_last(&stack, ';'), &function);
            call = profile_call(profile, call, add_frame(profile, function));
        }
        if (!ok)
            lines_refuse(&lines, line,
                         "ticks, a space and frames of the form source,function,line");
        profile_add(profile, metric, NO_TIME, NONE, call, ticks);
    }
    lines_close(&lines);
}

/* Both versions are a tree of total times, which is walked without recursion. */
struct pending {
    json_t *node;
    struct profile_call call;
};

struct luau_walk {
    struct profile *profile;
    VEC(struct pending) pending;
    const json_t *nodes, *functions; /* version 2's tables */
    size_t visits_left;
};

/* Returns the child's total. */
static double push(struct luau_walk *walk, json_t *node, struct profile_call caller,
                   struct function function)
{
    struct profile *profile = walk->profile;
    if (!json_is_object(node))
        profile_refuse(profile, "a node is missing, or is not an object");
    else if (walk->nodes && walk->visits_left-- == 0)
        profile_refuse(profile, "its nodes do not form a tree");
    struct pending child = {node, profile_call(profile, caller, add_frame(profile, function))};
    (void)vec_push(&walk->pending, child, profile->err);
    return json_member_number(node, "TotalDuration");
}

static double push_keyed_children(struct luau_walk *walk, struct pending parent)
{
    double total = 0;
    json_t *children = json_object_get(parent.node, "Children");
    for (void *at = json_object_iter(children); at; at = json_object_iter_next(children, at)) {
        struct bytes key = bytes_of_text(json_object_iter_key(at));
        struct function function;
        if (!parse_frame(key, &function))
            function = (struct function){.name = key};
        total += push(walk, json_object_iter_value(at), parent.call, function);
    }
    return total;
}

/* Ids count from 1. */
static json_t *look_up(const json_t *table, const json_t *id)
{
    return json_array_get(table, (size_t)(profile_number(json_number_value(id)) - 1));
}

static double push_listed_children(struct luau_walk *walk, struct pending parent)
{
    double total = 0;
    const json_t *node_ids = json_object_get(parent.node, "NodeIds");
    const json_t *function_ids = json_object_get(parent.node, "FunctionIds");
    for (size_t i = 0; i < json_array_size(node_ids); i++) {
        const json_t *entry = look_up(walk->functions, json_array_get(function_ids, i));
        if (!entry)
            profile_refuse(walk->profile, "a node names a function that is not defined");
        struct function function = {.name = json_member_text(entry, "Name"),
                                    .file = json_member_text(entry, "Source"),
                                    .line = profile_number(json_member_number(entry, "Line"))};
        total +=
            push(walk, look_up(walk->nodes, json_array_get(node_ids, i)), parent.call, function);
    }
    return total;
}

static void push_categories(struct luau_walk *walk, const json_t *root)
{
    enum { MOST_USES_OF_A_NODE = 16 };
    walk->nodes = json_object_get(root, "Nodes");
    walk->functions = json_object_get(root, "Functions");
    walk->visits_left = MOST_USES_OF_A_NODE * json_array_size(walk->nodes);
    const json_t *categories = json_object_get(root, "Categories");
    if (!json_is_array(walk->nodes) || !json_is_array(categories))
        profile_refuse(walk->profile, "it lacks its Nodes or its Categories");
    for (size_t i = 0; i < json_array_size(categories); i++) {
        const json_t *category = json_array_get(categories, i);
        push(walk, look_up(walk->nodes, json_object_get(category, "NodeId")), NO_CALL,
             (struct function){json_member_text(category, "Name")});
    }
}

void luau_json_read(struct profile *profile)
{
    uint32_t metric = profile_time_metric(profile);
    json_t *root = document_load(profile);
    double version = json_member_number(root, "Version");
    struct luau_walk walk = {.profile = profile};
    if (version == 1)
        push_keyed_children(&walk, (struct pending){root, NO_CALL});
    else if (version == 2)
        push_categories(&walk, root);
    else
        profile_refuse(profile, "its Version is %g, and only 1 and 2 are known", version);

    while (walk.pending.count && !error_is_set(profile->err)) {
        struct pending next = walk.pending.at[--walk.pending.count];
        double self = json_member_number(next.node, "TotalDuration") -
                      (version == 1 ? push_keyed_children : push_listed_children)(&walk, next);
        profile_add(profile, metric, NO_TIME, NONE, next.call, profile_number(MAX_OF(self, 0)));
    }
    vec_free(&walk.pending);
    json_decref(root);
}
