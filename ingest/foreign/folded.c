/* Folded stacks: "outer;inner WEIGHT", one a line. */
#include "ingest/foreign/formats.h"
#include "ingest/foreign/lines.h"

#include <ctype.h>

static bool split(struct bytes line, struct bytes *stack, int64_t *weight)
{
    while (line.size && isspace(line.data[line.size - 1]))
        line.size--;
    size_t start = line.size;
    while (start > 0 && !isblank(line.data[start - 1]))
        start--;
    *stack = bytes_of(line.data, start);
    while (stack->size && isblank(stack->data[stack->size - 1]))
        stack->size--;
    return start > 0 && word_to_number(bytes_after(line, start), 1, weight);
}

bool folded_matches(struct bytes line)
{
    struct bytes stack;
    int64_t weight;
    return split(line, &stack, &weight) && stack.size && !memchr(line.data, '\0', line.size);
}

void folded_read(struct profile *profile)
{
    uint32_t metric = profile_sample_metric(profile);
    struct intern names = {0};
    u32_vec frames = {0}; /* by name */
    struct lines lines = lines_open(profile);
    for (struct bytes line, stack; lines_next(&lines, &line);) {
        int64_t weight;
        if (!split(line, &stack, &weight)) {
            lines_refuse(&lines, line, "a stack, a space and a count");
            break;
        }
        struct profile_call call = NO_CALL;
        while (stack.size && !error_is_set(profile->err)) {
            struct function function = {.name = bytes_cut(&stack, ';')};
            uint32_t name = intern_add(&names, function.name, profile->err);
            if (name < frames.count ||
                (name != NONE && vec_push(&frames, profile_frame(profile, function), profile->err)))
                call = profile_call(profile, call, frames.at[name]);
        }
        profile_add(profile, metric, NO_TIME, NONE, call, weight);
    }
    lines_close(&lines);
    intern_destroy(&names);
    vec_free(&frames);
}
