/* One walk over the tree of calls numbers the stacks, depth first. The stacks under a call are then
 * a range, so the index is no larger than the tree. */
#include "ingest/native/stack_index.h"

#include "base/buf.h"
#include "base/intern.h"
#include "base/mem.h"

#include <inttypes.h>

/* A function or a library. */
struct subject {
    uint32_t frame, position;
    bool is_library;
    uint32_t open_calls; /* on the way to where the walk is */
    u64_vec ranges;      /* first << 32 | end */
};

struct linked_call {
    uint32_t first_child, next_sibling; /* counted from 1, so that 0 is none */
    bool is_linked, is_live;
};

struct stack_index {
    sqlite3 *db;
    struct error *err;
    const u64_vec *callsites;
    struct linked_call *calls; /* by callsite, counted from 1; at 0 is the root above them */

    struct intern keys;
    VEC(struct subject) subjects; /* by key */
    u32_vec frame_subjects;       /* of each frame in turn */
    u32_vec frame_starts;         /* by frame: where its own begin among those */

    uint32_t stack_count;
};

static uint32_t parent_of(const struct stack_index *index, uint32_t call)
{
    return (uint32_t)(index->callsites->at[call - 1] >> 32) + 1;
}

/* Leaves out the calls that lead to no live bytes, which are most. */
static bool link_calls(struct stack_index *index)
{
    struct linked_call *calls = index->calls;
    sqlite3_stmt *rows = sql_query(index->db, index->err,
                                   "SELECT callsite_id + 1 FROM _stack_span WHERE callsite_id < ?",
                                   "I", (int64_t)index->callsites->count);
    while (sql_next(rows, index->err)) {
        uint32_t call = sql_index(rows, 0);
        calls[call].is_live = true;
        for (; call && !calls[call].is_linked; call = parent_of(index, call)) {
            struct linked_call *parent = &calls[parent_of(index, call)];
            calls[call].is_linked = true;
            calls[call].next_sibling = parent->first_child;
            parent->first_child = call;
        }
    }
    sqlite3_finalize(rows);
    return !error_is_set(index->err);
}

static void add_subject(struct stack_index *index, struct bytes key, struct subject subject)
{
    uint32_t number = intern_add(&index->keys, key, index->err);
    if (number == index->subjects.count)
        (void)vec_push(&index->subjects, subject, index->err);
    (void)vec_push(&index->frame_subjects, number, index->err);
}

static bool start_frames(struct stack_index *index, size_t count)
{
    while (index->frame_starts.count < count)
        if (!vec_push(&index->frame_starts, (uint32_t)index->frame_subjects.count, index->err))
            return false;
    return true;
}

/* A library's name has no slash, so it is no function's key. */
static bool read_frames(struct stack_index *index)
{
    sqlite3_stmt *rows = sql_query(index->db, index->err,
                                   "SELECT frame_id, position, library || '/' || name, library "
                                   "FROM stack_function ORDER BY 1, 2",
                                   "");
    while (sql_next(rows, index->err) && start_frames(index, (size_t)sql_index(rows, 0) + 1)) {
        uint32_t frame = sql_index(rows, 0), position = sql_index(rows, 1);
        add_subject(index, sql_bytes(rows, 2), (struct subject){frame, position});
        add_subject(index, sql_bytes(rows, 3), (struct subject){frame, position, true});
    }
    sqlite3_finalize(rows);
    return start_frames(index, index->frame_starts.count + 1) && !error_is_set(index->err);
}

/* Only the outermost call of a subject counts. Ranges that touch are one. */
static void enter(struct stack_index *index, struct subject *subject)
{
    u64_vec *ranges = &subject->ranges;
    if (subject->open_calls++ == 0 &&
        (!ranges->count || (uint32_t)vec_last(ranges) != index->stack_count))
        (void)vec_push(ranges, map_pair(index->stack_count, 0), index->err);
}

static void leave(struct stack_index *index, struct subject *subject)
{
    u64_vec *ranges = &subject->ranges;
    if (--subject->open_calls == 0)
        vec_last(ranges) = map_pair((uint32_t)(vec_last(ranges) >> 32), index->stack_count);
}

static bool pass(struct stack_index *index, uint32_t call,
                 void (*step)(struct stack_index *, struct subject *))
{
    size_t frame = (uint32_t)index->callsites->at[call - 1];
    const uint32_t *starts = index->frame_starts.at;
    if (frame + 1 < index->frame_starts.count)
        for (uint32_t i = starts[frame]; i < starts[frame + 1] && !error_is_set(index->err); i++)
            step(index, &index->subjects.at[index->frame_subjects.at[i]]);
    return !error_is_set(index->err);
}

/* The next call in the walk, or 0. It leaves those that it is done with. */
static uint32_t move_on(struct stack_index *index, uint32_t call)
{
    if (index->calls[call].first_child)
        return index->calls[call].first_child;
    for (; call && pass(index, call, leave); call = parent_of(index, call))
        if (index->calls[call].next_sibling)
            return index->calls[call].next_sibling;
    return 0;
}

static bool number_stacks(struct stack_index *index)
{
    sqlite3_stmt *insert =
        sql_query(index->db, index->err, "INSERT INTO _live_stack VALUES (?, ?)", "");
    for (uint32_t call = move_on(index, 0); call && pass(index, call, enter);
         call = move_on(index, call))
        if (index->calls[call].is_live)
            sql_rerun(insert, index->err, "xx", index->stack_count++, call - 1);
    sqlite3_finalize(insert);
    return !error_is_set(index->err);
}

static void write_ranges(const struct stack_index *index)
{
    struct buf json = {0};
    sqlite3_stmt *insert = sql_query(
        index->db, index->err, "INSERT INTO _stacks_through VALUES (NULL, ?, ?, ?, ? || ']')", "");
    for (size_t i = 0; i < index->subjects.count; i++) {
        const struct subject *subject = &index->subjects.at[i];
        json.size = 0;
        for (size_t k = 0; k < subject->ranges.count; k++)
            buf_printf(&json, "%c%" PRIu64, k ? ',' : '[', subject->ranges.at[k]);
        if (buf_check(&json, index->err) && json.size)
            sql_rerun(insert, index->err, "ixxb", subject->is_library, subject->frame,
                      subject->position, buf_bytes(&json));
    }
    sqlite3_finalize(insert);
    buf_destroy(&json);
}

bool stack_index_write(sqlite3 *db, const u64_vec *callsites, struct error *err)
{
    struct stack_index index = {db, err, callsites,
                                mem_new(callsites->count + 1, sizeof(struct linked_call), err)};
    if (index.calls && link_calls(&index) && index.calls[0].first_child && read_frames(&index) &&
        number_stacks(&index))
        write_ranges(&index);
    for (size_t i = 0; i < index.subjects.count; i++)
        vec_free(&index.subjects.at[i].ranges);
    vec_free(&index.subjects);
    vec_free(&index.frame_subjects);
    vec_free(&index.frame_starts);
    intern_destroy(&index.keys);
    free(index.calls);
    return !error_is_set(err);
}
