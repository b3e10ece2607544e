/* Turns a dictionary's definitions into rows, each once per process that uses it. */
#include "base/wire.h"
#include "ingest/stacks/interned.h"
#include "protos/heap.pb-c.h"

enum { FIELD_TEXT = 2, FIELD_FRAME_IDS = 2, TEXT_BUILD_ID_SIZE = 33 };

struct resolver {
    struct context *context;
    struct stacks *stacks;
    struct dictionary *dictionary;
    uint32_t upid;
};

/* One definition, as seen by one process. */
struct definition_lookup {
    uint32_t index; /* NONE if it was never defined */
    uint32_t row;   /* NONE if it has none yet */
};

/* A definition is read again for each process, and for each use while it cannot be resolved. */
static struct bytes message_of(const struct resolver *resolver, uint32_t index)
{
    const struct dictionary *dictionary = resolver->dictionary;
    const struct definition *definition = &dictionary->definitions.at[index];
    if (!context_spend(resolver->context, definition->size))
        return bytes_of_text("");
    return bytes_of(bytes_after(buf_bytes(&dictionary->storage), definition->offset).data,
                    definition->size);
}

static inline struct definition_lookup look_up(const struct resolver *resolver,
                                               enum definition_kind kind, uint64_t id,
                                               enum stat_id missing)
{
    const struct dictionary *dictionary = resolver->dictionary;
    uint32_t index = map_get(&dictionary->by_id[kind], id);
    if (index == NONE) {
        stats_add(&resolver->context->stats, missing, STAT_NO_INDEX, 1);
        return (struct definition_lookup){NONE, NONE};
    }
    const struct definition *definition = &dictionary->definitions.at[index];
    if (definition->upid == resolver->upid || dictionary->is_inline)
        return (struct definition_lookup){index, definition->row};
    return (struct definition_lookup){
        index, map_get(&dictionary->other_rows, map_pair(resolver->upid, index))};
}

static uint32_t remember(const struct resolver *resolver, uint32_t index, uint32_t row)
{
    struct definition *definition = &resolver->dictionary->definitions.at[index];
    if (definition->row == NONE) {
        definition->upid = resolver->upid;
        definition->row = row;
    } else if (row != NONE) {
        map_set(&resolver->dictionary->other_rows, map_pair(resolver->upid, index), row,
                resolver->context->err);
    }
    return row;
}

/* Id 0 is empty, whether or not it was defined. */
static bool find_string(const struct resolver *resolver, enum definition_kind kind, uint64_t id,
                        struct bytes *string)
{
    *string = bytes_of_text("");
    if (id == 0)
        return true;
    kind = resolver->dictionary->is_inline ? DEFINE_NAME : kind;
    uint32_t index = look_up(resolver, kind, id, STAT_INVALID_STRING).index;
    if (index == NONE)
        return false;
    struct wire_field field;
    for (struct wire in = wire_open(message_of(resolver, index)); wire_next(&in, &field);)
        if (field.number == FIELD_TEXT)
            *string = field.bytes;
    return true;
}

static const char *join_path(const struct resolver *resolver, const Heap__Mapping *message)
{
    struct buf path = {0};
    struct bytes part;
    for (size_t i = 0; i < message->n_path_ids && path.size <= MAX_NAME_SIZE &&
                       find_string(resolver, DEFINE_PATH, message->path_ids[i], &part);
         i++) {
        buf_add_char(&path, '/');
        buf_add_bytes(&path, part);
    }
    buf_check(&path, resolver->context->err);
    struct bytes joined = buf_bytes(&path);
    const char *name =
        context_text(resolver->context, bytes_after(joined, bytes_start_with(joined, "//")));
    buf_destroy(&path);
    return name;
}

static const char *spell_build_id(struct context *context, struct bytes id)
{
    if (id.size == TEXT_BUILD_ID_SIZE) /* Chrome's are text already */
        return context_text(context, id);
    struct buf hex = {0};
    buf_add_hex(&hex, bytes_of(id.data, MIN_OF(id.size, (size_t)MAX_NAME_SIZE)));
    buf_check(&hex, context->err);
    const char *text = context_text(context, buf_bytes(&hex));
    buf_destroy(&hex);
    return text;
}

static uint32_t resolve_mapping(const struct resolver *resolver, uint64_t id)
{
    struct context *context = resolver->context;
    const struct dictionary *dictionary = resolver->dictionary;
    struct definition_lookup found = look_up(resolver, DEFINE_MAPPING, id, STAT_INVALID_MAPPING);
    if (found.index == NONE || found.row != NONE)
        return found.row;

    Heap__Mapping *message =
        context_unpack(context, &heap__mapping__descriptor, message_of(resolver, found.index));
    struct bytes build_id;
    if (message && find_string(resolver, DEFINE_BUILD_ID, message->build_id, &build_id)) {
        struct mapping mapping = {
            .name = join_path(resolver, message),
            .build_id = spell_build_id(context, build_id),
            .start = message->start,
            .end = message->end,
            .exact_offset = message->exact_offset,
            .start_offset = message->start_offset,
            .load_bias = message->load_bias,
        };
        bool shared = dictionary->is_inline || message->start == message->end;
        uint64_t scope = shared ? 0 : map_pair(dictionary->serial, resolver->upid);
        found.row = stacks_add_mapping(resolver->stacks, &mapping, scope, resolver->upid);
    }
    proto_free(message);
    return remember(resolver, found.index, found.row);
}

static const char *frame_kind(struct context *context, const Heap__Frame *message)
{
    static const char *const kinds[] = {NULL,  "native", "kernel", "interpreted",
                                        "jit", "gc",     "runtime"};
    if (message->has_kind_text)
        return CONTEXT_FIELD(context, message, kind_text);
    return message->kind < COUNT_OF(kinds) ? kinds[message->kind] : NULL;
}

static uint32_t add_frame(const struct resolver *resolver, const Heap__Frame *message)
{
    struct context *context = resolver->context;
    bool is_inline = resolver->dictionary->is_inline;
    bool is_unmapped = message->mapping_id == 0 && !is_inline;
    struct bytes name, source;
    if (!find_string(resolver, DEFINE_NAME, message->name_id, &name) ||
        !find_string(resolver, DEFINE_SOURCE, message->source_id, &source))
        return NONE;

    struct frame_row frame = {
        .mapping = is_unmapped
                       ? stacks_add_named_mapping(resolver->stacks,
                                                  context_text(context, bytes_of_text("")), NONE)
                       : resolve_mapping(resolver, message->mapping_id),
        .rel_pc = is_unmapped ? 0 : message->rel_pc,
        .name = message->name_id || is_inline ? context_text(context, name) : NULL,
        .kind = frame_kind(context, message),
        .has_source = is_unmapped || message->has_source_id || message->has_line,
        .source_file = message->has_source_id ? context_text(context, source) : NULL,
        .line = cell_if(message->has_line, message->line),
    };
    return frame.mapping == NONE ? NONE : stacks_add_frame(resolver->stacks, &frame);
}

static uint32_t define_frame(const struct resolver *resolver, uint32_t index)
{
    Heap__Frame *message =
        context_unpack(resolver->context, &heap__frame__descriptor, message_of(resolver, index));
    uint32_t row = message ? add_frame(resolver, message) : NONE;
    proto_free(message);
    return remember(resolver, index, row);
}

static uint32_t resolve_frame(const struct resolver *resolver, uint64_t id)
{
    struct definition_lookup found = look_up(resolver, DEFINE_FRAME, id, STAT_INVALID_FRAME);
    return found.index == NONE || found.row != NONE ? found.row
                                                    : define_frame(resolver, found.index);
}

uint32_t dictionary_resolve(struct stacks *stacks, struct dictionary *dictionary, uint32_t upid,
                            uint64_t callstack_id)
{
    const struct resolver resolver = {stacks->context, stacks, dictionary, upid};
    struct definition_lookup found =
        look_up(&resolver, DEFINE_CALLSTACK, callstack_id, STAT_INVALID_CALLSTACK);
    if (found.index == NONE || found.row != NONE)
        return found.row;

    uint32_t callsite = NONE, depth = 0;
    struct wire_list frames = wire_list_open(message_of(&resolver, found.index), FIELD_FRAME_IDS);
    for (uint64_t id; !error_is_set(stacks->context->err) && wire_list_next(&frames, &id);
         depth++) {
        uint32_t frame = resolve_frame(&resolver, id);
        if (frame == NONE)
            return NONE;
        callsite = stacks_add_callsite(stacks, callsite, frame, depth);
    }
    stats_add(&stacks->context->stats, STAT_EMPTY_CALLSTACK, STAT_NO_INDEX, depth == 0);
    return remember(&resolver, found.index, callsite);
}

void dictionary_resolve_frames(struct stacks *stacks, struct dictionary *dictionary)
{
    const struct resolver resolver = {stacks->context, stacks, dictionary, NONE};
    for (uint32_t i = 0; i < dictionary->definitions.count && !error_is_set(stacks->context->err);
         i++)
        if (dictionary->definitions.at[i].kind == DEFINE_FRAME &&
            dictionary->definitions.at[i].row == NONE)
            define_frame(&resolver, i);
}
