#include "ingest/import.h"

#include "base/text.h"

const char *import_text(struct import *import, struct bytes text)
{
    text.size = MIN_OF(text.size, (size_t)MAX_NAME_SIZE);
    text = bytes_cut(&text, '\0');
    uint32_t index = intern_find(&import->texts, text);
    if (index == NONE) {
        struct buf valid = {0};
        text_add_valid(&valid, text);
        if (buf_check(&valid, import->err))
            index = intern_add(&import->texts, buf_bytes(&valid), import->err);
        buf_destroy(&valid);
    }
    return index == NONE ? "" : intern_text(&import->texts, index);
}

const char *import_format(struct import *import, const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    buf_check(&text, import->err);
    const char *kept = import_text(import, buf_bytes(&text));
    buf_destroy(&text);
    return kept;
}

void *import_unpack(struct import *import, const ProtobufCMessageDescriptor *type,
                    struct bytes bytes)
{
    void *message = proto_unpack(type, bytes, import->err);
    if (!message)
        stats_add(import, STAT_MALFORMED_MESSAGE, STAT_NO_INDEX, 1);
    return message;
}
