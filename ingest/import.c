#include "ingest/import.h"

#include "base/text.h"

bool import_renew_allowance(struct import *import)
{
    const struct source *source = import->profile_source;
    import->allowance =
        limit_allowance(source ? source->offset + source_bytes(source).size : import->packets_size);
    return limit_check_allowance(import->spent, import->allowance, import->err);
}

const char *import_text(struct import *import, struct bytes text)
{
    if (!limit_check_name(text, import->err) || !import_spend(import, text.size))
        return "";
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
