/* Perfetto differences totals by callsite, whatever the heap, and drops samples whose totals fell.
 * We difference by callstack id within one heap, and follow restarts. The rows are the same for
 * ordinary traces, and right where two heaps or processes share stacks. */
#include "ingest/native/heap_tracker.h"

static void amounts_add(struct amounts *to, struct amounts more)
{
    to->allocated_bytes += more.allocated_bytes;
    to->allocated_count += more.allocated_count;
    to->freed_bytes += more.freed_bytes;
    to->freed_count += more.freed_count;
}

static struct amounts amounts_since(struct amounts now, struct amounts before)
{
    return (struct amounts){
        now.allocated_bytes - before.allocated_bytes, now.allocated_count - before.allocated_count,
        now.freed_bytes - before.freed_bytes, now.freed_count - before.freed_count};
}

static int64_t live_bytes(struct amounts amounts)
{
    return amounts.allocated_bytes - amounts.freed_bytes;
}

static int64_t live_count(struct amounts amounts)
{
    return amounts.allocated_count - amounts.freed_count;
}

static void note_change(struct heap_tracker *tracker, uint32_t index, struct amounts amounts)
{
    struct tracker_stack *stack = &tracker->stacks.at[index];
    if (stack->change == NONE) {
        struct tracker_change change = {stack->callsite, index};
        if (!vec_push(&tracker->changes, change, tracker->tables->err))
            return;
        stack->change = (uint32_t)tracker->changes.count - 1;
    }
    amounts_add(&tracker->changes.at[stack->change].amounts, amounts);
}

/* Perfetto's table has a row for what was allocated, and another for what was freed. */
static void book(struct heap_tracker *tracker, uint32_t stack, struct amounts change)
{
    struct rows *rows = &tracker->tables->allocations;
    uint32_t callsite = tracker->stacks.at[stack].callsite;
    bool allocated = change.allocated_bytes || change.allocated_count;
    bool freed = change.freed_bytes || change.freed_count;
    if (allocated)
        ROWS_ADD(rows, tracker->dump_id, callsite, change.allocated_count, change.allocated_bytes);
    if (freed)
        ROWS_ADD(rows, tracker->dump_id, callsite, -change.freed_count, -change.freed_bytes);
    if (allocated || freed)
        note_change(tracker, stack, change);
}

void heap_tracker_begin(struct heap_tracker *tracker, uint32_t dump_id, const struct dump_row *dump,
                        uint32_t source)
{
    tracker->is_open = true;
    tracker->dump_id = dump_id;
    tracker->dump_number = dump->number;
    tracker->kind = dump->kind;
    if (source == tracker->source)
        return;

    /* What the last profile left live can no longer be followed, so it leaves the books. */
    for (uint32_t i = 0; dump->kind != DUMP_ALLOCATIONS && i < tracker->stacks.count; i++) {
        const struct tracker_stack *stack = &tracker->stacks.at[i];
        if (stack->live_bytes || stack->live_count)
            note_change(tracker, i, (struct amounts){0, 0, stack->live_bytes, stack->live_count});
    }
    tracker->source = source;
    tracker->entries.count = 0;
    map_clear(&tracker->entry_by_id);
}

static uint32_t find_stack(struct heap_tracker *tracker, uint32_t callsite)
{
    uint32_t next = (uint32_t)tracker->stacks.count;
    if (!vec_reserve(&tracker->stacks, 1, tracker->tables->err))
        return NONE;
    uint32_t index =
        map_get_or_add(&tracker->stack_by_callsite, callsite, next, tracker->tables->err);
    if (index == next)
        tracker->stacks.at[tracker->stacks.count++] =
            (struct tracker_stack){callsite, .change = NONE};
    return index;
}

static struct tracker_entry *find_entry(struct heap_tracker *tracker, uint64_t id,
                                        uint32_t callsite)
{
    struct error *err = tracker->tables->err;
    uint32_t next = (uint32_t)tracker->entries.count;
    if (!vec_reserve(&tracker->entries, 1, err))
        return NULL;
    uint32_t index = map_get_or_add(&tracker->entry_by_id, id, next, err);
    if (index == NONE)
        return NULL;
    tracker->entries.count += index == next;

    /* Android 10's ids are addresses, so one can come back as another stack. */
    struct tracker_entry *entry = &tracker->entries.at[index];
    if (index == next || entry->stack == NONE ||
        tracker->stacks.at[entry->stack].callsite != callsite)
        *entry = (struct tracker_entry){.stack = find_stack(tracker, callsite)};
    return entry->stack == NONE ? NULL : entry;
}

bool heap_tracker_add(struct heap_tracker *tracker, const struct sample *sample, uint32_t callsite)
{
    struct tracker_entry *entry = find_entry(tracker, sample->callstack_id, callsite);
    if (!entry)
        return true;
    struct amounts before = entry->totals;
    struct amounts change = amounts_since(sample->totals, before);
    bool fell = change.allocated_bytes < 0 || change.allocated_count < 0 ||
                change.freed_bytes < 0 || change.freed_count < 0;
    bool was_empty = live_bytes(before) == 0 && live_count(before) == 0;

    if (tracker->kind == DUMP_PEAK) {
        int64_t bytes = change.allocated_bytes, count = change.allocated_count;
        change = (struct amounts){MAX_OF(bytes, 0), MAX_OF(count, 0), MAX_OF(-bytes, 0),
                                  MAX_OF(-count, 0)};
    } else if (fell || (was_empty && entry->dump_number + 1 < tracker->dump_number)) {
        /* heapprofd forgets a stack that holds nothing, and counts from zero if it returns. */
        change = sample->totals;
        change.freed_bytes += live_bytes(before);
        change.freed_count += live_count(before);
    }
    if (tracker->kind == DUMP_ALLOCATIONS) /* ART reports no frees: these are reused addresses */
        change.freed_bytes = change.freed_count = 0;

    entry->totals = sample->totals;
    entry->dump_number = tracker->dump_number;
    book(tracker, entry->stack, change);
    return !fell || was_empty || tracker->kind == DUMP_PEAK;
}

void heap_tracker_free_unlisted(struct heap_tracker *tracker)
{
    for (size_t i = 0; tracker->kind == DUMP_STACKS && i < tracker->entries.count; i++) {
        struct tracker_entry *entry = &tracker->entries.at[i];
        if (entry->dump_number != tracker->dump_number && entry->stack != NONE) {
            book(tracker, entry->stack,
                 (struct amounts){0, 0, live_bytes(entry->totals), live_count(entry->totals)});
            entry->totals = (struct amounts){0};
        }
    }
}

static void write_span(struct heap_tracker *tracker, const struct tracker_stack *stack,
                       uint32_t last_dump)
{
    if ((stack->live_bytes || stack->live_count) && stack->live_since <= last_dump)
        ROWS_ADD(&tracker->tables->spans, tracker->id, stack->callsite, stack->live_since,
                 last_dump, stack->live_bytes, stack->live_count);
}

static int compare_callsites(const void *a, const void *b)
{
    const struct tracker_change *one = a, *other = b;
    return COMPARE(one->callsite, other->callsite);
}

void heap_tracker_end(struct heap_tracker *tracker, struct dump_row *dump)
{
    vec_sort(&tracker->changes, compare_callsites);
    for (size_t i = 0; i < tracker->changes.count; i++) {
        struct tracker_stack *stack = &tracker->stacks.at[tracker->changes.at[i].stack];
        struct amounts change = tracker->changes.at[i].amounts;
        ROWS_ADD(&tracker->tables->changes, tracker->dump_id, stack->callsite,
                 change.allocated_bytes, change.allocated_count, change.freed_bytes,
                 change.freed_count);
        amounts_add(&tracker->sum, change);
        stack->change = NONE;
        if (live_bytes(change) || live_count(change)) {
            write_span(tracker, stack, tracker->dump_number - 1);
            stack->live_since = tracker->dump_number;
            stack->live_bytes += live_bytes(change);
            stack->live_count += live_count(change);
        }
    }
    tracker->changes.count = 0;
    tracker->is_open = false;

    dump->live_bytes = live_bytes(tracker->sum);
    dump->live_count = live_count(tracker->sum);
    dump->allocated_bytes = tracker->sum.allocated_bytes;
    dump->allocated_count = tracker->sum.allocated_count;
}

void heap_tracker_finish(struct heap_tracker *tracker)
{
    for (size_t i = 0; i < tracker->stacks.count; i++)
        write_span(tracker, &tracker->stacks.at[i], tracker->dump_count);
    vec_free(&tracker->entries);
    vec_free(&tracker->stacks);
    vec_free(&tracker->changes);
    map_destroy(&tracker->entry_by_id);
    map_destroy(&tracker->stack_by_callsite);
}
