/* Perfetto differences totals by callsite, whatever the heap, and drops samples whose totals fell.
 * We difference by callstack id within one heap, and follow restarts. The rows are the same for
 * ordinary traces, and right where two heaps or processes share stacks. */
#include "ingest/native/ledger.h"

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

static void note_change(struct ledger *ledger, uint32_t index, struct amounts amounts)
{
    struct ledger_stack *stack = &ledger->stacks.at[index];
    if (stack->change == NONE) {
        struct ledger_change change = {stack->callsite, index};
        if (!vec_push(&ledger->changes, change, ledger->tables->err))
            return;
        stack->change = (uint32_t)ledger->changes.count - 1;
    }
    amounts_add(&ledger->changes.at[stack->change].amounts, amounts);
}

/* Perfetto's table has a row for what was allocated, and another for what was freed. */
static void book(struct ledger *ledger, uint32_t stack, struct amounts change)
{
    struct rows *rows = &ledger->tables->allocations;
    uint32_t callsite = ledger->stacks.at[stack].callsite;
    bool allocated = change.allocated_bytes || change.allocated_count;
    bool freed = change.freed_bytes || change.freed_count;
    if (allocated)
        ROWS_ADD(rows, ledger->dump_id, callsite, change.allocated_count, change.allocated_bytes);
    if (freed)
        ROWS_ADD(rows, ledger->dump_id, callsite, -change.freed_count, -change.freed_bytes);
    if (allocated || freed)
        note_change(ledger, stack, change);
}

void ledger_begin(struct ledger *ledger, uint32_t dump_id, const struct dump *dump, uint32_t source)
{
    ledger->is_open = true;
    ledger->dump_id = dump_id;
    ledger->dump_number = dump->number;
    ledger->kind = dump->kind;
    if (source == ledger->source)
        return;

    /* What the last profile left live can no longer be followed, so it leaves the books. */
    for (uint32_t i = 0; dump->kind != DUMP_ALLOCATIONS && i < ledger->stacks.count; i++) {
        const struct ledger_stack *stack = &ledger->stacks.at[i];
        if (stack->live_bytes || stack->live_count)
            note_change(ledger, i, (struct amounts){0, 0, stack->live_bytes, stack->live_count});
    }
    ledger->source = source;
    ledger->entries.count = 0;
    map_clear(&ledger->entry_by_id);
}

static uint32_t find_stack(struct ledger *ledger, uint32_t callsite)
{
    uint32_t next = (uint32_t)ledger->stacks.count;
    if (!vec_reserve(&ledger->stacks, 1, ledger->tables->err))
        return NONE;
    uint32_t index =
        map_get_or_add(&ledger->stack_by_callsite, callsite, next, ledger->tables->err);
    if (index == next)
        ledger->stacks.at[ledger->stacks.count++] = (struct ledger_stack){callsite, .change = NONE};
    return index;
}

static struct ledger_entry *find_entry(struct ledger *ledger, uint64_t id, uint32_t callsite)
{
    struct error *err = ledger->tables->err;
    uint32_t next = (uint32_t)ledger->entries.count;
    if (!vec_reserve(&ledger->entries, 1, err))
        return NULL;
    uint32_t index = map_get_or_add(&ledger->entry_by_id, id, next, err);
    if (index == NONE)
        return NULL;
    ledger->entries.count += index == next;

    /* Android 10's ids are addresses, so one can come back as another stack. */
    struct ledger_entry *entry = &ledger->entries.at[index];
    if (index == next || entry->stack == NONE ||
        ledger->stacks.at[entry->stack].callsite != callsite)
        *entry = (struct ledger_entry){.stack = find_stack(ledger, callsite)};
    return entry->stack == NONE ? NULL : entry;
}

bool ledger_add(struct ledger *ledger, const struct sample *sample, uint32_t callsite)
{
    struct ledger_entry *entry = find_entry(ledger, sample->callstack_id, callsite);
    if (!entry)
        return true;
    struct amounts before = entry->totals;
    struct amounts change = amounts_since(sample->totals, before);
    bool fell = change.allocated_bytes < 0 || change.allocated_count < 0 ||
                change.freed_bytes < 0 || change.freed_count < 0;
    bool was_empty = live_bytes(before) == 0 && live_count(before) == 0;

    if (ledger->kind == DUMP_PEAK) {
        int64_t bytes = change.allocated_bytes, count = change.allocated_count;
        change = (struct amounts){MAX_OF(bytes, 0), MAX_OF(count, 0), MAX_OF(-bytes, 0),
                                  MAX_OF(-count, 0)};
    } else if (fell || (was_empty && entry->dump_number + 1 < ledger->dump_number)) {
        /* heapprofd forgets a stack that holds nothing, and counts from zero if it returns. */
        change = sample->totals;
        change.freed_bytes += live_bytes(before);
        change.freed_count += live_count(before);
    }
    if (ledger->kind == DUMP_ALLOCATIONS) /* ART reports no frees: these are reused addresses */
        change.freed_bytes = change.freed_count = 0;

    entry->totals = sample->totals;
    entry->dump_number = ledger->dump_number;
    book(ledger, entry->stack, change);
    return !fell || was_empty || ledger->kind == DUMP_PEAK;
}

void ledger_free_unlisted(struct ledger *ledger)
{
    for (size_t i = 0; ledger->kind == DUMP_STACKS && i < ledger->entries.count; i++) {
        struct ledger_entry *entry = &ledger->entries.at[i];
        if (entry->dump_number != ledger->dump_number && entry->stack != NONE) {
            book(ledger, entry->stack,
                 (struct amounts){0, 0, live_bytes(entry->totals), live_count(entry->totals)});
            entry->totals = (struct amounts){0};
        }
    }
}

static void write_span(struct ledger *ledger, const struct ledger_stack *stack, uint32_t last_dump)
{
    if ((stack->live_bytes || stack->live_count) && stack->live_since <= last_dump)
        ROWS_ADD(&ledger->tables->spans, ledger->id, stack->callsite, stack->live_since, last_dump,
                 stack->live_bytes, stack->live_count);
}

static int compare_callsites(const void *a, const void *b)
{
    const struct ledger_change *one = a, *other = b;
    return COMPARE(one->callsite, other->callsite);
}

void ledger_end(struct ledger *ledger, struct dump *dump)
{
    vec_sort(&ledger->changes, compare_callsites);
    for (size_t i = 0; i < ledger->changes.count; i++) {
        struct ledger_stack *stack = &ledger->stacks.at[ledger->changes.at[i].stack];
        struct amounts change = ledger->changes.at[i].amounts;
        ROWS_ADD(&ledger->tables->changes, ledger->dump_id, stack->callsite, change.allocated_bytes,
                 change.allocated_count, change.freed_bytes, change.freed_count);
        amounts_add(&ledger->sum, change);
        stack->change = NONE;
        if (live_bytes(change) || live_count(change)) {
            write_span(ledger, stack, ledger->dump_number - 1);
            stack->live_since = ledger->dump_number;
            stack->live_bytes += live_bytes(change);
            stack->live_count += live_count(change);
        }
    }
    ledger->changes.count = 0;
    ledger->is_open = false;

    dump->live_bytes = live_bytes(ledger->sum);
    dump->live_count = live_count(ledger->sum);
    dump->allocated_bytes = ledger->sum.allocated_bytes;
    dump->allocated_count = ledger->sum.allocated_count;
}

void ledger_finish(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->stacks.count; i++)
        write_span(ledger, &ledger->stacks.at[i], ledger->dump_count);
    vec_free(&ledger->entries);
    vec_free(&ledger->stacks);
    vec_free(&ledger->changes);
    map_destroy(&ledger->entry_by_id);
    map_destroy(&ledger->stack_by_callsite);
}
