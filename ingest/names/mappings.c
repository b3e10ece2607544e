/* Deobfuscation from the trace's own packets and from --mapping, and what to tell the user of it.
 */
#include "ingest/names/mappings.h"

#include "base/units.h"
#include "base/wire.h"
#include "ingest/names/deobfuscate.h"
#include "ingest/names/map_file.h"

enum { FIELD_PACKAGE = 1 };

static bool apply(struct naming *naming, const struct java_names *names, struct bytes message,
                  struct deobfuscation *job)
{
    Sym__Mapping *mapping = proto_unpack(&sym__mapping__descriptor, message, naming->err);
    if (!mapping)
        return naming_tell(naming, "warning", "mapping_malformed", "Give the map with --mapping.",
                           "a packet of Java names in the trace is malformed");
    job->mapping = mapping;
    bool ok = deobfuscate(naming, names, job);
    proto_free(mapping);
    return ok;
}

static int64_t total_changed(const struct deobfuscation *job)
{
    return job->changed[JAVA_CLASS] + job->changed[JAVA_FIELD] + job->changed[JAVA_FRAME];
}

static bool report_changes(struct naming *naming, const char *path, const struct deobfuscation *job,
                           const struct map_file *map)
{
    const int64_t *changed = job->changed;
    if (total_changed(job))
        return naming_tell(naming, "note", "mapping_applied", NULL,
                           "%s renamed %s class%s, %s field%s and %s method%s", path,
                           count_label(changed[JAVA_CLASS]).text,
                           changed[JAVA_CLASS] == 1 ? "" : "es",
                           count_label(changed[JAVA_FIELD]).text, plural(changed[JAVA_FIELD]),
                           count_label(changed[JAVA_FRAME]).text, plural(changed[JAVA_FRAME]));
    return naming_tell(naming, "warning", "mapping_unused",
                       "Use the map of the very build that was installed. A build that was not "
                       "minified needs none.",
                       "%s changed no name%s", path, map->class_count ? "" : ": it lists no class");
}

static bool report_misfit(struct naming *naming, const char *path, const struct map_fit *fit)
{
    return naming_tell(
        naming, "warning", "mapping_mismatch",
        "Its names would be wrong. Use the map of the very build that was installed.",
        "%s is not used, as it seems to be from another build: it lacks %zu of the "
        "heap's %zu obfuscated classes, and %zu of %zu fields do not fit it",
        path, fit->missing_classes, fit->classes, fit->wrong_fields, fit->fields);
}

static bool report_other_package(struct naming *naming, const char *path, struct bytes package)
{
    return naming_tell(naming, "warning", "mapping_unused",
                       "Check the package's name, or give the file alone.",
                       "%s is not used: the trace has no code of the package %.*s", path,
                       (int)package.size, package.data);
}

static bool use_map(struct naming *naming, const struct java_names *names, struct map_file *map,
                    const char *argument)
{
    const char *path = mapping_path(argument);
    struct bytes package_name =
        bytes_of(argument, path == argument ? 0 : (size_t)(path - argument) - 1);
    uint32_t package = package_name.size ? intern_find(&names->packages, package_name)
                                         : map_file_guess_package(map, names, naming->err);
    if (package == NONE && intern_count(&names->packages))
        return report_other_package(naming, path, package_name);
    if (package != NONE)
        package_name = intern_bytes(&names->packages, package);
    wire_add_bytes(&map->message, FIELD_PACKAGE, package_name);

    struct deobfuscation job = {.was_asked_for = true};
    struct map_fit fit;
    if (!buf_check(&map->message, naming->err) ||
        !map_file_measure_fit(map, names, package, &fit, naming->err))
        return false;
    if (map->class_names.count && map_fit_is_poor(&fit))
        return report_misfit(naming, path, &fit);
    if (!apply(naming, names, buf_bytes(&map->message), &job))
        return false;
    if (total_changed(&job))
        naming_keep_packet(naming, FIELD_DEOBFUSCATION, buf_bytes(&map->message));
    return report_changes(naming, path, &job, map);
}

bool mappings_resolve(struct naming *naming, struct bytes found, const text_vec *files)
{
    struct java_names names = {0};
    bool is_loaded = files->count > 0;
    bool ok = !is_loaded || java_names_load(&names, naming->db, naming->err);

    struct wire in = wire_open(found);
    for (struct wire_field field; ok && wire_next(&in, &field);) {
        if (field.number != FIELD_DEOBFUSCATION)
            continue;
        struct deobfuscation job = {0};
        ok = (is_loaded || java_names_load(&names, naming->db, naming->err)) &&
             apply(naming, &names, field.bytes, &job);
        is_loaded = true;
    }
    for (size_t i = 0; ok && i < files->count; i++) {
        struct map_file map;
        ok = map_file_read(&map, mapping_path(files->at[i]), &names, naming->cancel, naming->err) &&
             use_map(naming, &names, &map, files->at[i]);
        map_file_destroy(&map);
    }
    java_names_destroy(&names);
    return ok;
}
