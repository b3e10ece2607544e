#include "base/prototext.h"
#include "base/text.h"
#include "base/wire.h"

#include <assert.h>
#include <inttypes.h>

struct write_level {
    const ProtobufCMessageDescriptor *type;
    struct wire in;
};

static void add_string(struct buf *out, struct bytes text)
{
    buf_add_char(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        uint8_t c = text.data[i];
        if (c < ' ' || c > '~')
            buf_printf(out, "\\%03o", c);
        else
            buf_printf(out, c == '"' || c == '\\' ? "\\%c" : "%c", c);
    }
    buf_add_char(out, '"');
}

static void add_value(struct buf *out, const ProtobufCFieldDescriptor *type,
                      const struct wire_field *field)
{
    const ProtobufCEnumValue *named = NULL;
    if (type->type == PROTOBUF_C_TYPE_ENUM)
        named = protobuf_c_enum_descriptor_get_value(type->descriptor, (int)field->value);

    if (named)
        buf_add_text(out, named->name);
    else if (type->type == PROTOBUF_C_TYPE_STRING)
        add_string(out, field->bytes);
    else if (type->type == PROTOBUF_C_TYPE_BOOL)
        buf_add_text(out, field->value ? "true" : "false");
    else if (type->type == PROTOBUF_C_TYPE_INT32 || type->type == PROTOBUF_C_TYPE_ENUM)
        buf_printf(out, "%" PRId32, (int32_t)field->value);
    else
        buf_printf(out, "%" PRIu64, field->value);
}

/* Walks the packed form, which lists just the fields that are set, in order, and all alike. */
static size_t add_fields(struct buf *out, size_t indent, const ProtobufCMessageDescriptor *root,
                         struct bytes packed)
{
    struct write_level levels[PROTOTEXT_MAX_DEPTH] = {{root, wire_open(packed)}};
    size_t depth = 0, unknown_count = 0;
    for (struct wire_field field;;) {
        bool more = wire_next(&levels[depth].in, &field);
        if (!more && depth-- == 0)
            return unknown_count;
        buf_add_repeated(out, ' ', 2 * (indent + depth));
        const ProtobufCFieldDescriptor *type =
            more ? protobuf_c_message_descriptor_get_field(levels[depth].type, field.number) : NULL;
        if (!more) {
            buf_add_char(out, '}');
        } else if (!type) {
            buf_printf(out, "# field %" PRIu32 " is not shown: heaplapse does not know it",
                       field.number);
            unknown_count++;
        } else if (type->type == PROTOBUF_C_TYPE_MESSAGE) {
            assert(depth + 1 < PROTOTEXT_MAX_DEPTH);
            buf_printf(out, "%s {", type->name);
            levels[++depth] = (struct write_level){type->descriptor, wire_open(field.bytes)};
        } else {
            buf_printf(out, "%s: ", type->name);
            add_value(out, type, &field);
        }
        buf_add_char(out, '\n');
    }
}

size_t prototext_write(struct buf *out, const char *name, const char *comment,
                       const ProtobufCMessage *message)
{
    if (name) {
        buf_printf(out, "%s {", name);
        if (comment) {
            buf_add_text(out, "  # ");
            text_add_printable(out, bytes_of_text(comment));
        }
        buf_add_char(out, '\n');
    }
    struct buf packed = {0};
    proto_pack(&packed, message);
    size_t unknown_count = add_fields(out, name != NULL, message->descriptor, buf_bytes(&packed));
    out->failed |= packed.failed;
    buf_destroy(&packed);
    if (name)
        buf_add_text(out, "}\n");
    return unknown_count;
}
