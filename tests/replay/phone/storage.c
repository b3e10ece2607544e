#include "phone/storage.h"

#include "base/text.h"
#include "settings.h"

store files, properties;

/* Properties given a value by hand, which the settings no longer decide. */
static store overridden;

static size_t position_of(const store *entries, const char *name)
{
    size_t i = 0;
    while (i < entries->count && strcmp(entries->at[i].name, name) < 0)
        i++;
    return i;
}

struct buf *store_find(store *entries, const char *name)
{
    size_t i = position_of(entries, name);
    return i < entries->count && same(entries->at[i].name, name) ? &entries->at[i].content : NULL;
}

struct buf *store_open(store *entries, const char *name)
{
    size_t i = position_of(entries, name);
    if (!store_find(entries, name)) {
        PUSH(entries, (struct entry){0});
        memmove(entries->at + i + 1, entries->at + i,
                (entries->count - 1 - i) * sizeof *entries->at);
        entries->at[i] = (struct entry){must_copy(bytes_of_text(name))};
    }
    return &entries->at[i].content;
}

bool store_remove(store *entries, const char *name)
{
    size_t i = position_of(entries, name);
    if (!store_find(entries, name))
        return false;
    free(entries->at[i].name);
    buf_destroy(&entries->at[i].content);
    REMOVE(entries, i);
    return true;
}

static void store_clear(store *entries)
{
    while (entries->count)
        store_remove(entries, vec_last(entries).name);
    vec_free(entries);
}

void storage_destroy(void)
{
    store_clear(&files);
    store_clear(&properties);
    store_clear(&overridden);
}

bool storage_is_writable(const char *path)
{
    return !strstr(path, "/../") &&
           (text_starts_with(path, SHELL_FOLDER) || text_starts_with(path, TRACE_FOLDER) ||
            (text_starts_with(path, CONFIG_FOLDER) && settings.android >= 12));
}

int64_t storage_free_space(void)
{
    int64_t left = settings.free_space;
    for (size_t i = 0; i < files.count; i++)
        left -= (int64_t)files.at[i].content.size;
    return MAX_OF(left, 0);
}

PRINTF_LIKE(2) static void derive(const char *name, const char *format, ...)
{
    if (store_find(&overridden, name))
        return;
    struct buf *value = store_open(&properties, name);
    value->size = 0;
    va_list args;
    va_start(args, format);
    buf_vprintf(value, format, args);
    va_end(args);
}

void property_set(const char *name, const char *value)
{
    store_remove(&overridden, name);
    derive(name, "%s", value);
    store_open(&overridden, name);
    if (same(name, "persist.traced.enable"))
        settings.traced = same(value, "1");
}

void properties_refresh(void)
{
    int release = (int)settings.android;
    derive("ro.build.version.sdk", "%d", android_api_level());
    derive("ro.build.version.release", "%d", release);
    derive("ro.build.type", "%s", settings.build);
    derive("ro.build.fingerprint", "heaplapse/replay/replay:%d/RP1A.000000.001/1:%s/test-keys",
           release, settings.build);
    derive("ro.debuggable", "%d", !same(settings.build, "user"));
    derive("ro.product.cpu.abi", "%s", settings.abi);
    derive("ro.product.device", "replay");
    derive("ro.product.manufacturer", "heaplapse");
    derive("ro.product.model", "%s", settings.model);
    derive("ro.product.name", "replay");
    derive("init.svc.traced", "%s", settings.traced ? "running" : "stopped");
    derive("persist.sys.timezone", "Asia/Kolkata");
    if (settings.fault == FAULT_MALLOC_DEBUG)
        derive("libc.debug.malloc.options", "backtrace");
}

const char *property_get(const char *name)
{
    properties_refresh();
    struct buf *value = store_find(&properties, name);
    return value ? buf_text(value) : "";
}
