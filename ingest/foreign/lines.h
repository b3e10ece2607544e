/* The lines and words of a profile that is text. */
#pragma once

#include "ingest/foreign/profile.h"
#include "trace/line_reader.h"

struct lines {
    struct profile *profile;
    struct line_reader reader;
};

struct lines lines_open(struct profile *profile);
/* The next line that is neither blank nor a comment, without the white space at its end. It is
 * valid until the next call. False at the end, and after a failure. */
bool lines_next(struct lines *lines, struct bytes *line);
/* Fails, naming and quoting the line. */
void lines_refuse(const struct lines *lines, struct bytes line, const char *expected);
void lines_close(struct lines *lines);

/* Whether it is blank, or a comment. */
bool line_is_filler(struct bytes line);
/* Takes the next word, and the white space before it. Empty at the end. */
struct bytes line_take_word(struct bytes *rest);
/* Takes from `rest` what follows the last `separator`, and drops that. With none, it takes all. */
struct bytes line_take_last(struct bytes *rest, char separator);
/* Whether all of the word is a decimal number, perhaps with a fraction. `value` is that times
 * `scale`, which is a power of ten. */
bool word_to_number(struct bytes word, int64_t scale, int64_t *value);
