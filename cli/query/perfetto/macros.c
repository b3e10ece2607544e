#include "cli/query/perfetto/macros.h"

#include "base/sql.h"
#include "base/units.h"
#include "cli/query/tokens.h"

enum { MAX_NESTING = 64 };
#define MAX_EXPANDED_SIZE (64 * MIB) /* of all the calls of a statement together */

struct expansion {
    const struct macros *macros;
    int nesting;
    uint64_t size;
    struct error *err;
};

void macros_destroy(struct macros *macros)
{
    vec_free(&macros->all);
    intern_destroy(&macros->texts);
}

bool macros_add(struct macros *macros, struct macro macro, struct error *err)
{
    macro.name = intern_keep(&macros->texts, macro.name, err);
    macro.parameters = intern_keep(&macros->texts, macro.parameters, err);
    macro.body = macro.body ? intern_keep(&macros->texts, macro.body, err) : NULL;
    return !error_is_set(err) && vec_push(&macros->all, macro, err);
}

static const struct macro *find(const struct macros *macros, struct token name)
{
    for (size_t i = macros->all.count; i-- > 0;)
        if (token_is(name, macros->all.at[i].name))
            return &macros->all.at[i];
    return NULL;
}

const struct macro *macros_find(const struct macros *macros, const char *name)
{
    return find(macros, token_peek(name));
}

/* The place of a variable's name in the list, or the list's length. */
static size_t place_of(struct bytes name, const char *names)
{
    size_t place = 0;
    for (struct bytes rest = bytes_of_text(names); rest.size; place++)
        if (bytes_equal(bytes_cut(&rest, ','), name))
            break;
    return place;
}

static size_t count_names(const char *names)
{
    return place_of(bytes_of_text(","), names);
}

/* Comments and line ends become spaces, so that a call takes no more lines than it did. */
void macros_substitute(const char *text, const char *names, const char *const *values,
                       struct buf *out)
{
    size_t count = count_names(names);
    for (const char *end = text;; end = text) {
        struct token token = token_next(&text);
        if (token.kind == TOKEN_END)
            return;
        size_t place = token.kind == TOKEN_VARIABLE
                           ? place_of(bytes_after(token_bytes(token), 1), names)
                           : count;
        buf_add_text(out, token.start > end ? " " : "");
        buf_add_bytes(out, place < count ? bytes_of_text(values[place]) : token_bytes(token));
    }
}

// NOLINTBEGIN(misc-no-recursion): MAX_NESTING bounds it
static bool expand(struct expansion *expansion, const char *text, struct buf *out);

/* Takes the arguments and the closing bracket. Each is added to `texts` expanded, on one line. */
static bool take_arguments(struct expansion *expansion, const char **rest, struct intern *texts,
                           text_vec *arguments)
{
    struct error *err = expansion->err;
    struct buf one = {0}, other = {0};
    if (!token_is(token_peek(*rest), ")")) {
        do {
            one.size = other.size = 0;
            buf_add_bytes(&one, token_take_until(rest, ",)"));
            macros_substitute(buf_text(&one), "", NULL, &other);
            one.size = 0;
        } while (buf_check(&other, err) && expand(expansion, buf_text(&other), &one) &&
                 vec_push(arguments, intern_keep(texts, buf_text(&one), err), err) &&
                 token_take(rest, ","));
    }
    buf_destroy(&one);
    buf_destroy(&other);
    return !error_is_set(err) &&
           (token_take(rest, ")") || error_set(err, ERROR_USAGE, "a macro's call lacks its ')'"));
}

static bool write_call(const struct macro *macro, const text_vec *arguments, struct buf *out,
                       struct error *err)
{
    size_t count = count_names(macro->parameters);
    if (arguments->count != count) {
        error_set(err, ERROR_USAGE, "the macro %s takes %zu argument%s, not %zu", macro->name,
                  count, plural((int64_t)count), arguments->count);
        return error_advise(err, "Call it as %s!(%s), with a subquery in brackets of its own.",
                            macro->name, macro->parameters);
    }
    if (macro->write)
        return macro->write(arguments->at, out, err) && buf_check(out, err);
    macros_substitute(macro->body, macro->parameters, arguments->at, out);
    return buf_check(out, err);
}

static bool fail_as_endless(const struct macro *macro, struct error *err)
{
    error_set(err, ERROR_USAGE, "the macro %s expands to over %d nested calls or %s", macro->name,
              MAX_NESTING, size_label(MAX_EXPANDED_SIZE).text);
    return error_advise(err, "Check that it does not call itself.");
}

/* `*rest` is past the opening bracket. */
static bool expand_call(struct expansion *expansion, struct token name, const char **rest,
                        struct buf *out)
{
    struct error *err = expansion->err;
    const struct macro *macro = find(expansion->macros, name);
    if (!macro)
        return error_set(err, ERROR_USAGE, "no such macro: %.*s", name.size, name.start);
    if (expansion->nesting == MAX_NESTING || expansion->size > MAX_EXPANDED_SIZE)
        return fail_as_endless(macro, err);

    struct intern texts = {0};
    text_vec arguments = {0};
    struct buf call = {0};
    expansion->nesting++;
    if (take_arguments(expansion, rest, &texts, &arguments) &&
        write_call(macro, &arguments, &call, err)) {
        expansion->size += call.size;
        expand(expansion, buf_text(&call), out);
    }
    expansion->nesting--;
    buf_destroy(&call);
    vec_free(&arguments);
    intern_destroy(&texts);
    return !error_is_set(err);
}

static bool expand(struct expansion *expansion, const char *text, struct buf *out)
{
    const char *copied = text;
    for (struct token token; (token = token_next(&text)).kind != TOKEN_END;) {
        const char *rest = text;
        if (token.kind != TOKEN_WORD || !token_take(&rest, "!") || !token_take(&rest, "("))
            continue;
        buf_add(out, copied, (size_t)(token.start - copied));
        if (!expand_call(expansion, token, &rest, out))
            return false;
        for (; text < rest; text++)
            buf_add_text(out, *text == '\n' && expansion->nesting == 0 ? "\n" : "");
        copied = rest;
    }
    buf_add_text(out, copied);
    return buf_check(out, expansion->err);
}
// NOLINTEND(misc-no-recursion)

bool macros_expand(const struct macros *macros, const char *text, struct buf *out,
                   struct error *err)
{
    return expand(&(struct expansion){.macros = macros, .err = err}, text, out);
}
