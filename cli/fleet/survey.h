/* `leaks` and `top` over a fleet: each recording gives rows, which are streamed or else grouped. */
#pragma once

#include "analysis/catalog.h"
#include "base/json.h"
#include "cli/fleet/fleet.h"

enum survey_format { SURVEY_TEXT, SURVEY_JSON, SURVEY_NDJSON };

/* "text", "json" and "ndjson", and then NULL. */
extern const char *const survey_format_names[];

struct survey {
    /* One recording's rows, or NULL on failure. Each has the texts `name` and `heap`, `bytes`, and
     * perhaps a `signature`. Rows are grouped by that, or else by heap and name. */
    json_t *(*rows_of)(const void *settings, sqlite3 *db, struct error *err);
    /* The whole answer for a single file, unless that is asked for as rows. */
    bool (*print)(const void *settings, const struct input *input, const struct catalog *catalog,
                  struct error *err);
    const void *settings;
    const char *noun; /* what the groups are, as JSON's key: "leaks" */
    enum survey_format format;
    size_t limit; /* of the groups in a text */
};

/* `path` is a folder or a file. */
enum exit_code survey_run(const struct survey *survey, const char *path,
                          const struct input_options *options, struct error *err);

/* The middle one, or the greater of the two there. It sorts the values, of which there are some. */
int64_t median_of(i64_vec *values);
