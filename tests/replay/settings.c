#include "settings.h"

#include "base/intern.h"

struct settings settings = {
    .build = "user",
    .abi = "arm64-v8a",
    .model = "Replay Phone",
    .installed = true,
    .running = true,
    .profileable = true,
    .android = 16,
    .ram = 8 * GIB,
    .free_space = 32 * GIB,
    .graphics = 48 * MIB,
    .speed = 1,
    .shell_v2 = true,
    .max_payload = MIB,
    .traced = true,
    .compress = true,
    .slice = 4000,
    .seed = 1,
    .stall = 10 * SECOND,
    .stop_time = 30 * MILLISECOND,
    .java_time = 400 * MILLISECOND,
    .back_after = NEVER,
};

static struct intern texts;

static bool choose(const char *text, const char *choices, int64_t *value, struct error *err)
{
    struct bytes rest = bytes_of_text(choices);
    for (*value = 0; rest.size; ++*value)
        if (bytes_is(bytes_cut(&rest, ' '), text))
            return true;
    return error_set(err, ERROR_USAGE, "%s is none of: %s", text, choices);
}

static bool auth_parse(const char *text, int64_t *value, struct error *err)
{
    return choose(text, "none rsa tls", value, err);
}

static bool fault_parse(const char *text, int64_t *value, struct error *err)
{
    return choose(text,
                  "none overrun timeout guardrail corrupt stack_bounds vfork idle malloc_debug "
                  "frozen stuck no_java java_cut unwind abi32 no_launch checksum deaf",
                  value, err);
}

static bool android_parse(const char *text, int64_t *value, struct error *err)
{
    bool ok = choose(text, "9 10 11 12 13 14 15 16", value, err);
    *value += 9;
    return ok;
}

static bool delay_parse(const char *text, int64_t *value, struct error *err)
{
    *value = NEVER;
    return same(text, "never") || duration_parse(text, value, err);
}

static bool bytes_parse(const char *text, int64_t *value, struct error *err)
{
    struct error not_plain = {0};
    return integer_parse(text, value, &not_plain) || size_parse(text, value, err);
}

#define TEXT(name)                                                                                 \
    {                                                                                              \
#name, .text = &settings.name                                                              \
    }
#define VALUE(name, parse)                                                                         \
    {                                                                                              \
#name, &settings.name, parse                                                               \
    }
#define NUMBER(name) VALUE(name, integer_parse)

static const struct setting {
    const char *name;
    int64_t *value;
    bool (*parse)(const char *text, int64_t *value, struct error *err);
    const char **text;
} table[] = {
    TEXT(trace),
    TEXT(socket),
    TEXT(app),
    TEXT(build),
    TEXT(abi),
    TEXT(model),
    TEXT(refuse),
    TEXT(custom_heap),
    TEXT(hprof),
    TEXT(meminfo),
    NUMBER(thread_leak),
    NUMBER(fd_leak),
    VALUE(graphics, bytes_parse),
    VALUE(graphics_leak, bytes_parse),
    NUMBER(installed),
    NUMBER(running),
    NUMBER(profileable),
    NUMBER(debuggable),
    NUMBER(perfetto),
    NUMBER(speed),
    NUMBER(loop),
    NUMBER(patient),
    NUMBER(shell_v2),
    NUMBER(adb_server),
    NUMBER(traced),
    NUMBER(socket_refused),
    NUMBER(compress),
    NUMBER(seed),
    NUMBER(java_skips),
    NUMBER(cut_at),
    VALUE(android, android_parse),
    VALUE(auth, auth_parse),
    VALUE(fault, fault_parse),
    VALUE(ram, bytes_parse),
    VALUE(free_space, bytes_parse),
    VALUE(flood, bytes_parse),
    VALUE(max_payload, bytes_parse),
    VALUE(slice, bytes_parse),
    VALUE(dialog, delay_parse),
    VALUE(back_after, delay_parse),
    VALUE(stall, duration_parse),
    VALUE(stop_time, duration_parse),
    VALUE(java_time, duration_parse),
    VALUE(blocked, duration_parse),
};

bool settings_assign(const char *assignment, struct error *err)
{
    struct bytes rest = bytes_of_text(assignment);
    struct bytes name = bytes_cut(&rest, '=');
    const char *text = (const char *)rest.data;
    for (const struct setting *setting = table; setting < table + COUNT_OF(table); setting++) {
        if (!bytes_is(name, setting->name))
            continue;
        if (!setting->text)
            return setting->parse(text, setting->value, err);
        uint32_t index = intern_add_text(&texts, text, &fatal);
        must(index != NONE);
        *setting->text = *text ? intern_text(&texts, index) : NULL;
        return true;
    }
    return error_set(err, ERROR_USAGE, "no such setting: %s", assignment);
}

void settings_destroy(void)
{
    intern_destroy(&texts);
}

int android_api_level(void)
{
    static const int levels[] = {28, 29, 30, 31, 33, 34, 35, 36};
    return levels[settings.android - 9];
}

int perfetto_version(void)
{
    static const int versions[] = {1, 2, 4, 15, 25, 34, 45, 50};
    return settings.perfetto ? (int)settings.perfetto : versions[settings.android - 9];
}
