#include "tracecfg/tracecfg.h"

#include "base/prototext.h"
#include "base/text.h"
#include "tracecfg/check.h"

static void forget_message(struct tracecfg *config)
{
    tracecfg_summary_destroy(&config->summary);
    proto_free(config->message);
    config->message = NULL;
}

void tracecfg_destroy(struct tracecfg *config)
{
    forget_message(config);
    buf_destroy(&config->bytes);
    buf_destroy(&config->notes);
}

bool tracecfg_refresh(struct tracecfg *config, struct error *err)
{
    forget_message(config);
    if (!buf_check(&config->bytes, err))
        return false;
    config->message = proto_unpack(&cfg__trace_config__descriptor, buf_bytes(&config->bytes), err);
    if (!config->message) {
        error_set(err, ERROR_INPUT, "it is not a TraceConfig, in text or in binary");
        return error_advise(err, "'heaplapse config APP' shows what one looks like.");
    }
    return tracecfg_summarize(&config->summary, config->message, err);
}

/* The first byte tells nothing, since a binary config starts with a line feed. But the tags of its
 * buffers' sizes and of its data sources are control characters. */
static bool is_text(struct bytes content)
{
    for (size_t i = 0; i < content.size; i++)
        if (content.data[i] < '\t' || (content.data[i] > '\r' && content.data[i] < ' '))
            return false;
    return true;
}

bool tracecfg_read(struct tracecfg *config, struct bytes content,
                   const struct tracecfg_device *device, struct error *err)
{
    *config = (struct tracecfg){0};
    struct buf text = {0};
    bool ok = true;
    if (text_is_utf16(content) || is_text(content))
        ok = text_decode(&text, content, err) &&
             prototext_parse(&cfg__trace_config__descriptor, buf_bytes(&text), &config->bytes, err);
    else
        buf_add_bytes(&config->bytes, content);
    buf_destroy(&text);
    return ok && tracecfg_refresh(config, err) && tracecfg_check(config, AUTHOR_USER, device, err);
}

size_t tracecfg_add_text(struct buf *out, const struct tracecfg *config)
{
    Cfg__TraceConfig rest = *config->message;
    size_t unknown_count = 0;
    for (size_t i = 0; i < rest.n_buffers; i++)
        unknown_count += prototext_write(out, "buffers", config->summary.buffers.at[i].label,
                                         &rest.buffers[i]->base);
    rest.n_buffers = 0;
    return unknown_count + prototext_write(out, NULL, NULL, &rest.base);
}

/* Protobuf reads two messages end to end as one, in which the later value wins. So a change is
 * appended, and what we do not understand of a user's config stays as it was. */
static bool amend(struct tracecfg *config, const Cfg__TraceConfig *change, struct error *err)
{
    proto_pack(&config->bytes, &change->base);
    return tracecfg_refresh(config, err);
}

bool tracecfg_set_duration(struct tracecfg *config, int64_t duration, struct error *err)
{
    if (duration > MAX_DURATION || (duration && duration < MILLISECOND))
        return error_set(err, ERROR_USAGE, "--duration must be from 1 ms to 7 days");
    Cfg__TraceConfig change = CFG__TRACE_CONFIG__INIT;
    Cfg__Triggers triggers = CFG__TRIGGERS__INIT;
    if (config->summary.has_triggers) {
        PROTO_SET(&triggers, trigger_timeout_ms,
                  (uint32_t)((duration ? duration : MAX_DURATION) / MILLISECOND));
        change.trigger_config = &triggers;
    } else {
        PROTO_SET(&change, duration_ms, (uint32_t)(duration / MILLISECOND));
    }
    return amend(config, &change, err);
}
