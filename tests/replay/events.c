#include "events.h"

#include "phone/clock.h"

#include <stdio.h>

/* A dashboard polls for hours, so the oldest events are forgotten. */
enum { EVENT_LIMIT = 50000 };

static VEC(json_t *) events;

static void forget(size_t count)
{
    for (size_t i = 0; i < events.count; i++)
        if (i < count)
            json_decref(events.at[i]);
        else
            events.at[i - count] = events.at[i];
    events.count -= count;
}

void event_add(const char *kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_t *event = json_vpack_ex(NULL, 0, format, args);
    va_end(args);
    must(event);
    json_object_set_new(event, "kind", json_string(kind));
    json_object_set_new(event, "ts", json_integer(boot_time()));
    if (events.count == EVENT_LIMIT)
        forget(EVENT_LIMIT / 2);
    PUSH(&events, event);
}

void event_add_violation(const char *format, ...)
{
    char text[256];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    event_add("violation", "{so}", "text", json_of_text(text));
}

json_t *events_list(const char *kind)
{
    json_t *list = json_array();
    for (size_t i = 0; i < events.count; i++)
        if (!kind || same(json_string_value(json_object_get(events.at[i], "kind")), kind))
            json_array_append(list, events.at[i]);
    return list;
}

void events_destroy(void)
{
    forget(events.count);
    vec_free(&events);
}

json_t *json_of_hex(struct bytes bytes)
{
    struct buf hex = {0};
    buf_add_hex(&hex, bytes);
    json_t *text = json_string(buf_text(&hex));
    buf_destroy(&hex);
    return text;
}
