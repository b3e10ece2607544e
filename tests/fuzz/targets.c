#include "fuzz.h"

#include "base/map.h"

#include <assert.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

static const struct fuzz_target targets[] = {
    {"trace", fuzz_trace, true},
    {"ingest", fuzz_ingest, true},
    {"hprof", fuzz_hprof},
    {"folded", fuzz_folded},
    {"pprof", fuzz_pprof, true},
    {"perf", fuzz_perf},
    {"cpuprofile", fuzz_cpuprofile},
    {"trace-events", fuzz_trace_events},
    {"nflxprofile", fuzz_nflxprofile, true},
    {"luau", fuzz_luau},
    {"speedscope", fuzz_speedscope},
    {"folded-diff", fuzz_folded_diff},
    {"config", fuzz_config, true},
    {"mapping", fuzz_mapping},
    {"packed", fuzz_packed},
    {"elf", fuzz_elf},
    {"android", fuzz_android},
    {"ipc", fuzz_ipc},
    {"adb-server", fuzz_adb_server},
    {"adbd", fuzz_adbd},
    {"websocket", fuzz_websocket},
};

static char scratch[512];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const struct fuzz_target *fuzz_start(const char *name)
{
    const char *folder = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/heaplapse-fuzz-XXXXXX", folder ? folder : "/tmp");
    if (!mkdtemp(scratch)) {
        perror(scratch);
        exit(EXIT_FAILURE);
    }
    atexit(remove_scratch);
    setenv("HOME", scratch, true); /* the handshake makes an adb key there */
    unsetenv("ADB_VENDOR_KEYS");

    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (strcmp(targets[i].name, name) == 0)
            return &targets[i];
    fprintf(stderr, "there is no target '%s'\n", name);
    exit(EXIT_FAILURE);
}

bool fuzz_run(const struct fuzz_target *target, struct bytes input, struct error *err)
{
    bool accepted = target->run(input, err);
    assert(accepted != error_is_set(err));
    /* The disk and the memory are fine, so either means that something went unchecked. */
    if (err->kind == ERROR_OUTPUT || err->kind == ERROR_MEMORY) {
        fprintf(stderr, "the input was not blamed: %s\n", err->cause);
        abort();
    }
    return accepted;
}

const char *fuzz_path(const char *name)
{
    static char path[sizeof scratch + 64];
    snprintf(path, sizeof path, "%s/%s", scratch, name);
    return path;
}

const char *fuzz_save(const char *name, struct bytes content)
{
    const char *path = fuzz_path(name);
    remove(path); /* a file that is truncated and written again is flushed to disk */
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(content.data, 1, content.size, file) != content.size || fclose(file) != 0)
        abort();
    return path;
}

void fuzz_touch(struct bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        (void)((const volatile uint8_t *)bytes.data)[i];
}
