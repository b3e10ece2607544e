#include "ingest/names/libraries.h"

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "base/walk.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_SIZE = 64 * 1024 };
#define MAX_MEMBER_SIZE (8 * GIB)

struct library_search {
    struct libraries *libraries;
    const struct cancel *cancel;
    struct intern archives; /* their paths */
    struct buf text;
    struct error *err;
};

void libraries_destroy(struct libraries *libraries)
{
    intern_destroy(&libraries->build_ids);
    intern_destroy(&libraries->texts);
    vec_free(&libraries->all);
}

static const char *keep(struct intern *pool, struct bytes text, struct error *err)
{
    uint32_t index = intern_add(pool, text, err);
    return index == NONE ? NULL : intern_text(pool, index);
}

uint32_t libraries_want(struct libraries *libraries, struct bytes build_id, struct bytes name,
                        struct error *err)
{
    struct library library = {.name = keep(&libraries->texts, name, err)};
    uint32_t index = library.name ? intern_add(&libraries->build_ids, build_id, err) : NONE;
    return index == libraries->all.count && !vec_push(&libraries->all, library, err) ? NONE : index;
}

/* "libfoo.so.dbg" and "libfoo.so.sym" are named after "libfoo.so" too. */
static bool is_named_after(const char *path, const struct library *library)
{
    const char *name = text_base_name(path);
    size_t size = strlen(library->name);
    return strncmp(name, library->name, size) == 0 && (!name[size] || name[size] == '.');
}

static void consider(struct library_search *search, const struct elf *elf, const char *path,
                     const char *member)
{
    struct libraries *libraries = search->libraries;
    search->text.size = 0;
    buf_add_hex(&search->text, elf->build_id);
    uint32_t index = intern_find(&libraries->build_ids, buf_bytes(&search->text));
    for (size_t i = 0; index == NONE && i < libraries->all.count; i++) {
        struct library *library = &libraries->all.at[i];
        if (!library->other_build && is_named_after(member ? member : path, library))
            library->other_build = keep(&libraries->texts, bytes_of_text(path), search->err);
    }
    struct library *library = index == NONE ? NULL : &libraries->all.at[index];
    if (!library || (library->path && library->detail >= elf->detail))
        return;
    library->path = keep(&libraries->texts, bytes_of_text(path), search->err);
    library->member = member ? keep(&libraries->texts, bytes_of_text(member), search->err) : NULL;
    library->detail = elf->detail;
    library->code = elf->code;
}

/* The file is mapped, so that only its headers are ever read. */
static void examine(struct library_search *search, const char *file, const char *path,
                    const char *member)
{
    int fd = open(file, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    char magic[sizeof ELF_MAGIC - 1];
    struct stat status;
    if (read(fd, magic, sizeof magic) == sizeof magic &&
        memcmp(magic, ELF_MAGIC, sizeof magic) == 0 && fstat(fd, &status) == 0) {
        size_t size = (size_t)status.st_size;
        void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
        struct elf elf;
        if (data != MAP_FAILED && elf_read(bytes_of(data, size), &elf))
            consider(search, &elf, path, member);
        if (data != MAP_FAILED)
            munmap(data, size);
    }
    close(fd);
}

/* Archives */

static struct archive *zip_open(const char *path)
{
    struct archive *zip = archive_read_new();
    if (zip && archive_read_support_format_zip_seekable(zip) == ARCHIVE_OK &&
        archive_read_open_filename(zip, path, BLOCK_SIZE) == ARCHIVE_OK)
        return zip;
    archive_read_free(zip);
    return NULL;
}

/* The name of the next member, or NULL. */
static const char *zip_next(struct archive *zip)
{
    struct archive_entry *entry;
    int code = zip ? archive_read_next_header(zip, &entry) : ARCHIVE_EOF;
    if (code != ARCHIVE_OK && code != ARCHIVE_WARN)
        return NULL;
    const char *name = archive_entry_pathname(entry);
    return name ? name : "";
}

/* Copies the current member to a file that is never committed. A damaged one comes out short. */
static bool zip_extract(struct archive *zip, struct out_file *scratch, struct error *err)
{
    const char *folder = getenv("TMPDIR");
    char *path =
        mem_format(err, "%s/heaplapse-%ld.so", folder && *folder ? folder : "/tmp", (long)getpid());
    bool ok = path && out_file_open(scratch, path, err);
    if (ok && !scratch->temporary)
        ok = error_set(err, ERROR_OUTPUT, "cannot unpack a library: %s is in the way", path);
    free(path);
    char block[BLOCK_SIZE];
    for (int64_t size, total = 0;
         ok && total < MAX_MEMBER_SIZE && (size = archive_read_data(zip, block, sizeof block)) > 0;
         total += size)
        ok = file_write(scratch->fd, block, (size_t)size, scratch->temporary, err);
    return ok;
}

/* Unpacking is slow, so here names count. A library with no name of its own goes by its APK's. */
static bool is_worth_unpacking(const struct libraries *libraries, const char *member)
{
    for (size_t i = 0; i < libraries->all.count; i++) {
        const struct library *library = &libraries->all.at[i];
        if (library->detail != ELF_DEBUG_INFO &&
            (text_ends_with(library->name, ".apk") ? strstr(member, ".so") != NULL
                                                   : is_named_after(member, library)))
            return true;
    }
    return false;
}

static void search_archive(struct library_search *search, const char *path)
{
    struct archive *zip = zip_open(path);
    for (const char *member; !error_is_set(search->err) && (member = zip_next(zip));) {
        if (!is_worth_unpacking(search->libraries, member))
            continue;
        struct out_file scratch = {.fd = -1};
        if (zip_extract(zip, &scratch, search->err))
            examine(search, scratch.temporary, path, member);
        out_file_destroy(&scratch);
    }
    archive_read_free(zip);
}

const char *library_unpack(const struct library *library, struct out_file *scratch,
                           struct error *err)
{
    *scratch = (struct out_file){.fd = -1};
    if (!library->member)
        return library->path;
    struct archive *zip = zip_open(library->path);
    const char *member;
    do
        member = zip_next(zip);
    while (member && strcmp(member, library->member) != 0);
    bool ok = member ? zip_extract(zip, scratch, err)
                     : error_set(err, ERROR_INPUT, "%s changed while it was read", library->path);
    archive_read_free(zip);
    return ok ? scratch->temporary : NULL;
}

/* Folders */

static bool is_archive(const char *path)
{
    static const char *const endings[] = {".apk", ".aab", ".aar", ".zip"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(path, endings[i]))
            return true;
    return false;
}

static bool visit(void *context, const struct walk_entry *entry)
{
    struct library_search *search = context;
    if (!cancel_check(search->cancel, search->err) || S_ISDIR(entry->status->st_mode))
        return entry->is_root || strcmp(entry->name, ".git") != 0;
    if (is_archive(entry->path))
        intern_add_text(&search->archives, entry->path, search->err);
    else
        examine(search, entry->path, entry->path, NULL);
    return true;
}

bool libraries_search(struct libraries *libraries, const text_vec *roots,
                      const struct cancel *cancel, struct error *err)
{
    struct library_search search = {.libraries = libraries, .cancel = cancel, .err = err};
    for (size_t i = 0; i < roots->count; i++)
        walk(roots->at[i], WALK_FOLLOW_LINKS, visit, &search, err);
    /* Last, so that nothing is unpacked that also lies loose with its debug info. */
    for (uint32_t i = 0;
         i < intern_count(&search.archives) && !error_is_set(err) && cancel_check(cancel, err); i++)
        search_archive(&search, intern_text(&search.archives, i));
    buf_check(&search.text, err);
    intern_destroy(&search.archives);
    buf_destroy(&search.text);
    return !error_is_set(err);
}
