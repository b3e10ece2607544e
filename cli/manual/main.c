/* usage: write-manual man|bash|zsh|fish FILE */
#include "base/out_file.h"
#include "cli/manual/manual.h"
#include "cli/terminal/console.h"

static const struct {
    const char *name;
    void (*write)(struct buf *out);
} writers[] = {
    {"man", man_page_write},
    {"bash", bash_completion_write},
    {"zsh", zsh_completion_write},
    {"fish", fish_completion_write},
};

static bool write_file(const char *kind, const char *path, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        if (strcmp(writers[i].name, kind) != 0)
            continue;
        struct out_file file;
        bool ok = out_file_open(&file, path, err);
        if (ok)
            writers[i].write(&file.buf);
        ok = ok && out_file_commit(&file, err);
        out_file_destroy(&file);
        return ok;
    }
    return error_set(err, ERROR_USAGE, "usage: write-manual man|bash|zsh|fish FILE");
}

int main(int argc, char **argv)
{
    struct error err = {0};
    if (!write_file(argc == 3 ? argv[1] : "", argv[argc - 1], &err))
        console_error(&err);
    return (int)exit_code_of(&err);
}
