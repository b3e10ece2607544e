/* After its header, a file is records of a tag, a time, a length and a body. The body of a heap
 * dump or of one of its segments is smaller records, whose lengths follow from their contents.
 * Numbers are big-endian. */
#include "ingest/hprof/records.h"

#include "heapgraph/values.h"

#define MAGIC "JAVA PROFILE 1.0"

enum { RECORD_HEADER_SIZE = 9 };

enum record_tag {
    TAG_TEXT = 0x01,
    TAG_LOAD_CLASS = 0x02,
    TAG_HEAP_DUMP = 0x0C,
    TAG_SEGMENT = 0x1C,
    TAG_END = 0x2C,
};

enum heap_tag {
    TAG_CLASS = 0x20,
    TAG_INSTANCE = 0x21,
    TAG_OBJECT_ARRAY = 0x22,
    TAG_PRIMITIVE_ARRAY = 0x23,
    TAG_STRIPPED_ARRAY = 0xC3,
    TAG_HEAP_INFO = 0xFE,
};

/* What follows a root's id. Those from 0x89 to 0x90 are Android's. */
static const struct root_form {
    bool exists;
    enum root_type type;
    uint8_t ids, words; /* the first word is a thread's number */
} root_forms[256] = {
    [0x01] = {true, ROOT_JNI_GLOBAL, .ids = 1},
    [0x02] = {true, ROOT_JNI_LOCAL, .words = 2},
    [0x03] = {true, ROOT_JAVA_FRAME, .words = 2},
    [0x04] = {true, ROOT_NATIVE_STACK, .words = 1},
    [0x05] = {true, ROOT_STICKY_CLASS},
    [0x06] = {true, ROOT_THREAD_BLOCK, .words = 1},
    [0x07] = {true, ROOT_MONITOR_USED},
    [0x08] = {true, ROOT_THREAD_OBJECT, .words = 2},
    [0x89] = {true, ROOT_INTERNED_STRING},
    [0x8A] = {true, ROOT_FINALIZING},
    [0x8B] = {true, ROOT_DEBUGGER},
    [0x8C] = {true, ROOT_REFERENCE_CLEANUP},
    [0x8D] = {true, ROOT_VM_INTERNAL},
    [0x8E] = {true, ROOT_JNI_MONITOR, .words = 2},
    [0x90] = {true, NOT_A_ROOT}, /* "unreachable" */
    [0xFF] = {true, ROOT_UNKNOWN},
};

/* Bytes to take from. Once too many are asked for, `failed` stays set. */
struct hprof_input {
    struct bytes rest;
    bool failed;
};

static inline struct bytes take(struct hprof_input *in, uint64_t size)
{
    in->failed |= size > in->rest.size;
    struct bytes taken = bytes_of(in->rest.data, in->failed ? 0 : (size_t)size);
    in->rest = bytes_after(in->rest, taken.size);
    return taken;
}

static inline uint64_t take_number(struct hprof_input *in, size_t width)
{
    struct bytes taken = take(in, width);
    return taken.size ? be_load(taken.data, width) : 0;
}

size_t hprof_width(const struct hprof_cursor *cursor, enum value_type type)
{
    if (type == HPROF_REFERENCE)
        return cursor->id_size;
    return type < VALUE_TYPES ? value_type_widths[type] : 0;
}

static struct hprof_field take_field(const struct hprof_cursor *cursor, struct hprof_input *in,
                                     size_t name_width, bool has_value)
{
    struct hprof_field field = {take_number(in, name_width)};
    field.type = (enum value_type)take_number(in, 1);
    size_t width = hprof_width(cursor, field.type);
    in->failed |= width == 0;
    field.value = take(in, has_value ? width : 0).data;
    return field;
}

static struct hprof_fields take_fields(const struct hprof_cursor *cursor, struct hprof_input *in,
                                       size_t name_width, bool has_values)
{
    uint64_t count = take_number(in, 2);
    struct bytes list = in->rest;
    for (; count > 0 && !in->failed; count--)
        take_field(cursor, in, name_width, has_values);
    return (struct hprof_fields){bytes_of(list.data, list.size - in->rest.size), has_values};
}

static struct hprof_class take_class(const struct hprof_cursor *cursor, struct hprof_input *in)
{
    struct hprof_class class = {take_number(in, cursor->id_size)};
    take(in, 4 * cursor->id_size); /* signers, protection domain, and two that are reserved */
    class.instance_size = (uint32_t)take_number(in, 4);
    take_fields(cursor, in, 2, true); /* the constant pool */
    class.statics = take_fields(cursor, in, cursor->id_size, true);
    class.fields = take_fields(cursor, in, cursor->id_size, false);
    return class;
}

struct hprof_class hprof_class_of(const struct hprof_cursor *cursor, struct bytes data)
{
    return take_class(cursor, &(struct hprof_input){data});
}

bool hprof_next_field(const struct hprof_cursor *cursor, struct hprof_fields *list,
                      struct hprof_field *field)
{
    struct hprof_input in = {list->rest};
    *field = take_field(cursor, &in, cursor->id_size, list->has_values);
    list->rest = in.rest;
    return !in.failed;
}

static void take_object(const struct hprof_cursor *cursor, struct hprof_input *in, uint8_t tag,
                        struct hprof_record *record)
{
    size_t id_size = cursor->id_size;
    record->id = take_number(in, id_size);
    take(in, 4); /* the stack that allocated it */
    if (tag == TAG_INSTANCE) {
        record->kind = HPROF_INSTANCE;
        record->other_id = take_number(in, id_size);
        record->data = take(in, take_number(in, 4));
    } else if (tag == TAG_CLASS) {
        record->kind = HPROF_CLASS;
        record->other_id = take_number(in, id_size);
        record->data = in->rest;
        take_class(cursor, in);
        record->data.size -= in->rest.size;
    } else if (tag == TAG_OBJECT_ARRAY) {
        record->kind = HPROF_OBJECT_ARRAY;
        record->count = (uint32_t)take_number(in, 4);
        record->other_id = take_number(in, id_size);
        record->data = take(in, (uint64_t)record->count * id_size);
    } else {
        record->kind = HPROF_PRIMITIVE_ARRAY;
        record->count = (uint32_t)take_number(in, 4);
        record->type = (enum value_type)take_number(in, 1);
        uint64_t width = record->type == HPROF_REFERENCE ? 0 : hprof_width(cursor, record->type);
        in->failed |= width == 0;
        record->data = take(in, tag == TAG_STRIPPED_ARRAY ? 0 : record->count * width);
    }
}

static void take_heap(const struct hprof_cursor *cursor, struct hprof_input *in,
                      struct hprof_record *record)
{
    uint64_t letter = take_number(in, 4);
    take(in, cursor->id_size); /* its name */
    record->kind = HPROF_HEAP;
    record->heap_type = letter == 'A'   ? HEAP_TYPE_APP
                        : letter == 'Z' ? HEAP_TYPE_ZYGOTE
                        : letter == 'I' ? HEAP_TYPE_BOOT_IMAGE
                                        : HEAP_TYPE_UNKNOWN;
}

static void take_root(const struct hprof_cursor *cursor, struct hprof_input *in,
                      struct root_form form, struct hprof_record *record)
{
    in->failed |= !form.exists;
    record->kind = HPROF_ROOT;
    record->root_type = form.type;
    record->id = take_number(in, cursor->id_size);
    struct bytes rest = take(in, form.ids * cursor->id_size + (size_t)form.words * 4);
    record->thread = form.words && rest.size ? (uint32_t)be_load(rest.data, 4) : NONE;
}

static void count_damage(struct hprof_cursor *cursor, const uint8_t *from, size_t size)
{
    if (cursor->damage.places++ == 0)
        cursor->damage.first_offset = (uint64_t)(from - cursor->start);
    cursor->damage.size += size;
}

void hprof_reject(struct hprof_cursor *cursor, const struct hprof_record *record)
{
    count_damage(cursor, record->data.data, record->data.size);
}

static bool next_in_segment(struct hprof_cursor *cursor, struct hprof_record *record)
{
    size_t size = (size_t)(cursor->segment_end - cursor->next);
    struct hprof_input in = {bytes_of(cursor->next + 1, size - 1)};
    uint8_t tag = *cursor->next;
    if ((tag >= TAG_CLASS && tag <= TAG_PRIMITIVE_ARRAY) || tag == TAG_STRIPPED_ARRAY)
        take_object(cursor, &in, tag, record);
    else if (tag == TAG_HEAP_INFO)
        take_heap(cursor, &in, record);
    else
        take_root(cursor, &in, root_forms[tag], record);

    bool is_cut = cursor->segment_end == cursor->end && !cursor->has_ended;
    if (in.failed && !is_cut)
        count_damage(cursor, cursor->next, size);
    cursor->next = in.failed ? cursor->segment_end : in.rest.data;
    return !in.failed;
}

/* Whether it is one that a caller gets. */
static bool read_name(struct hprof_cursor *cursor, uint8_t tag, struct bytes body,
                      struct hprof_record *record)
{
    struct hprof_input in = {body};
    if (tag == TAG_TEXT) {
        record->kind = HPROF_TEXT;
        record->id = take_number(&in, cursor->id_size);
        record->data = in.rest;
    } else {
        record->kind = HPROF_CLASS_NAME;
        take(&in, 4); /* its serial number */
        record->id = take_number(&in, cursor->id_size);
        take(&in, 4); /* the stack that loaded it */
        record->data = take(&in, cursor->id_size);
    }
    if (in.failed)
        count_damage(cursor, body.data, body.size);
    return !in.failed;
}

/* Enters a segment, or passes any other record. True if that gave a record. */
static bool next_outer(struct hprof_cursor *cursor, struct hprof_record *record)
{
    const uint8_t *header = cursor->next, *body = header + RECORD_HEADER_SIZE;
    size_t size = (size_t)be_load(header + 5, 4), available = (size_t)(cursor->end - body);
    uint8_t tag = header[0];
    cursor->next = cursor->segment_end = body + MIN_OF(size, available);
    if (tag == TAG_SEGMENT || tag == TAG_HEAP_DUMP) {
        cursor->next = body;
        cursor->has_heap = true;
    } else if (tag == 0) { /* as a copy that failed leaves */
        count_damage(cursor, header, (size_t)(cursor->end - header));
        cursor->next = cursor->segment_end = cursor->end;
    }
    if (size > available)
        return false;
    cursor->has_ended = tag == TAG_HEAP_DUMP || (tag == TAG_END && cursor->has_heap);
    return (tag == TAG_TEXT || tag == TAG_LOAD_CLASS) &&
           read_name(cursor, tag, bytes_of(body, size), record);
}

bool hprof_next(struct hprof_cursor *cursor, struct hprof_record *record)
{
    for (;;) {
        if (cursor->next < cursor->segment_end) {
            if (next_in_segment(cursor, record))
                return true;
        } else if (cursor->has_ended || cursor->end - cursor->next < RECORD_HEADER_SIZE) {
            return false;
        } else if (next_outer(cursor, record)) {
            return true;
        }
    }
}

bool hprof_has_another(const struct hprof_cursor *cursor)
{
    struct hprof_cursor rest = *cursor;
    if (bytes_start_with(bytes_of(rest.next, (size_t)(rest.end - rest.next)), MAGIC))
        return true;
    rest.has_heap = rest.has_ended = false;
    for (struct hprof_record record; hprof_next(&rest, &record);)
        if (rest.has_heap)
            return true;
    return false;
}

bool hprof_open(struct hprof_cursor *cursor, struct bytes file, const char *name, struct error *err)
{
    struct hprof_input in = {file};
    struct bytes version = bytes_cut(&in.rest, '\0');
    *cursor = (struct hprof_cursor){.id_size = (size_t)take_number(&in, 4)};
    cursor->time_ms = take_number(&in, 8);
    if (!bytes_start_with(version, MAGIC)) {
        error_set(err, ERROR_INPUT, "%s is not an HPROF heap dump", name);
        return error_advise(err, "Leave out --input-format, and heaplapse tells what it is.");
    }
    if (in.failed || (cursor->id_size != 4 && cursor->id_size != 8)) {
        error_set(err, ERROR_INPUT, "%s is an HPROF heap dump whose header is %s", name,
                  in.failed ? "cut off" : "damaged");
        return error_advise(err, HPROF_COPY_AGAIN);
    }
    cursor->has_android_version = bytes_is(version, MAGIC ".3");
    cursor->start = file.data;
    cursor->next = cursor->segment_end = in.rest.data;
    cursor->end = file.data + file.size;
    return true;
}
