/* usage: fuzz-replay TARGET FILE...
 *
 * Prints a line for each file: "accepted", or why it was refused. */
#include "fuzz.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"

#include <stdio.h>

static bool replay(const struct fuzz_target *target, const char *path, struct error *err)
{
    struct buf content = {0}, line = {0};
    uint8_t *exact = NULL; /* with no slack after it, so that overruns show */
    if (file_load(path, SIZE_MAX / 2, &content, err) &&
        (exact = mem_resize(NULL, content.size, 1, err))) {
        memcpy(exact, buf_text(&content), content.size);
        struct error refusal = {0};
        bool accepted = fuzz_run(target, bytes_of(exact, content.size), &refusal);
        text_add_printable(&line, bytes_of_text(accepted ? "accepted" : refusal.cause));
        puts(buf_text(&line));
        fflush(stdout);
    }
    free(exact);
    buf_destroy(&content);
    buf_destroy(&line);
    return !error_is_set(err);
}

int main(int argc, char **argv)
{
    const struct fuzz_target *target = fuzz_start(argc > 1 ? argv[1] : "");
    struct error err = {0};
    for (int i = 2; i < argc; i++) {
        if (!replay(target, argv[i], &err)) {
            fprintf(stderr, "%s\n", err.cause);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
