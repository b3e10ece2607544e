#include "cli/options/option_files.h"

/* A map may be given as PACKAGE=FILE. */
static bool add_input(struct arguments *arguments, const char *path, const char *option,
                      struct error *err)
{
    const char *equals = strchr(path, '=');
    return named_files_add(&arguments->files, (struct named_file){path, option}, err) &&
           (!equals ||
            named_files_add(&arguments->files, (struct named_file){equals + 1, option}, err));
}

static void add_option(struct arguments *arguments, const struct option *option, const void *field,
                       struct error *err)
{
    if (option->type == OPTION_LIST) {
        const text_vec *paths = field;
        for (size_t i = 0; i < paths->count; i++)
            add_input(arguments, paths->at[i], option->name, err);
        return;
    }
    struct named_file file = {*(const char *const *)field, option->name, option->writes};
    if (file.path)
        named_files_add(&arguments->files, file, err);
}

bool option_files_gather(const struct option_group *groups, const void *settings,
                         struct arguments *arguments, struct error *err)
{
    const char *maps = getenv("PERFETTO_PROGUARD_MAP");
    for (struct bytes rest = bytes_of_text(maps ? maps : ""); rest.size;) {
        uint32_t map = intern_add(&arguments->texts, bytes_cut(&rest, ':'), err);
        if (map != NONE)
            add_input(arguments, intern_text(&arguments->texts, map), NULL, err);
    }
    for (const struct option_group *group = groups; group->options; group++)
        for (const struct option *option = group->options; option->name; option++)
            if (option->value && strcmp(option->value, "FILE") == 0)
                add_option(arguments, option,
                           (const char *)settings + group->offset + option->offset, err);
    return !error_is_set(err);
}

const char *option_text(const struct option_group *groups, const void *settings, const char *name)
{
    for (const struct option_group *group = groups; group->options; group++)
        for (const struct option *option = group->options; option->name; option++)
            if (option->type == OPTION_TEXT && strcmp(option->name, name) == 0)
                return *(const char *const *)((const char *)settings + group->offset +
                                              option->offset);
    return NULL;
}
