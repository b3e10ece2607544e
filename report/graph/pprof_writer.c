#include "report/graph/pprof_writer.h"

#include "base/text.h"
#include "base/wire.h"

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_COMMENT = 13,
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUE = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_TEXT = 2 };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_SYSTEM_NAME = 3, FUNCTION_FILE = 4 };

/* Moves a finished message into the one around it. */
static void nest(struct buf *outer, uint32_t field, struct buf *inner)
{
    wire_add_bytes(outer, field, buf_bytes(inner));
    outer->failed |= inner->failed;
    inner->size = 0;
}

static uint32_t add_string(struct pprof_writer *pprof, const char *text)
{
    uint32_t next = intern_count(&pprof->strings);
    uint32_t index = intern_add_text(&pprof->strings, text, pprof->err);
    if (index == next) {
        text_add_valid(&pprof->part, bytes_of_text(text));
        nest(pprof->out, PROFILE_STRING, &pprof->part);
    }
    return index;
}

uint32_t pprof_add_mapping(struct pprof_writer *pprof, const char *library)
{
    uint32_t file = add_string(pprof, library);
    uint32_t next = (uint32_t)pprof->mappings.count + 1;
    uint32_t id = map_get_or_add(&pprof->mappings, file, next, pprof->err);
    if (id == next) {
        wire_add_number(&pprof->message, MAPPING_ID, id);
        wire_add_number(&pprof->message, MAPPING_FILE, file);
        wire_add_number(&pprof->message, MAPPING_HAS_FUNCTIONS, true);
        nest(pprof->out, PROFILE_MAPPING, &pprof->message);
    }
    return id;
}

void pprof_writer_init(struct pprof_writer *pprof, struct buf *out, struct error *err)
{
    *pprof = (struct pprof_writer){.out = out, .err = err};
    add_string(pprof, "");
}

void pprof_writer_destroy(struct pprof_writer *pprof)
{
    intern_destroy(&pprof->strings);
    map_destroy(&pprof->mappings);
    buf_destroy(&pprof->message);
    buf_destroy(&pprof->part);
}

void pprof_add_sample_type(struct pprof_writer *pprof, const char *name, const char *unit)
{
    wire_add_number(&pprof->message, TYPE_NAME, add_string(pprof, name));
    wire_add_number(&pprof->message, TYPE_UNIT, add_string(pprof, unit));
    nest(pprof->out, PROFILE_SAMPLE_TYPE, &pprof->message);
}

void pprof_add_comment(struct pprof_writer *pprof, const char *text)
{
    wire_add_number(pprof->out, PROFILE_COMMENT, add_string(pprof, text));
}

void pprof_add_location(struct pprof_writer *pprof, uint32_t id,
                        const struct pprof_location *location)
{
    uint32_t mapping = pprof_add_mapping(pprof, location->library);

    struct buf *message = &pprof->message;
    wire_add_number(message, FUNCTION_ID, id);
    wire_add_number(message, FUNCTION_NAME, add_string(pprof, location->name));
    /* Where the two names are equal, pprof cuts whatever is in brackets, even from a Java class. */
    if (location->full_name && strcmp(location->name, location->full_name) != 0)
        wire_add_number(message, FUNCTION_SYSTEM_NAME, add_string(pprof, location->full_name));
    if (location->file)
        wire_add_number(message, FUNCTION_FILE, add_string(pprof, location->file));
    nest(pprof->out, PROFILE_FUNCTION, message);

    wire_add_number(message, LOCATION_ID, id);
    wire_add_number(message, LOCATION_MAPPING, mapping);
    wire_add_number(&pprof->part, LINE_FUNCTION, id);
    if (location->file)
        wire_add_number(&pprof->part, LINE_NUMBER, location->line);
    nest(message, LOCATION_LINE, &pprof->part);
    nest(pprof->out, PROFILE_LOCATION, message);
}

void pprof_add_sample(struct pprof_writer *pprof, struct bytes locations, const uint64_t *values,
                      size_t count, bool is_base)
{
    wire_add_bytes(&pprof->message, SAMPLE_LOCATIONS, locations);
    for (size_t i = 0; i < count; i++)
        wire_add_number(&pprof->message, SAMPLE_VALUE, values[i]);
    if (is_base) {
        uint32_t key = add_string(pprof, "pprof::base"), text = add_string(pprof, "true");
        wire_add_number(&pprof->part, LABEL_KEY, key);
        wire_add_number(&pprof->part, LABEL_TEXT, text);
        nest(&pprof->message, SAMPLE_LABEL, &pprof->part);
    }
    nest(pprof->out, PROFILE_SAMPLE, &pprof->message);
}
