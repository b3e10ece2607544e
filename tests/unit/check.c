#include "check.h"

#include "base/intern.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

static char scratch[] = "/tmp/heaplapse-test-XXXXXX";
static struct intern paths;

uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    *seed += 0x9e3779b97f4a7c15U;
    return hash_mix(*seed) % limit;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    intern_destroy(&paths);
}

const char *scratch_path(const char *name)
{
    if (intern_count(&paths) == 0) {
        assert_non_null(mkdtemp(scratch));
        atexit(remove_scratch);
    }
    char path[512];
    snprintf(path, sizeof path, "%s/%s", scratch, name);
    struct error err = {0};
    uint32_t index = intern_add_text(&paths, path, &err);
    assert_ok(index != NONE, &err);
    return intern_text(&paths, index);
}
