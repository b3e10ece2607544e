/* Whose code a frame is, and which package it belongs to. */
#include "analysis/frame_name.h"

#include "base/mem.h"
#include "base/text.h"
#include "heaprules/names.h"

#include <ctype.h>

/* Each list ends with NULL. */
static const char *const primitives[] = {"boolean", "byte",  "char",   "short", "int",
                                         "long",    "float", "double", "void",  NULL};

/* Runtimes and templates, which are compiled into the app's own libraries. heapprofd names the
 * frame at which unwinding failed "ERROR" and a reason. */
static const char *const runtime_prefixes[] = {"std::",  "__gnu_cxx::", "__cxa_",  "__libc_",
                                               "core::", "alloc::",     "__rust_", "ERROR ",
                                               "[",      NULL};

/* What V8 does besides running a script. */
static const char *const v8_states[] = {"(program)", "(garbage collector)", "(idle)", NULL};

static const char *const runtime_libraries[] = {"libc.so", "libc++", "libstdc++", "libm.so", NULL};

static const char *const system_folders[] = {"/system/",
                                             "/system_ext/",
                                             "/apex/",
                                             "/vendor/",
                                             "/product/",
                                             "/odm/",
                                             "/data/dalvik-cache/",
                                             "/data/misc/",
                                             "/lib/",
                                             "/lib64/",
                                             "/usr/lib/",
                                             "/usr/lib64/",
                                             "/kernel",
                                             "/[",
                                             "[",
                                             "/anon_inode:",
                                             "node:",
                                             NULL};

static const char *const profiler_prefixes[] = {"perfetto::profiling::", "AHeapProfile_",
                                                "heapprofd_", "art::HeapSampler::", NULL};

static const char *const profiler_libraries[] = {"heapprofd_client", "libheapprofd", NULL};

static const char *const allocators[] = {
    "malloc",         "calloc",        "realloc", "reallocarray", "memalign",
    "posix_memalign", "aligned_alloc", "valloc",  "pvalloc",      "operator new",
    "operator new[]", "strdup",        "strndup", "__strdup",     NULL};

static const char *const art_allocators[] = {"art_quick_alloc_", "artAlloc", "art::gc::Heap::Alloc",
                                             NULL};

static bool starts_with_any(struct bytes text, const char *const *prefixes)
{
    while (*prefixes && !bytes_start_with(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

static bool is_any(struct bytes text, const char *const *words)
{
    while (*words && !bytes_is(text, *words))
        words++;
    return *words != NULL;
}

/* Empty if there is no dot. */
static struct bytes before_last_dot(struct bytes text)
{
    while (text.size > 0 && text.data[--text.size] != '.')
        continue;
    return text;
}

const char *function_library(const char *path)
{
    const char *name = text_base_name(path);
    const char *inside_apk = strrchr(name, '!');
    return inside_apk && inside_apk[1] ? inside_apk + 1 : name;
}

/* Compilers add suffixes such as ".isra.0" to C names, which no Java name could have. */
static bool is_dotted_name(struct bytes name)
{
    for (size_t i = 0; i < name.size; i++)
        if (strchr("+:/ ", name.data[i]) ||
            (i > 0 && name.data[i - 1] == '.' && isdigit(name.data[i])))
            return false;
    return true;
}

struct bytes function_package(const char *short_name)
{
    /* A mapping that fits several methods lists them, with " | " between. */
    const char *other = strstr(short_name, " | ");
    struct bytes name =
        bytes_of(short_name, other ? (size_t)(other - short_name) : strlen(short_name));
    if (is_dotted_name(name))
        return before_last_dot(before_last_dot(name));

    size_t length = 0;
    while (isalnum((unsigned char)short_name[length]) || short_name[length] == '_')
        length++;
    return bytes_of(short_name, text_starts_with(short_name + length, "::") ? length : 0);
}

bool function_is_allocator(const char *short_name)
{
    struct bytes name = bytes_of_text(short_name);
    return is_any(name, allocators) || starts_with_any(name, art_allocators);
}

static bool is_system_path(const char *path)
{
    bool is_preinstalled_app = strstr(path, "/app/") || strstr(path, "/priv-app/");
    return starts_with_any(bytes_of_text(path), system_folders) && !is_preinstalled_app;
}

/* An address in no mapping, which is what a failed unwinding leaves. */
static bool is_stray_address(struct bytes name, const char *path)
{
    return !*path && bytes_start_with(name, "0x");
}

/* Android installs an app in ".../PACKAGE-RANDOM/". Code from there is the app's own if its name
 * starts with the first two words of that package, even if a library's does too. */
static bool is_in_own_package(const char *name, const char *path)
{
    const char *dot = strchr(name, '.'), *second = dot ? strchr(dot + 1, '.') : NULL;
    if (!second || !text_starts_with(path, "/data/app/"))
        return false;
    for (const char *folder = path; (folder = strchr(folder, '/'));)
        if (strncmp(++folder, name, (size_t)(second - name)) == 0 &&
            (folder[second - name] == '.' || folder[second - name] == '-'))
            return true;
    return false;
}

enum origin function_origin(const char *short_name, const char *path)
{
    struct bytes name = bytes_of_text(short_name);
    struct bytes library = bytes_of_text(function_library(path));
    if (function_is_allocator(short_name) || bytes_is(name, "_start"))
        return ORIGIN_SYSTEM;
    if (starts_with_any(name, profiler_prefixes) || starts_with_any(library, profiler_libraries))
        return ORIGIN_PROFILER;
    if (is_in_own_package(short_name, path))
        return ORIGIN_APP;
    bool is_system = starts_with_any(name, runtime_prefixes) || is_any(name, v8_states) ||
                     is_stray_address(name, path) || class_is_standard(short_name) ||
                     starts_with_any(library, runtime_libraries) || is_system_path(path);
    return is_system ? ORIGIN_SYSTEM : ORIGIN_APP;
}

static struct bytes class_subject(const char *name)
{
    static const char *const wrappers[] = {"[native] ", "java.lang.Class<"};
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        if (text_starts_with(name, wrappers[i]))
            name += strlen(wrappers[i]);
    return bytes_of(name, strcspn(name, "[>"));
}

struct bytes class_package(const char *name)
{
    return before_last_dot(class_subject(name));
}

enum origin class_origin(const char *name)
{
    struct bytes subject = class_subject(name);
    bool is_system = subject.size == 0 || is_any(subject, primitives) ||
                     class_is_standard((const char *)subject.data);
    return is_system ? ORIGIN_SYSTEM : ORIGIN_APP;
}
