/* The stacks of a native heap over a window, and the causes that they are put down to. */
#pragma once

#include "analysis/history.h"
#include "analysis/leaks/search.h"

/* What a stack did between one point of the window and the next. */
struct stack_delta {
    uint32_t point;
    int64_t size, allocated, samples;
};

struct stack {
    uint32_t node;       /* its last frame, in the history */
    uint32_t source;     /* the node of the function that it is put down to */
    uint32_t first, end; /* its deltas */
    uint32_t cause;      /* or NONE */
    int64_t growth;      /* from the first point to the last */
    int64_t allocated;   /* in that time */
    bool is_large;       /* enough to be judged alone; if not, its behaviour means little */
    enum behaviour behaviour;
};

struct cause {
    uint32_t frame;  /* of the function that it is named for; NONE once another has absorbed it */
    u32_vec members; /* stacks */
    int64_t growth;
};

struct stack_set {
    const struct search *search;
    const struct history *history;
    VEC(struct stack) stacks;
    VEC(struct cause) causes;
    struct stack_delta *deltas;
    uint8_t *ranks;        /* by frame: how good a name it makes */
    int64_t *live, *freed; /* by point: the series last judged */
};

bool stack_set_init(struct stack_set *set, const struct search *search,
                    const struct history *history, struct error *err);
/* Call it after a failed init too. */
void stack_set_destroy(struct stack_set *set);

/* Judges some stacks as one series, which it leaves in `set->live`. */
struct trend stacks_judge(struct stack_set *set, const uint32_t *members, size_t count);

/* Whether it is code that allocates on behalf of whoever calls it. */
bool frame_is_allocation_helper(const struct frame *frame);

/* The innermost function of the app's at or above `node`; failing that, the innermost that does
 * more than hand out memory; failing that, NONE. */
uint32_t stacks_find_source(const struct stack_set *set, uint32_t node);
bool stacks_is_app_frame(const struct stack_set *set, uint32_t frame);

/* Puts stacks down to a new cause. Any cause that had one of them is absorbed whole. */
bool stacks_blame(struct stack_set *set, uint32_t frame, const uint32_t *members, size_t count,
                  struct error *err);

/* Gives a suspect the name of `frame`, and the path of the member that grew most. */
bool stacks_describe(const struct stack_set *set, struct suspect *suspect, uint32_t frame,
                     const uint32_t *members, size_t count, struct error *err);

static inline const struct history_node *stacks_node(const struct stack_set *set, uint32_t node)
{
    return &set->history->nodes.at[node];
}

/* Whether it gives back what it takes, in amounts that would hide a small leak. */
static inline bool stack_is_transient(const struct stack *stack)
{
    return stack->is_large && stack->behaviour != BEHAVIOUR_GROWING &&
           stack->behaviour != BEHAVIOUR_LEVELLED;
}

/* How many equal parts some positive amounts are worth: 1 if one is far larger than the rest. */
struct evenness {
    double sum, squares;
};

static inline void evenness_add(struct evenness *evenness, int64_t amount)
{
    if (amount > 0) {
        evenness->sum += (double)amount;
        evenness->squares += (double)amount * (double)amount;
    }
}

static inline double evenness_parts(struct evenness evenness)
{
    return evenness.squares > 0 ? evenness.sum * evenness.sum / evenness.squares : 0;
}
