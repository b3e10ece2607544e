/* Folded stacks: "outer;inner WEIGHT", one a line. A difference has "BEFORE AFTER" for the weight.
 */
#include "base/text.h"
#include "ingest/foreign/formats.h"
#include "ingest/foreign/fractions.h"
#include "ingest/foreign/lines.h"

#include <ctype.h>

static struct bytes without_blank_end(struct bytes text)
{
    while (text.size && isspace(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* Takes the last word, which must not be the only one. */
static bool take_weight(struct bytes *line, struct fractional *weight)
{
    struct bytes text = without_blank_end(*line);
    size_t start = text.size;
    while (start > 0 && !isblank(text.data[start - 1]))
        start--;
    *line = without_blank_end(bytes_of(text.data, start));
    return start > 0 && fractional_parse(bytes_after(text, start), weight);
}

/* Not so a setting, as in "size: 4" and "size = 4", nor a row of numbers. */
static bool looks_like_stack(struct bytes text)
{
    bool has_letter = false;
    for (size_t i = 0; i < text.size; i++)
        has_letter |= isalpha(text.data[i]) || text.data[i] >= 0x80;
    return has_letter && !memchr(text.data, '\0', text.size) &&
           (memchr(text.data, ';', text.size) || !strchr(":=", text.data[text.size - 1]));
}

bool folded_matches(struct bytes line)
{
    struct fractional weight;
    return take_weight(&line, &weight) && looks_like_stack(line);
}

/* A name can end in a number too, as "Thread 1" and "Thread 2" do. But a difference has two on
 * every line, and no stack twice. */
bool folded_is_difference(struct bytes head, struct error *err)
{
    struct intern stacks = {0};
    bool is_difference = true;
    while (head.size && is_difference) {
        struct bytes line = bytes_cut(&head, '\n');
        struct fractional weight;
        uint32_t next = intern_count(&stacks);
        if (!line_is_filler(line) && take_weight(&line, &weight))
            is_difference = take_weight(&line, &weight) && intern_add(&stacks, line, err) == next;
    }
    intern_destroy(&stacks);
    return is_difference;
}

struct folded_reader {
    struct profile *profile;
    struct intern names;
    u32_vec frames; /* by name */
};

static struct profile_call read_stack(struct folded_reader *reader, struct bytes stack)
{
    struct profile *profile = reader->profile;
    struct profile_call call = NO_CALL;
    while (stack.size && !error_is_set(profile->err)) {
        struct function function = {.name = bytes_cut(&stack, ';')};
        uint32_t name = intern_add(&reader->names, function.name, profile->err);
        if (name < reader->frames.count ||
            (name != NONE &&
             vec_push(&reader->frames, profile_frame(profile, function), profile->err)))
            call = profile_call(profile, call, reader->frames.at[name]);
    }
    return call;
}

static void read_lines(struct profile *profile, bool is_difference)
{
    struct folded_reader reader = {profile};
    waiting_samples samples = {0};
    struct lines lines = lines_open(profile);
    for (struct bytes line; lines_next(&lines, &line);) {
        struct bytes stack = line;
        struct fractional weight, before;
        if (!take_weight(&stack, &weight) || (is_difference && !take_weight(&stack, &before))) {
            lines_refuse(&lines, line,
                         is_difference ? "a stack and two counts" : "a stack, a space and a count");
            break;
        }
        struct waiting_sample sample = {NONE, read_stack(&reader, stack).callsite, weight};
        if (vec_push(&samples, sample, profile->err) && is_difference) {
            sample.weight = (struct fractional){-before.whole, -before.fraction};
            (void)vec_push(&samples, sample, profile->err);
        }
    }
    fractions_add(profile, &samples);
    lines_close(&lines);
    intern_destroy(&reader.names);
    vec_free(&reader.frames);
}

void folded_read(struct profile *profile)
{
    read_lines(profile, false);
}

void folded_difference_read(struct profile *profile)
{
    read_lines(profile, true);
}
