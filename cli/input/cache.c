#include "cli/input/cache.h"

#include "base/file.h"
#include "base/intern.h"
#include "base/text.h"
#include "base/units.h"
#include "base/walk.h"
#include "ingest/ingest.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { ABANDONED_AFTER_SECONDS = 6 * 60 * 60 };

/* A hash of the code that ingests, made by the build: two builds can share a version number. */
extern const char ingest_fingerprint[];

static uint64_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text));
}

/* A copy can keep the modification time. Nothing can set the change time back. */
static uint64_t hash_file(const char *path, const struct stat *status)
{
    uint64_t parts[] = {hash_text(path),
                        (uint64_t)status->st_size,
                        (uint64_t)status->st_mtim.tv_sec,
                        (uint64_t)status->st_mtim.tv_nsec,
                        (uint64_t)status->st_ctim.tv_sec,
                        (uint64_t)status->st_ctim.tv_nsec};
    return hash_bytes(parts, sizeof parts);
}

/* Outputs that a user keeps beside the libraries are left out, or each run would spoil the next
 * one's entry. */
static bool add_to_hash(void *context, const struct walk_entry *entry)
{
    static const char *const outputs[] = {".db", ".part", ".html", ".svg", ".pftrace"};
    bool counts = S_ISREG(entry->status->st_mode);
    for (size_t i = 0; !entry->is_root && i < COUNT_OF(outputs); i++)
        counts &= !text_ends_with(entry->name, outputs[i]);
    *(uint64_t *)context += counts ? hash_file(entry->path, entry->status) : 0;
    return true;
}

/* Of a file, or of the files under a folder in whatever order they are listed. */
static uint64_t hash_tree(const char *root, struct error *err)
{
    uint64_t sum = 0;
    char *real = realpath(root, NULL);
    walk(real ? real : root, WALK_FOLLOW_LINKS, add_to_hash, &sum, err);
    free(real);
    return sum;
}

static uint64_t key_of(const char *trace, const struct names_options *names, struct error *err)
{
    uint64_t key = hash_text(ingest_fingerprint);
    key = hash_mix(key) ^ hash_tree(trace, err);
    for (size_t i = 0; i < names->symbol_dirs.count; i++)
        key = hash_mix(key + 1) ^ hash_tree(names->symbol_dirs.at[i], err);
    for (size_t i = 0; i < names->mapping_files.count; i++) {
        const char *mapping = names->mapping_files.at[i], *equals = strchr(mapping, '=');
        key = hash_mix(key + hash_text(mapping)) ^ hash_tree(mapping, err);
        if (equals) /* PACKAGE=FILE */
            key = hash_mix(key) ^ hash_tree(equals + 1, err);
    }
    return key;
}

/* NULL if there is no place for one. */
static char *folder_create(struct error *err)
{
    const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    char *folder = caches && caches[0] == '/' ? mem_format(err, "%s/heaplapse", caches)
                   : home && *home            ? mem_format(err, "%s/.cache/heaplapse", home)
                                              : NULL;
    struct error ignored = {0};
    if (folder && access(folder, F_OK) != 0 && directory_create(folder, &ignored))
        chmod(folder, S_IRWXU);
    if (folder && access(folder, R_OK | X_OK) == 0)
        return folder;
    free(folder);
    return NULL;
}

static bool is_regular_file(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && !text_starts_with(path, "/dev/std") &&
           stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool cache_entry_init(struct cache_entry *entry, const char *trace, enum input_format format,
                      const struct names_options *names, struct error *err)
{
    *entry = (struct cache_entry){.size_limit = 4 * GIB};
    const char *limit = getenv("HEAPLAPSE_CACHE_SIZE");
    if (limit && *limit && !size_parse(limit, &entry->size_limit, err))
        return error_prefix(err, "HEAPLAPSE_CACHE_SIZE");
    if (entry->size_limit > 0 && is_regular_file(trace))
        entry->folder = folder_create(err);
    if (entry->folder) {
        uint64_t key = key_of(trace, names, err) + format;
        entry->path = mem_format(err, "%s/%016" PRIx64 "-full.db", entry->folder, key);
    }
    return !error_is_set(err);
}

void cache_entry_destroy(struct cache_entry *entry)
{
    free(entry->folder);
    free(entry->path);
}

void cache_touch(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
}

struct cached_file {
    const char *name;
    int64_t size;
    struct timespec used;
};

static int compare_latest_first(const void *left, const void *right)
{
    const struct timespec *a = &((const struct cached_file *)left)->used;
    const struct timespec *b = &((const struct cached_file *)right)->used;
    return a->tv_sec != b->tv_sec ? COMPARE(b->tv_sec, a->tv_sec) : COMPARE(b->tv_nsec, a->tv_nsec);
}

void cache_trim(const struct cache_entry *entry)
{
    DIR *listing = opendir(entry->folder);
    if (!listing)
        return;
    struct error ignored = {0};
    struct intern names = {0};
    VEC(struct cached_file) files = {0};
    for (struct dirent *child; (child = readdir(listing));) {
        const char *name = child->d_name;
        struct stat status;
        if ((!strstr(name, "-summary.db") && !strstr(name, "-full.db")) ||
            fstatat(dirfd(listing), name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (!text_ends_with(name, ".db")) {
            if (status.st_mtim.tv_sec < time(NULL) - ABANDONED_AFTER_SECONDS)
                unlinkat(dirfd(listing), name, 0);
            continue;
        }
        uint32_t index = intern_add_text(&names, name, &ignored);
        if (index == NONE)
            break;
        struct cached_file file = {intern_text(&names, index), status.st_size, status.st_mtim};
        (void)vec_push(&files, file, &ignored);
    }

    vec_sort(&files, compare_latest_first);
    int64_t room = entry->size_limit;
    for (size_t i = 0; i < files.count; i++) {
        if (files.at[i].size <= room)
            room -= files.at[i].size;
        else
            unlinkat(dirfd(listing), files.at[i].name, 0);
    }
    vec_free(&files);
    intern_destroy(&names);
    closedir(listing);
}
