#include "ingest/core/context.h"

#include "base/text.h"

bool context_renew_allowance(struct context *context)
{
    const struct source *source = context->profile_source;
    context->allowance = limit_allowance(source ? source->offset + source_bytes(source).size
                                                : context->packets_size);
    return limit_check_allowance(context->spent, context->allowance, context->err);
}

const char *context_text(struct context *context, struct bytes text)
{
    if (!limit_check_name(text, context->err) || !context_spend(context, text.size))
        return "";
    text = bytes_cut(&text, '\0');
    uint32_t index = intern_find(&context->texts, text);
    if (index == NONE) {
        struct buf valid = {0};
        text_add_valid(&valid, text);
        if (buf_check(&valid, context->err))
            index = intern_add(&context->texts, buf_bytes(&valid), context->err);
        buf_destroy(&valid);
    }
    return index == NONE ? "" : intern_text(&context->texts, index);
}

const char *context_format(struct context *context, const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    buf_check(&text, context->err);
    const char *kept = context_text(context, buf_bytes(&text));
    buf_destroy(&text);
    return kept;
}

void *context_unpack(struct context *context, const ProtobufCMessageDescriptor *type,
                     struct bytes bytes)
{
    void *message = proto_unpack(type, bytes, context->err);
    if (!message)
        stats_add(&context->stats, STAT_MALFORMED_MESSAGE, STAT_NO_INDEX, 1);
    return message;
}
