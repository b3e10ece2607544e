/* The parser of protobuf's text form. It takes one token at a time and keeps a stack of the
 * messages that are open; each collects its wire form, which joins its parent's when it closes. */
#include "base/mem.h"
#include "base/prototext.h"
#include "base/text.h"
#include "base/wire.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>

enum { MAX_WORD = 80 };

#define GIVE_NUMBER "write the number that Perfetto's .proto files give it in place of its name."
#define GIVE_BINARY                                                                                \
    "give the config in binary form, which is sent as it is. In a checkout of Perfetto:\n"         \
    "protoc --encode=perfetto.protos.TraceConfig protos/perfetto/config/perfetto_config.proto"     \
    " < my.cfg > my.pb"

struct read_level {
    const ProtobufCMessageDescriptor *type;
    const ProtobufCFieldDescriptor *field; /* that holds it; NULL at the top */
    struct buf wire;
    uint64_t seen; /* a bit for each field, by its place in the descriptor */
    size_t line;
    char closer;
    bool in_list; /* it is an item between [ and ] */
};

struct prototext_parser {
    struct bytes rest;
    size_t line;
    struct read_level levels[PROTOTEXT_MAX_DEPTH], *top;
    struct error *err;
};

#define FAIL(parser, ...) error_set((parser)->err, ERROR_INPUT, __VA_ARGS__)

static int current(const struct prototext_parser *p)
{
    return p->rest.size ? p->rest.data[0] : -1;
}

static int advance(struct prototext_parser *p)
{
    int c = current(p);
    p->rest = bytes_after(p->rest, c != -1);
    return c;
}

/* The next character that is not space or comment, or -1 at the end. */
static int peek(struct prototext_parser *p)
{
    for (int c; (c = current(p)) == '#' || (c != -1 && isspace(c));) {
        if (c == '#')
            bytes_cut(&p->rest, '\n');
        else
            advance(p);
        p->line += c == '#' || c == '\n';
    }
    return current(p);
}

static bool accept(struct prototext_parser *p, char c)
{
    return peek(p) == c && advance(p);
}

static bool fail_expected(struct prototext_parser *p, const char *what)
{
    if (peek(p) == -1)
        return FAIL(p, "the text ends where %s should be", what);
    struct bytes rest = p->rest, line = bytes_cut(&rest, '\n');
    return FAIL(p, "expected %s at '%.*s'", what, (int)MIN_OF(line.size, 40), line.data);
}

/* A name or a number. */
static bool read_word(struct prototext_parser *p, const char *what, char word[MAX_WORD])
{
    size_t size = 0;
    for (int c = peek(p); c > 0 && (isalnum(c) || strchr("_-.", c)) && size < MAX_WORD - 1;
         c = current(p))
        word[size++] = (char)advance(p);
    word[size] = '\0';
    return size || fail_expected(p, what);
}

static int read_digits(struct prototext_parser *p, int base, int most)
{
    static const char digits[] = "0123456789abcdef";
    int value = -1;
    for (const char *digit;
         most-- && current(p) > 0 && (digit = memchr(digits, tolower(current(p)), (size_t)base));) {
        value = MAX_OF(value, 0) * base + (int)(digit - digits);
        advance(p);
    }
    return value;
}

/* What follows a backslash, or -1. */
static int read_escape(struct prototext_parser *p)
{
    static const char letters[] = "abfnrtv\\'\"?", meanings[] = "\a\b\f\n\r\t\v\\'\"?";
    if (current(p) >= '0' && current(p) <= '7')
        return read_digits(p, 8, 3);
    int c = advance(p);
    const char *letter = c > 0 ? strchr(letters, c) : NULL;
    return c == 'x' ? read_digits(p, 16, 2) : letter ? meanings[letter - letters] : -1;
}

/* Strings side by side make one. */
static bool read_string(struct prototext_parser *p, struct buf *text)
{
    if (peek(p) != '"' && peek(p) != '\'')
        return fail_expected(p, "text in quotes");
    while (peek(p) == '"' || peek(p) == '\'') {
        for (int quote = advance(p), c; (c = advance(p)) != quote;) {
            if (c == -1 || c == '\n')
                return FAIL(p, "the closing quote is missing");
            if (c == '\\')
                c = read_escape(p);
            if (c <= 0 || c > UINT8_MAX)
                return FAIL(p, "a backslash starts no escape that a config can hold");
            buf_add_char(text, (char)c);
        }
    }
    return buf_check(text, p->err);
}

static bool parse_integer(struct prototext_parser *p, const ProtobufCFieldDescriptor *field,
                          const char *word, uint64_t *value)
{
    bool is_signed = field->type == PROTOBUF_C_TYPE_INT32 || field->type == PROTOBUF_C_TYPE_ENUM;
    bool negative = is_signed && *word == '-';
    uint64_t most = field->type == PROTOBUF_C_TYPE_UINT64 ? UINT64_MAX
                    : is_signed                           ? (uint64_t)INT32_MAX + negative
                                                          : UINT32_MAX;
    const char *digits = word + negative;
    char *end;
    errno = 0;
    uint64_t size = strtoull(digits, &end, text_starts_with(digits, "0x") ? 16 : 10);
    if (!isdigit((uint8_t)*digits) || *end || errno || size > most)
        return FAIL(p, "%s cannot be %s", field->name, word);
    *value = negative ? -size : size;
    return true;
}

static bool fail_unknown_value(struct prototext_parser *p, const ProtobufCFieldDescriptor *field,
                               const char *word)
{
    const ProtobufCEnumDescriptor *type = field->descriptor;
    FAIL(p, "heaplapse does not know the value %s of %s", word, field->name);
    const char *nearest = type->values[0].name;
    for (unsigned i = 1; i < type->n_values; i++)
        if (text_distance(type->values[i].name, word) < text_distance(nearest, word))
            nearest = type->values[i].name;
    if (text_distance(nearest, word) < 3)
        return error_advise(p->err, "Did you mean %s? If not, " GIVE_NUMBER, nearest);
    return error_advise(p->err, "To keep it, " GIVE_NUMBER);
}

static bool parse_number(struct prototext_parser *p, const ProtobufCFieldDescriptor *field,
                         const char *word, uint64_t *value)
{
    if (field->type == PROTOBUF_C_TYPE_BOOL) {
        static const char *const words[] = {"false", "true", "False", "True", "f", "t", "0", "1"};
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            *value = i % 2;
            if (strcmp(word, words[i]) == 0)
                return true;
        }
        return FAIL(p, "%s is true or false, not %s", field->name, word);
    }
    if (field->type != PROTOBUF_C_TYPE_ENUM || !isalpha((uint8_t)*word))
        return parse_integer(p, field, word, value);
    const ProtobufCEnumValue *named =
        protobuf_c_enum_descriptor_get_value_by_name(field->descriptor, word);
    if (!named)
        return fail_unknown_value(p, field, word);
    *value = (uint64_t)named->value;
    return true;
}

static bool read_scalar(struct prototext_parser *p, const ProtobufCFieldDescriptor *field)
{
    if (field->type == PROTOBUF_C_TYPE_STRING) {
        struct buf text = {0};
        bool ok = read_string(p, &text);
        wire_add_bytes(&p->top->wire, field->id, buf_bytes(&text));
        buf_destroy(&text);
        return ok;
    }
    char word[MAX_WORD];
    uint64_t value = 0;
    bool ok = read_word(p, "a value", word) && parse_number(p, field, word, &value);
    wire_add_number(&p->top->wire, field->id, value);
    return ok;
}

static bool open_message(struct prototext_parser *p, const ProtobufCFieldDescriptor *field,
                         bool in_list)
{
    int opener = peek(p);
    if (opener != '{' && opener != '<')
        return fail_expected(p, "'{'");
    advance(p);
    assert(p->top + 1 < p->levels + PROTOTEXT_MAX_DEPTH); /* the descriptors bound it */
    *++p->top = (struct read_level){.type = field->descriptor,
                                    .field = field,
                                    .line = p->line,
                                    .closer = opener == '{' ? '}' : '>',
                                    .in_list = in_list};
    return true;
}

static bool close_message(struct prototext_parser *p)
{
    struct read_level done = *p->top--;
    wire_add_bytes(&p->top->wire, done.field->id, buf_bytes(&done.wire));
    p->top->wire.failed |= done.wire.failed;
    buf_destroy(&done.wire);
    if (!done.in_list)
        return true;
    return accept(p, ',') ? open_message(p, done.field, true)
                          : accept(p, ']') || fail_expected(p, "']'");
}

static bool read_list(struct prototext_parser *p, const ProtobufCFieldDescriptor *field)
{
    if (accept(p, ']'))
        return true;
    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        return open_message(p, field, true);
    do {
        if (!read_scalar(p, field))
            return false;
    } while (accept(p, ','));
    return accept(p, ']') || fail_expected(p, "']'");
}

static bool fail_unknown(struct prototext_parser *p, const char *name)
{
    const struct read_level *level = p->top;
    FAIL(p, "heaplapse does not know the field '%s'%s%s", name, level->field ? " of " : "",
         level->field ? level->field->name : "");
    for (unsigned i = 0; i < level->type->n_fields; i++)
        if (text_distance(level->type->fields[i].name, name) < 3)
            return error_advise(p->err, "Did you mean '%s'? If not, " GIVE_BINARY,
                                level->type->fields[i].name);
    if (!level->field && text_contains(p->rest, "<<"))
        return error_advise(
            p->err,
            "If this is a shell command, keep only the lines after '<<EOF' and before 'EOF'.");
    return error_advise(p->err, "Remove it, or " GIVE_BINARY);
}

static bool read_field(struct prototext_parser *p)
{
    char name[MAX_WORD];
    if (!read_word(p, "a field's name", name))
        return false;
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(p->top->type, name);
    if (!field)
        return fail_unknown(p, name);

    assert(p->top->type->n_fields <= 64);
    uint64_t bit = UINT64_C(1) << (field - p->top->type->fields);
    bool repeats = field->label == PROTOBUF_C_LABEL_REPEATED,
         is_message = field->type == PROTOBUF_C_TYPE_MESSAGE;
    if (p->top->seen & bit && !repeats)
        return FAIL(p, "%s is given twice", name);
    p->top->seen |= bit;

    if (!accept(p, ':') && !is_message)
        return fail_expected(p, "':'");
    if (repeats && accept(p, '['))
        return read_list(p, field);
    return is_message ? open_message(p, field, false) : read_scalar(p, field);
}

static bool read_all(struct prototext_parser *p)
{
    while (peek(p) != -1) {
        if (!(p->top->field && accept(p, p->top->closer) ? close_message(p) : read_field(p)))
            return false;
        if (!accept(p, ','))
            accept(p, ';');
    }
    if (!p->top->field)
        return true;
    p->line = p->top->line;
    return FAIL(p, "%s is never closed", p->top->field->name);
}

bool prototext_parse(const ProtobufCMessageDescriptor *type, struct bytes text, struct buf *out,
                     struct error *err)
{
    struct prototext_parser p = {.rest = text, .line = 1, .levels = {{.type = type}}, .err = err};
    p.top = p.levels;
    bool ok =
        (read_all(&p) || error_prefix(err, "line %zu", p.line)) && buf_check(&p.top->wire, err);
    if (ok)
        buf_add_bytes(out, buf_bytes(&p.top->wire));
    for (struct read_level *level = p.levels; level <= p.top; level++)
        buf_destroy(&level->wire);
    return ok && buf_check(out, err);
}
