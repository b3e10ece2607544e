#include "cli/files/named_files.h"

#include "base/text.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

/* A file; or, for one that is not there yet, its folder and its name in that. */
struct identity {
    struct stat status;
    const char *name;
};

static bool identify(const struct named_file *file, struct identity *identity)
{
    bool is_standard = strcmp(file->path, "-") == 0;
    *identity = (struct identity){.name = ""};
    if (is_standard && file->is_written)
        return false;
    if (stat(is_standard ? "/dev/stdin" : file->path, &identity->status) == 0)
        return S_ISREG(identity->status.st_mode);
    identity->name = text_base_name(file->path);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(identity->name - file->path), file->path);
    return stat(folder, &identity->status) == 0;
}

static bool are_one_file(const struct named_file *one, const struct named_file *other)
{
    struct identity a, b;
    return identify(one, &a) && identify(other, &b) && a.status.st_dev == b.status.st_dev &&
           a.status.st_ino == b.status.st_ino && strcmp(a.name, b.name) == 0;
}

static bool refuse(const struct named_file *output, const struct named_file *other,
                   struct error *err)
{
    if (other->option)
        error_set(err, ERROR_USAGE, "writing %s would replace the %s of --%s", output->path,
                  other->is_written ? "output" : "input", other->option);
    else
        error_set(err, ERROR_USAGE, "writing %s would replace %s", output->path,
                  other->is_written ? "another output" : "the input");
    if (output->option && strcmp(output->option, "output") != 0)
        return error_advise(err, "Give --%s another name.", output->option);
    return error_advise(err, "Choose another name with -o.");
}

bool named_files_check(const named_file_vec *files, struct named_file file, struct error *err)
{
    for (size_t i = 0; i < files->count; i++) {
        const struct named_file *known = &files->at[i];
        if ((file.is_written || known->is_written) && are_one_file(&file, known))
            return file.is_written ? refuse(&file, known, err) : refuse(known, &file, err);
    }
    return true;
}

bool named_files_add(named_file_vec *files, struct named_file file, struct error *err)
{
    return named_files_check(files, file, err) && vec_push(files, file, err);
}
