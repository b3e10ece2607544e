/* Shortens demangled C++ names in one pass, without parsing them: what is in brackets is skipped,
 * and a name whose brackets do not pair up is left alone. Shortening twice changes nothing more. */
#include "analysis/frame_name.h"

#include "base/text.h"

#include <ctype.h>

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

/* What follows the bracket that closes the one at `at`, or NULL. Within parentheses, '<' and '>'
 * may be comparisons. */
static const char *skip_brackets(const char *at)
{
    size_t round = 0, angle = 0;
    do {
        if (*at == '\0' || (*at == ')' && round == 0))
            return NULL;
        if (*at == '(')
            round++;
        else if (*at == ')')
            round--;
        else if (round == 0 && *at == '<')
            angle++;
        else if (round == 0 && *at == '>' && at[-1] != '-')
            angle--;
        at++;
    } while (round + angle > 0);
    return at;
}

/* What follows any run of these words. */
static const char *skip_words(const char *at, const char *const *words)
{
    for (size_t i = 0; words[i];) {
        bool found = text_starts_with(at, words[i]);
        at += found ? strlen(words[i]) : 0;
        i = found ? 0 : i + 1;
    }
    return at;
}

/* What may follow parameters: qualifiers, and the mark of a copy that the optimizer made. */
static const char *skip_qualifiers(const char *at)
{
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &", NULL};
    at = skip_words(at, qualifiers);
    return text_starts_with(at, " [clone ") || text_starts_with(at, " (.") ? at + strlen(at) : at;
}

/* The length of "operator<<" or "operator()" at `at`, or of "operator" before a word; else 0. */
static size_t operator_length(const char *name, const char *at)
{
    size_t length = strlen("operator");
    if (!text_starts_with(at, "operator") || is_word_character(at[length]) ||
        (at > name && is_word_character(at[-1])))
        return 0;
    if (text_starts_with(at + length, "()"))
        return length + 2;
    /* One demangler puts no space between an operator and its template arguments. */
    size_t signs = strspn(at + length, "<>=!+-*/%&|^~,");
    bool opens_arguments =
        signs > 1 && at[length + signs - 1] == '<' && is_word_character(at[length + signs]);
    return length + signs - opens_arguments;
}

static bool looks_like_cpp(const char *name)
{
    const char *last = strrchr(name, ')');
    bool has_parameters = last && (*skip_qualifiers(last + 1) == '\0');
    return name[0] != '<' && (has_parameters || strstr(name, "::"));
}

static bool shorten(struct buf *out, const char *name)
{
    static const char *const noise[] = {"__1::", "__ndk1::", "__cxx11::", NULL};
    size_t start = out->size, braces = 0;
    bool has_return_type = strchr(name, '<') != NULL; /* as only templates have */
    bool after_operator = false;

    for (const char *at = name; *(at = skip_words(at, noise));) {
        bool is_attached = at > name && at[-1] != ' ' && at[-1] != ':' && at[-1] != '.';
        size_t length = operator_length(name, at);
        if (length > 0) {
            after_operator = true;
        } else if (*at == '(' && !is_attached) { /* "(anonymous namespace)" */
            const char *end = skip_brackets(at);
            if (!end)
                return false;
            length = (size_t)(end - at);
        } else if (*at == '(' || (*at == '<' && is_attached) ||
                   (after_operator && text_starts_with(at, " <"))) {
            const char *end = skip_brackets(at + (*at == ' '));
            if (!end)
                return false;
            at = *at == '(' ? skip_qualifiers(end) : end;
        } else if (text_starts_with(at, "[abi:") && strchr(at, ']')) {
            at = strchr(at, ']') + 1;
        } else if (*at == ' ' && has_return_type && !after_operator && braces == 0) {
            out->size = start;
            at++;
        } else {
            braces += (size_t)(*at == '{') - (size_t)(*at == '}' && braces > 0);
            length = 1;
        }
        buf_add(out, at, length);
        at += length;
    }
    return out->size > start;
}

void function_add_short_name(struct buf *out, const char *name)
{
    size_t start = out->size;
    if (!looks_like_cpp(name) || !shorten(out, name)) {
        out->size = start;
        buf_add_text(out, name);
    }
}
