#include "ingest/stacks/interned.h"

#include "base/wire.h"

enum { FIELD_ID = 1 };

void dictionary_define(struct dictionary *dictionary, enum definition_kind kind,
                       struct bytes message, struct error *err)
{
    struct wire_field field;
    uint64_t id = 0;
    for (struct wire in = wire_open(message); !id && wire_next(&in, &field);)
        id = field.number == FIELD_ID ? field.value : 0;

    uint32_t next = (uint32_t)dictionary->definitions.count;
    if (!vec_reserve(&dictionary->definitions, 1, err) ||
        map_get_or_add(&dictionary->by_id[kind], id, next, err) != next)
        return;
    dictionary->definitions.at[dictionary->definitions.count++] =
        (struct definition){dictionary->storage.size, (uint32_t)message.size, kind, NONE, NONE};
    buf_add_bytes(&dictionary->storage, message);
    buf_check(&dictionary->storage, err);
}

void dictionary_clear(struct dictionary *dictionary)
{
    buf_destroy(&dictionary->storage);
    vec_free(&dictionary->definitions);
    for (size_t kind = 0; kind < DEFINITION_KINDS; kind++)
        map_destroy(&dictionary->by_id[kind]);
    map_destroy(&dictionary->other_rows);
}

struct dictionary *interned_find(struct interned *interned, const struct packet *packet)
{
    uint32_t index = map_get(&interned->by_writer, packet_writer(packet));
    if (index != NONE)
        return interned->dictionaries.at[index];

    index = (uint32_t)interned->dictionaries.count;
    struct dictionary *dictionary = mem_new(1, sizeof *dictionary, interned->context->err);
    if (!dictionary || !vec_push(&interned->dictionaries, dictionary, interned->context->err)) {
        free(dictionary);
        return NULL;
    }
    dictionary->serial = ++interned->serial;
    map_set(&interned->by_writer, packet_writer(packet), index, interned->context->err);
    return dictionary;
}

/* What a field of a packet's interned data defines. Most belong to other kinds of tracing. */
static enum definition_kind kind_of_field(uint32_t number)
{
    static const uint32_t fields[DEFINITION_KINDS] = {
        [DEFINE_NAME] = 5,     [DEFINE_PATH] = 17, [DEFINE_BUILD_ID] = 16, [DEFINE_SOURCE] = 18,
        [DEFINE_MAPPING] = 19, [DEFINE_FRAME] = 6, [DEFINE_CALLSTACK] = 7,
    };
    enum definition_kind kind = 0;
    while (kind < DEFINITION_KINDS && fields[kind] != number)
        kind++;
    return kind;
}

/* Perfetto ignores every definition that follows a loss. They are sound, so we keep them. */
void interned_read(struct interned *interned, const struct packet *packet)
{
    uint32_t index =
        packet->clears_state ? map_get(&interned->by_writer, packet_writer(packet)) : NONE;
    if (index != NONE) {
        dictionary_clear(interned->dictionaries.at[index]);
        interned->dictionaries.at[index]->serial = ++interned->serial;
    }

    struct dictionary *dictionary = NULL;
    struct wire_field field;
    for (struct wire in = wire_open(packet->interned); wire_next(&in, &field);) {
        enum definition_kind kind = kind_of_field(field.number);
        if (kind == DEFINITION_KINDS)
            continue;
        dictionary = dictionary ? dictionary : interned_find(interned, packet);
        if (dictionary)
            dictionary_define(dictionary, kind, field.bytes, interned->context->err);
    }
}

void interned_finish(struct interned *interned)
{
    for (size_t i = 0; i < interned->dictionaries.count; i++) {
        dictionary_clear(interned->dictionaries.at[i]);
        free(interned->dictionaries.at[i]);
    }
    vec_free(&interned->dictionaries);
    map_destroy(&interned->by_writer);
}
