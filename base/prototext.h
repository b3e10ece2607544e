/* Protobuf's text form, to and from its wire form, for any message that protobuf-c describes with
 * the types that protos/config.proto uses. No I/O. */
#pragma once

#include "base/proto.h"

enum { PROTOTEXT_MAX_DEPTH = 8 };

/* Appends the wire form of `text`, which has been through text_normalize(). Fails with ERROR_INPUT,
 * naming the line. */
bool prototext_parse(const ProtobufCMessageDescriptor *type, struct bytes text, struct buf *out,
                     struct error *err);

/* Appends a message as a field, or its fields alone if `name` is NULL. A `comment`, unless NULL,
 * follows the opening brace. Returns how many fields the descriptors lack; each leaves a comment.
 */
size_t prototext_write(struct buf *out, const char *name, const char *comment,
                       const ProtobufCMessage *message);
