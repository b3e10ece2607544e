/* What an R8 or ProGuard map says about the names that a trace holds. */
#pragma once

#include "base/buf.h"
#include "base/wait.h"
#include "ingest/names/java_names.h"

struct map_file {
    struct buf message; /* a DeobfuscationMapping, as yet with no package */
    size_t class_count; /* in the whole file */

    /* Both lead to `texts`. */
    struct map class_names; /* from an index into the trace's classes, to the original name */
    struct map field_types; /* from an index into the trace's texts, to the field's original type */
    struct intern texts;
};

/* Streams the file, and keeps only what concerns `names`. Fails with ERROR_INPUT, naming the line.
 */
bool map_file_read(struct map_file *map, const char *path, const struct java_names *names,
                   const struct cancel *cancel, struct error *err);
/* Call it after a failed read too. */
void map_file_destroy(struct map_file *map);

/* The package that the map most likely belongs to, as an index into the trace's; or NONE. */
uint32_t map_file_guess_package(const struct map_file *map, const struct java_names *names,
                                struct error *err);

/* Short names are dealt out afresh by each build, so a map from another build still renames nearly
 * everything. It shows by classes and fields that it lacks, and fields of another type. */
struct map_fit {
    size_t classes, missing_classes;
    size_t fields, wrong_fields;
};

bool map_file_measure_fit(const struct map_file *map, const struct java_names *names,
                          uint32_t package, struct map_fit *fit, struct error *err);
bool map_fit_is_poor(const struct map_fit *fit);
