/* A map can have millions of lines, and a heap has some thousands of its classes. The members of
 * all the others are skipped at the cost of finding their line ends. */
#include "ingest/names/map_file.h"

#include "base/proto.h"
#include "base/wire.h"
#include "ingest/names/proguard.h"
#include "protos/symbols.pb-c.h"
#include "trace/line_reader.h"

enum { LINES_PER_CHECK = 4096 };
enum {
    FIELD_CLASSES = 3,
    FIELD_SHORT_NAME = 1,
    FIELD_NAME = 2,
    FIELD_FIELDS = 3,
    FIELD_METHODS = 4,
    FIELD_SYNTHESIZED = 1000,
};

struct map_file_reader {
    struct map_file *map;
    const struct java_names *names;
    struct error *err;
    struct buf class; /* the message of the current class; empty if the trace lacks it */
    struct buf key;   /* its short name and a dot, and then a member's */
    size_t key_start;
    struct buf method; /* the message of the last line's method, to which a comment may add */
};

void map_file_destroy(struct map_file *map)
{
    buf_destroy(&map->message);
    map_destroy(&map->class_names);
    map_destroy(&map->field_types);
    intern_destroy(&map->texts);
}

static bool remember(struct map_file_reader *in, struct map *map, uint32_t key, struct bytes text)
{
    uint32_t index = intern_add(&in->map->texts, text, in->err);
    return index != NONE && map_set(map, key, index, in->err);
}

static void end_member(struct map_file_reader *in)
{
    if (in->method.size)
        wire_add_bytes(&in->class, FIELD_METHODS, buf_bytes(&in->method));
    in->method.size = 0;
}

static void end_class(struct map_file_reader *in)
{
    end_member(in);
    if (in->class.size)
        wire_add_bytes(&in->map->message, FIELD_CLASSES, buf_bytes(&in->class));
    in->class.size = in->key.size = 0;
}

static bool start_class(struct map_file_reader *in, const struct proguard_line *line)
{
    end_class(in);
    in->map->class_count++;
    uint32_t class = intern_find(&in->names->classes, line->short_name);
    if (class == NONE)
        return true;
    uint32_t earlier = map_get(&in->map->class_names, class);
    if (earlier != NONE && !bytes_equal(intern_bytes(&in->map->texts, earlier), line->name)) {
        error_set(in->err, ERROR_INPUT, "a second class is shortened to %s",
                  intern_text(&in->names->classes, class));
        return error_advise(in->err,
                            "If this is several maps joined, give each as --mapping PACKAGE=FILE.");
    }
    wire_add_bytes(&in->class, FIELD_SHORT_NAME, line->short_name);
    wire_add_bytes(&in->class, FIELD_NAME, line->name);
    buf_add_bytes(&in->key, line->short_name);
    buf_add_char(&in->key, '.');
    in->key_start = in->key.size;
    return remember(in, &in->map->class_names, class, line->name);
}

static bool add_member(struct map_file_reader *in, const struct proguard_line *line)
{
    end_member(in);
    in->key.size = in->key_start;
    buf_add_bytes(&in->key, line->short_name);
    uint32_t text = intern_find(&in->names->texts, buf_bytes(&in->key));
    if (text == NONE)
        return true;
    Sym__Member member = SYM__MEMBER__INIT;
    PROTO_SET(&member, short_name, proto_borrow(line->short_name));
    PROTO_SET(&member, name, proto_borrow(line->name));
    if (line->short_lines.given) {
        PROTO_SET(&member, first_short_line, line->short_lines.first);
        PROTO_SET(&member, last_short_line, line->short_lines.last);
    }
    const struct proguard_range *lines = line->lines.given ? &line->lines : &line->short_lines;
    if (lines->given) {
        PROTO_SET(&member, first_line, lines->first);
        PROTO_SET(&member, last_line, lines->last);
    }
    if (line->kind == PROGUARD_METHOD) {
        proto_pack(&in->method, &member.base);
        return true;
    }
    proto_pack_field(&in->class, FIELD_FIELDS, &member.base);
    return remember(in, &in->map->field_types, text, line->type);
}

static bool read_line(struct map_file_reader *in, struct bytes text)
{
    if (!in->class.size && in->map->class_count && proguard_is_indented(text))
        return true;
    struct proguard_line line;
    bool is_well_formed = proguard_parse_line(text, &line);
    if (line.kind == PROGUARD_SYNTHESIZED && in->method.size)
        wire_add_number(&in->method, FIELD_SYNTHESIZED, true);
    if (is_well_formed && (line.kind == PROGUARD_NOTHING || line.kind == PROGUARD_SYNTHESIZED))
        return true;
    if (is_well_formed && line.kind == PROGUARD_CLASS)
        return start_class(in, &line);
    if (is_well_formed && in->class.size)
        return add_member(in, &line);
    error_set(in->err, ERROR_INPUT, "it is neither a class nor a member of one");
    return error_advise(in->err, "--mapping takes the whole mapping.txt of R8 or ProGuard, with "
                                 "lines like 'com.example.Inbox -> a.b:'.");
}

bool map_file_read(struct map_file *map, const char *path, const struct java_names *names,
                   const struct cancel *cancel, struct error *err)
{
    *map = (struct map_file){0};
    struct line_reader lines = {source_open_file(path, err)};
    if (!lines.source)
        return false;
    struct map_file_reader in = {.map = map, .names = names, .err = err};
    for (struct bytes line; (lines.number % LINES_PER_CHECK || cancel_check(cancel, err)) &&
                            line_reader_next(&lines, &line, err);)
        if (!read_line(&in, line)) {
            error_prefix(err, "%s: line %ld", path, lines.number);
            break;
        }
    end_class(&in);
    bool ok = !error_is_set(err) && buf_check(&in.class, err) && buf_check(&in.key, err) &&
              buf_check(&in.method, err) && buf_check(&map->message, err);
    line_reader_destroy(&lines);
    source_close(lines.source);
    buf_destroy(&in.class);
    buf_destroy(&in.key);
    buf_destroy(&in.method);
    return ok;
}
