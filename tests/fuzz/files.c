/* Configs, maps, libraries, and what Android's shell prints. */
#include "fuzz.h"

#include "ingest/names/elf.h"
#include "ingest/names/map_file.h"
#include "record/android/android.h"
#include "record/android/processes.h"
#include "tracecfg/tracecfg.h"

#include <assert.h>

/* What we print of a config must read back, and print the same. */
static void check_text_form(const struct tracecfg *config, const struct tracecfg_device *device)
{
    struct buf text = {0}, text_again = {0};
    if (tracecfg_add_text(&text, config) == 0) {
        struct error err = {0};
        struct tracecfg again;
        tracecfg_read(&again, buf_bytes(&text), device, &err);
        assert(!error_is_set(&err));
        tracecfg_add_text(&text_again, &again);
        assert(bytes_equal(buf_bytes(&text), buf_bytes(&text_again)));
        tracecfg_destroy(&again);
    }
    buf_destroy(&text);
    buf_destroy(&text_again);
}

bool fuzz_config(struct bytes input, struct error *err)
{
    const struct tracecfg_device device = {.api_level = input.size % 2 ? 0 : ANDROID_12};
    struct tracecfg config;
    bool ok = tracecfg_read(&config, input, &device, err);
    if (ok)
        check_text_form(&config, &device);
    ok = ok && tracecfg_set_duration(&config, MINUTE, err);
    tracecfg_destroy(&config);
    return ok;
}

/* The members of a class are skipped unless the trace has it, so this has those of the seeds. */
bool fuzz_mapping(struct bytes input, struct error *err)
{
    struct java_names names = {0};
    intern_add_text(&names.classes, "a.a", err);
    intern_add_text(&names.classes, "a.b", err);
    intern_add_text(&names.texts, "a.a.a", err);
    intern_add_text(&names.texts, "a.a.b", err);
    struct map_file map;
    bool ok = map_file_read(&map, fuzz_save("mapping.txt", input), &names, NULL, err);
    map_file_destroy(&map);
    java_names_destroy(&names);
    return ok;
}

bool fuzz_elf(struct bytes input, struct error *err)
{
    struct elf elf;
    if (!elf_read(input, &elf))
        return error_set(err, ERROR_INPUT, "it is no ELF file with a build id");
    fuzz_touch(elf.build_id);
    return true;
}

bool fuzz_android(struct bytes input, struct error *err)
{
    struct log_line line;
    for (struct bytes rest = input; android_next_log_line(&rest, &line);) {
        fuzz_touch(line.tag);
        fuzz_touch(line.text);
    }
    struct android_exit ending;
    for (struct bytes rest = input; android_next_exit(&rest, &ending);) {
        fuzz_touch(ending.process);
        fuzz_touch(ending.label);
        fuzz_touch(ending.description);
    }
    fuzz_touch(android_property(input, "ro.build.type"));
    android_parse_clock(&(struct android_clock){0}, input);

    struct process_list list = {0};
    bool ok = process_list_add_ps(&list, input, err);
    process_list_destroy(&list);
    return ok;
}
