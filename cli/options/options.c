#include "cli/options/options.h"

#include "base/file.h"
#include "base/text.h"

#include <unistd.h>

enum { MAX_FILES = 64 }; /* ends a settings file that names itself */

struct option_parser {
    const struct option_group *groups;
    char *settings;
    struct arguments *arguments;
    text_vec pending; /* the words still to read, the next one last */
    bool reads_files;
    int files_read;
};

static bool push_words(struct option_parser *parser, const char *const *words, size_t count,
                       struct error *err)
{
    while (count > 0) {
        count--;
        if (!vec_push(&parser->pending, words[count], err))
            return false;
    }
    return true;
}

static const char *next_word(struct option_parser *parser)
{
    return parser->pending.count ? parser->pending.at[--parser->pending.count] : NULL;
}

static bool push_lines(struct option_parser *parser, struct bytes rest, struct error *err)
{
    struct intern *texts = &parser->arguments->texts;
    text_vec words = {0};
    bool ok = true;
    while (ok && rest.size) {
        struct bytes line = text_trim(bytes_cut(&rest, '\n'));
        if (line.size && line.data[0] != '#') {
            uint32_t word = intern_add(texts, line, err);
            ok = word != NONE && vec_push(&words, intern_text(texts, word), err);
        }
    }
    ok = ok && push_words(parser, words.at, words.count, err);
    vec_free(&words);
    return ok;
}

static bool push_file(struct option_parser *parser, const char *path, struct error *err)
{
    if (!parser->reads_files) {
        error_set(err, ERROR_USAGE, "these settings cannot name another file, as @%s does", path);
        return error_advise(err, "Put its lines in that line's place.");
    }
    if (++parser->files_read > MAX_FILES) {
        error_set(err, ERROR_USAGE, "the settings in %s never end", path);
        return error_advise(err, "Remove the @FILE line that leads back to it.");
    }
    struct buf content = {0};
    bool ok = vec_push(&parser->arguments->files, (struct named_file){path}, err) &&
              file_load_text(path, MIB, &content, err) &&
              push_lines(parser, buf_bytes(&content), err);
    buf_destroy(&content);
    return ok;
}

void option_add_choices(struct buf *out, const struct option *option, const char *between)
{
    const char *separator = "";
    for (const char *const *choice = option->choices; *choice; choice++) {
        if (**choice) {
            buf_printf(out, "%s%s", separator, *choice);
            separator = between;
        }
    }
}

bool option_is_given(const struct option *option, const void *settings)
{
    const void *member = (const char *)settings + option->offset;
    switch (option->type) {
    case OPTION_FLAG:
        return *(const bool *)member;
    case OPTION_TEXT:
        return *(const char *const *)member != NULL;
    case OPTION_LIST:
        return ((const text_vec *)member)->count > 0;
    case OPTION_CHOICE:
        return *(const int *)member != 0;
    default:
        return ((const struct amount *)member)->given;
    }
}

static bool store_choice(const struct option *option, const char *value, int *field,
                         struct error *err)
{
    for (int i = 0; option->choices[i]; i++) {
        if (*value && strcmp(option->choices[i], value) == 0) {
            *field = i;
            return true;
        }
    }
    struct buf choices = {0};
    option_add_choices(&choices, option, "|");
    error_set(err, ERROR_USAGE, "'%s' is not a choice", value);
    error_advise(err, "Use one of %s.", buf_text(&choices));
    buf_destroy(&choices);
    return false;
}

static bool store_amount(enum option_type type, const char *value, struct amount *field,
                         struct error *err)
{
    field->given = true;
    if (type == OPTION_SIZE)
        return size_parse(value, &field->value, err);
    if (type == OPTION_DURATION)
        return duration_parse(value, &field->value, err);
    return integer_parse(value, &field->value, err) &&
           (field->value >= 0 || error_set(err, ERROR_USAGE, "%s is negative", value));
}

static bool store(const struct option *option, const char *value, void *field, struct error *err)
{
    if (option->type == OPTION_FLAG) {
        *(bool *)field = true;
        return !value || error_set(err, ERROR_USAGE, "it takes no value");
    }
    if (!value)
        return error_set(err, ERROR_USAGE, "its value is missing");
    switch (option->type) {
    case OPTION_TEXT:
        *(const char **)field = value;
        return true;
    case OPTION_LIST:
        return vec_push((text_vec *)field, value, err);
    case OPTION_CHOICE:
        return store_choice(option, value, field, err);
    default:
        return store_amount(option->type, value, field, err);
    }
}

static bool refuse_unknown(const struct option_parser *parser, const char *word, struct error *err)
{
    const char *nearest = NULL;
    size_t least = 3;
    for (const struct option_group *group = parser->groups; group->options; group++) {
        for (const struct option *option = group->options; option->name; option++) {
            size_t distance = text_distance(option->name, word + strspn(word, "-"));
            if (distance < least) {
                least = distance;
                nearest = option->name;
            }
        }
    }
    error_set(err, ERROR_USAGE, "unknown option %s", word);
    if (strchr(word, ' '))
        return error_advise(err, "Join an option and its value with '=', or give them apart.");
    return nearest && error_advise(err, "Did you mean --%s?", nearest);
}

/* The option that a word such as "--name=value" or "-xVALUE" begins with, and its group. */
static const struct option *find_option(const struct option_parser *parser, const char *word,
                                        const struct option_group **group)
{
    bool is_long = word[1] == '-';
    struct bytes name = bytes_of(word + 2, is_long ? strcspn(word + 2, "=") : 0);
    for (*group = parser->groups; (*group)->options; ++*group)
        for (const struct option *option = (*group)->options; option->name; option++)
            if (is_long ? bytes_is(name, option->name) : word[1] == option->letter)
                return option;
    return NULL;
}

static bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* An empty shell variable leaves "--label --no-leaks", and the budget must not become the label. */
static bool is_no_value(const struct option_parser *parser, const char *word)
{
    const struct option_group *group;
    if (word[0] == '@')
        return parser->reads_files && access(word + 1, F_OK) == 0;
    return word[0] == '-' && word[1] && (word[1] == '-' || !word[2]) &&
           (strcmp(word, "--") == 0 || is_help(word) || find_option(parser, word, &group));
}

static bool parse_option(struct option_parser *parser, const char *word, struct error *err)
{
    const struct option_group *group;
    const struct option *option = find_option(parser, word, &group);
    if (!option)
        return refuse_unknown(parser, word, err);
    bool is_long = word[1] == '-';
    size_t end = is_long ? strcspn(word, "=") : 2;
    const char *value = word[end] ? word + end + is_long : NULL;
    if (!value && option->type != OPTION_FLAG && parser->pending.count) {
        const char *next = vec_last(&parser->pending);
        if (is_no_value(parser, next)) {
            error_set(err, ERROR_USAGE, "--%s: its value is missing before %s", option->name, next);
            return error_advise(err, "Is a variable empty? If that is the value, write --%s=%s.",
                                option->name, next);
        }
        value = next_word(parser);
    }
    return store(option, value, parser->settings + group->offset + option->offset, err) ||
           error_prefix(err, "--%s", option->name);
}

static bool take_the_rest(struct option_parser *parser, struct error *err)
{
    text_vec *rest = &parser->arguments->after_dashes;
    if (!vec_reserve(rest, parser->pending.count + 1, err))
        return false;
    while ((rest->at[rest->count] = next_word(parser)))
        rest->count++;
    return true;
}

static bool parse_word(struct option_parser *parser, const char *word, struct error *err)
{
    if (strcmp(word, "--") == 0)
        return take_the_rest(parser, err);
    if (is_help(word))
        return parser->arguments->help = true;
    if (word[0] == '-' && word[1] && !text_starts_with(word, "-- ")) /* an SQL comment */
        return parse_option(parser, word, err);
    if (word[0] == '@' && word[1])
        return push_file(parser, word + 1, err);
    return vec_push(&parser->arguments->operands, word, err);
}

static bool parse_pending(struct option_parser *parser, struct error *err)
{
    for (const char *word; err->kind != ERROR_MEMORY && (word = next_word(parser));)
        parse_word(parser, word, error_is_set(err) ? &(struct error){0} : err);
    vec_free(&parser->pending);
    return !error_is_set(err);
}

bool options_parse(const struct option_group *groups, const char *const *words, size_t count,
                   void *settings, struct arguments *arguments, struct error *err)
{
    *arguments = (struct arguments){0};
    struct option_parser parser = {groups, settings, arguments, .reads_files = true};
    push_words(&parser, words, count, err);
    return parse_pending(&parser, err);
}

bool options_parse_text(const struct option_group *groups, struct bytes text, void *settings,
                        struct arguments *arguments, struct error *err)
{
    *arguments = (struct arguments){0};
    struct option_parser parser = {groups, settings, arguments, .reads_files = false};
    struct buf lines = {0};
    if (text_decode(&lines, text, err))
        push_lines(&parser, buf_bytes(&lines), err);
    buf_destroy(&lines);
    return parse_pending(&parser, err);
}

void options_release(const struct option_group *groups, void *settings, struct arguments *arguments)
{
    for (const struct option_group *group = groups; group->options; group++) {
        for (const struct option *option = group->options; option->name; option++) {
            void *field = (char *)settings + group->offset + option->offset;
            if (option->type == OPTION_LIST)
                vec_free((text_vec *)field);
        }
    }
    vec_free(&arguments->operands);
    vec_free(&arguments->after_dashes);
    vec_free(&arguments->files);
    intern_destroy(&arguments->texts);
}
