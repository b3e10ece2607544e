#include "cli/serve/folder.h"

#include "base/mem.h"
#include "base/out_file.h"
#include "base/text.h"

#include "cli/files/kinds.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Opening a pipe must not block. */
#define OPEN_FLAGS (O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

static bool is_being_recorded(int folder, const char *name)
{
    int fd = openat(folder, name, OPEN_FLAGS);
    bool is_claimed = fd >= 0 && out_file_is_claimed(fd);
    if (fd >= 0)
        close(fd);
    return is_claimed;
}

static json_t *json_of_file(int folder, const char *name, const struct file_kind *kind,
                            const struct stat *status)
{
    // clang-format off
    return json_pack("{so so ss sb sI sI sI}",
        "name", json_of_text(name),
        "recording", json_of_bytes(bytes_of(name, strlen(name) - strlen(kind->extension))),
        "kind", kind->name,
        "running", is_being_recorded(folder, name),
        "size_bytes", (json_int_t)status->st_size,
        "modified_unix_s", (json_int_t)status->st_mtime,
        "modified_unix_ms", (json_int_t)status->st_mtime * 1000 + status->st_mtim.tv_nsec / 1000000);
    // clang-format on
}

json_t *folder_list(const char *folder, struct error *err)
{
    DIR *entries = opendir(folder);
    if (!entries) {
        error_set_errno(err, ERROR_INPUT, "cannot read %s", folder);
        error_advise(err,
                     "Put the folder back, or run 'heaplapse serve' on one that you may read.");
        return NULL;
    }
    json_t *files = json_array();
    for (const struct dirent *entry; (entry = readdir(entries));) {
        const struct file_kind *kind = file_kind_of(entry->d_name);
        struct stat status;
        if (kind && fstatat(dirfd(entries), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode))
            files = json_push(files, json_of_file(dirfd(entries), entry->d_name, kind, &status));
    }
    closedir(entries);
    return json_pack("{so so}", "folder", json_of_text(folder), "files", files);
}

bool folder_find(struct folder_file *file, const char *folder, const char *name, struct error *err)
{
    *file = (struct folder_file){mem_format(err, "%s/%s", folder, name), .fd = -1};
    if (file->path && file_kind_of(name)) {
        file->fd = open(file->path, OPEN_FLAGS);
        if (file->fd < 0 && (errno == EACCES || errno == EMFILE))
            return error_set_errno(err, ERROR_INPUT, "cannot read %s", name);
    }
    if (file->fd >= 0 && fstat(file->fd, &file->found) == 0 && S_ISREG(file->found.st_mode) &&
        fcntl(file->fd, F_SETFL, 0) == 0)
        return true;
    error_set(err, ERROR_INPUT, "there is no recording named %s", name);
    return error_advise(err, "Only recordings directly in %s are served, and no links.", folder);
}

bool folder_find_recording(struct folder_file *file, const char *folder, const char *name,
                           struct error *err)
{
    if (!folder_find(file, folder, name, err) || !out_file_is_claimed(file->fd))
        return !error_is_set(err);
    error_set(err, ERROR_BUSY, "%s is still recording", name);
    return error_advise(err, "Stop it, or wait for it to end.");
}

/* Moving a file away and back sets its time of change. */
bool folder_file_confirm(const struct folder_file *file, struct error *err)
{
    const struct stat *found = &file->found;
    struct stat now;
    if (lstat(file->path, &now) == 0 && now.st_dev == found->st_dev &&
        now.st_ino == found->st_ino && now.st_ctim.tv_sec == found->st_ctim.tv_sec &&
        now.st_ctim.tv_nsec == found->st_ctim.tv_nsec)
        return true;
    error_clear(err);
    error_set(err, ERROR_BUSY, "%s changed while it was read", text_base_name(file->path));
    return error_advise(err, "Try again once it is written.");
}

int folder_file_take(struct folder_file *file)
{
    int fd = file->fd;
    file->fd = -1;
    return fd;
}

void folder_file_destroy(struct folder_file *file)
{
    if (file->path && file->fd >= 0)
        close(file->fd);
    free(file->path);
    file->path = NULL;
}
