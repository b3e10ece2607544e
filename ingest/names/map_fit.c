/* Whether a map belongs to this heap, and to which of its packages. */
#include "ingest/names/map_file.h"

#include <ctype.h>

uint32_t map_file_guess_package(const struct map_file *map, const struct java_names *names,
                                struct error *err)
{
    /* Code from other packages runs in an app too, and has the same short names. So any hit in the
     * process's own package outweighs all of those. */
    u64_vec scores = {0};
    uint32_t best = NONE;
    if (!vec_resize(&scores, intern_count(&names->packages), err))
        return NONE;
    for (size_t i = 0; i < names->all.count; i++) {
        const struct java_name *name = &names->all.at[i];
        if (name->package >= scores.count)
            continue;
        if (map_get(&map->class_names, name->owner) != NONE)
            scores.at[name->package] += name->is_own ? UINT32_MAX : 1;
        if (best == NONE || scores.at[name->package] > scores.at[best])
            best = name->package;
    }
    vec_free(&scores);
    return best;
}

/* As "a", "Zb" or "ab0", but not the platform's own "sun.misc.VM". */
static bool looks_shortened(struct bytes name)
{
    static const char *const platform[] = {"android.", "com.android.", "dalvik.",  "java.",
                                           "javax.",   "jdk.",         "libcore.", "sun."};
    for (size_t i = 0; i < COUNT_OF(platform); i++)
        if (bytes_start_with(name, platform[i]))
            return false;
    struct bytes last = java_last_part(name);
    return last.size <= 2 || (last.size == 3 && !isupper(last.data[0]) && !bytes_is(last, "int"));
}

static bool is_primitive(struct bytes type)
{
    static const char *const primitives[] = {"boolean", "byte", "char",  "short",
                                             "int",     "long", "float", "double"};
    for (size_t i = 0; i < COUNT_OF(primitives); i++)
        if (bytes_is(type, primitives[i]))
            return true;
    return false;
}

static bool field_fits(const struct map_file *map, const struct java_names *names,
                       const struct java_name *field)
{
    uint32_t listed = map_get(&map->field_types, field->text);
    if (listed == NONE)
        return false;
    struct bytes expected = intern_bytes(&map->texts, listed);
    struct bytes type =
        field->type == NONE ? bytes_of_text("") : intern_bytes(&names->texts, field->type);
    if (!type.size || bytes_is(type, "java.lang.Object"))
        return !is_primitive(expected); /* a heap graph has only references */

    type = java_element_type(type);
    uint32_t original = map_get(&map->class_names, intern_find(&names->classes, type));
    return bytes_equal(java_element_type(expected),
                       original == NONE ? type : intern_bytes(&map->texts, original));
}

bool map_file_measure_fit(const struct map_file *map, const struct java_names *names,
                          uint32_t package, struct map_fit *fit, struct error *err)
{
    *fit = (struct map_fit){0};
    bool *is_in_package = mem_new(intern_count(&names->classes), sizeof(bool), err);
    /* Classes come before fields. */
    for (size_t i = 0; is_in_package && i < names->all.count; i++) {
        const struct java_name *name = &names->all.at[i];
        bool is_listed = map_get(&map->class_names, name->owner) != NONE;
        if (name->kind == JAVA_CLASS && (name->package == package || name->package == NONE) &&
            !is_in_package[name->owner]) {
            is_in_package[name->owner] = true;
            if (looks_shortened(intern_bytes(&names->classes, name->owner))) {
                fit->classes++;
                fit->missing_classes += !is_listed;
            }
        } else if (name->kind == JAVA_FIELD && is_listed && is_in_package[name->owner] &&
                   java_last_part(intern_bytes(&names->texts, name->text)).size <= 2) {
            fit->fields++;
            fit->wrong_fields += !field_fits(map, names, name);
        }
    }
    free(is_in_package);
    return !error_is_set(err);
}

/* A true map misses a little: R8 leaves out members that keep their names, and changes some
 * fields' types. So over a quarter must be off, and more than one. */
static bool is_poor(size_t off, size_t total)
{
    return off * 4 > total && off >= 2;
}

bool map_fit_is_poor(const struct map_fit *fit)
{
    return is_poor(fit->missing_classes, fit->classes) || is_poor(fit->wrong_fields, fit->fields);
}
