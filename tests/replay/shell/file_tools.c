#include "shell/tools.h"

#include "base/text.h"
#include "phone/clock.h"
#include "phone/memory.h"
#include "phone/storage.h"
#include "settings.h"

#include <inttypes.h>
#include <openssl/sha.h>

typedef void file_action(struct invocation *call, const char *path, const struct buf *file);

static int complain_of_missing(struct invocation *call, const char *path)
{
    return complain(call, "%s: No such file or directory", path);
}

/* Takes every argument that is an absolute path. */
static int for_each_file(struct invocation *call, file_action *action)
{
    int status = 0;
    for (size_t i = 1; i < call->argc; i++) {
        const struct buf *file = store_find(&files, call->argv[i]);
        if (file)
            action(call, call->argv[i], file);
        else if (call->argv[i][0] == '/' && !has_argument(call, "-f"))
            status = complain_of_missing(call, call->argv[i]);
    }
    return status;
}

static void print_meminfo(struct buf *out)
{
    struct meminfo meminfo = meminfo_read();
    for (size_t i = 0; i < COUNT_OF(meminfo.rows); i++) {
        const struct meminfo_row *row = &meminfo.rows[i];
        buf_printf(out, "%s:%*" PRId64 " kB\n", row->name, 23 - (int)strlen(row->name), row->kb);
    }
}

static bool print_file(struct buf *out, const char *path)
{
    const struct buf *file = store_find(&files, path);
    int64_t ticks = boot_time() / (10 * MILLISECOND);
    if (file)
        buf_add_bytes(out, buf_bytes(file));
    else if (same(path, "/proc/meminfo"))
        print_meminfo(out);
    else if (same(path, "/proc/uptime"))
        buf_printf(out, "%" PRId64 ".%02" PRId64 " %" PRId64 ".00\n", ticks / 100, ticks % 100,
                   awake_time() / SECOND * 6);
    else if (same(path, "/proc/sys/kernel/random/boot_id"))
        buf_add_text(out, "5f0c2a9e-7d41-4b38-9c16-e2a07b53d8f4\n");
    else
        return print_process_status(out, path);
    return true;
}

int tool_cat(struct invocation *call)
{
    if (call->argc == 1) {
        buf_move(&call->out, &call->in);
        return call->input_ended ? 0 : STILL_RUNNING;
    }
    int status = 0;
    for (size_t i = 1; i < call->argc; i++)
        if (!print_file(&call->out, call->argv[i]))
            status = complain_of_missing(call, call->argv[i]);
    return status;
}

static void remove_file(struct invocation *call, const char *path, const struct buf *file)
{
    (void)call, (void)file;
    store_remove(&files, path);
}

int tool_rm(struct invocation *call)
{
    return for_each_file(call, remove_file);
}

static void print_digest(struct invocation *call, const char *path, const struct buf *file)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256((const uint8_t *)file->data, file->size, digest);
    digest[0] ^= settings.fault == FAULT_CHECKSUM;
    buf_add_hex(&call->out, bytes_of(digest, sizeof digest));
    buf_printf(&call->out, "  %s\n", path);
}

int tool_sha256sum(struct invocation *call)
{
    return for_each_file(call, print_digest);
}

static void print_status(struct invocation *call, const char *path, const struct buf *file)
{
    const char *format = option_value(call, "-c");
    for (format = format ? format : "%n %s"; *format; format++) {
        if (*format != '%' || !format[1])
            buf_add_char(&call->out, *format);
        else if (*++format == 's')
            buf_printf(&call->out, "%zu", file->size);
        else if (*format == 'Y')
            time_format(&call->out, "%s", boot_time());
        else
            buf_add_text(&call->out, *format == 'n' ? path : "?");
    }
    buf_add_char(&call->out, '\n');
}

int tool_stat(struct invocation *call)
{
    return for_each_file(call, print_status);
}

static void print_name(struct invocation *call, const char *path, const struct buf *file)
{
    (void)file;
    buf_printf(&call->out, "%s\n", path);
}

int tool_ls(struct invocation *call)
{
    const char *folder = call->argv[call->argc - 1];
    if (!text_ends_with(folder, "/"))
        return for_each_file(call, print_name);
    for (size_t i = 0; i < files.count; i++)
        if (text_starts_with(files.at[i].name, folder))
            print_name(call, files.at[i].name + strlen(folder), NULL);
    return 0;
}

int tool_df(struct invocation *call)
{
    int64_t free_kb = storage_free_space() / KIB, total_kb = (settings.free_space + 80 * GIB) / KIB;
    buf_printf(&call->out,
               "Filesystem       1K-blocks     Used Available Use%% Mounted on\n"
               "/dev/block/dm-46 %9" PRId64 " %8" PRId64 " %9" PRId64 " %3" PRId64 "%% /data\n",
               total_kb, total_kb - free_kb, free_kb, 100 - free_kb * 100 / total_kb);
    return 0;
}
