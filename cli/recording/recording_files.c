#include "cli/recording/recording_files.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/files/own_files.h"
#include "cli/terminal/console.h"

#include <fcntl.h>
#include <unistd.h>

static const enum own_kind kinds[] = {
    [RECORDING_DATABASE] = OWN_DATABASE, [RECORDING_REPORT] = OWN_REPORT};

static int stem_size(const char *path)
{
    static const char *const endings[] = {
        ".pftrace", ".perfetto-trace", ".perfetto", ".trace", ".pb", ".db", ".html"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(path, endings[i]))
            return (int)(strlen(path) - strlen(endings[i]));
    return (int)strlen(path);
}

void recording_files_destroy(struct recording_files *files)
{
    for (int i = 0; i < RECORDING_FILE_COUNT; i++)
        free(files->paths[i]);
    out_file_destroy(&files->trace);
    if (files->fd >= 0)
        close(files->fd);
    *files = (struct recording_files){.fd = -1};
}

/* Takes `trace`, which is NULL after a failure. */
static bool claim(struct recording_files *files, char *trace, struct error *err)
{
    files->paths[RECORDING_TRACE] = trace;
    if (!trace)
        return false;
    files->paths[RECORDING_DATABASE] = mem_format(err, "%.*s.db", stem_size(trace), trace);
    files->paths[RECORDING_REPORT] = mem_format(err, "%.*s.html", stem_size(trace), trace);
    struct stat status;
    if (strcmp(trace, "-") == 0 || (stat(trace, &status) == 0 && !S_ISREG(status.st_mode))) {
        error_set(err, ERROR_OUTPUT, "cannot write the trace to %s: it is no plain file", trace);
        return error_advise(err, "The trace is read back as it grows. Name a file with -o.");
    }
    if (error_is_set(err) || !out_file_claim(&files->trace, trace, err))
        return false;
    files->fd = fcntl(files->trace.fd, F_DUPFD_CLOEXEC, 0);
    return files->fd >= 0 || error_set_errno(err, ERROR_OUTPUT, "cannot write %s", trace);
}

/* A link to nothing takes its name too, or it would be written through. */
static bool is_any_there(const struct recording_files *files)
{
    struct stat status;
    for (int i = 0; i < RECORDING_FILE_COUNT; i++)
        if (files->paths[i] && lstat(files->paths[i], &status) == 0)
            return true;
    return false;
}

/* Only after the claim is it certain that nobody is about to take a name that looks free. */
static bool claim_new(struct recording_files *files, struct bytes stem, struct error *err)
{
    for (int copy = 1;; copy++) {
        struct error failure = {0};
        claim(files,
              mem_format(&failure, copy > 1 ? "%.*s-%d.pftrace" : "%.*s.pftrace", (int)stem.size,
                         (const char *)stem.data, copy),
              &failure);
        if (!files->trace.is_held && !is_any_there(files))
            return !error_is_set(&failure) || error_copy(err, &failure);
        recording_files_destroy(files);
    }
}

static bool check_result(const struct recording_files *files, int which,
                         const named_file_vec *named, struct error *err)
{
    const char *trace = files->paths[RECORDING_TRACE], *path = files->paths[which];
    if (strcmp(trace, path) == 0) {
        error_set(err, ERROR_USAGE, "-o names the trace, and %s would then replace it", trace);
        return error_advise(err, "Give -o %.*s.pftrace.", stem_size(trace), trace);
    }
    struct out_file probe = {0};
    bool ok = named_files_check(named, (struct named_file){path, NULL, true}, err) &&
              recording_files_open(files, which, &probe, err);
    out_file_destroy(&probe);
    return ok;
}

bool recording_files_claim(struct recording_files *files, const struct recording_names *names,
                           struct error *err)
{
    *files = (struct recording_files){.fd = -1};
    bool ok = names->trace ? claim(files, mem_copy_text(names->trace, err), err)
                           : claim_new(files, bytes_of_text(names->stem), err);
    return ok &&
           (names->trace_only || (check_result(files, RECORDING_DATABASE, names->named, err) &&
                                  check_result(files, RECORDING_REPORT, names->named, err)));
}

bool recording_files_have_trace(const struct recording_files *files)
{
    return file_is_at(files->fd, files->paths[RECORDING_TRACE]);
}

void recording_files_clear_earlier(struct recording_files *files)
{
    if (files->is_cleared || !recording_files_have_trace(files))
        return;
    files->is_cleared = true;
    for (int i = RECORDING_DATABASE; i <= RECORDING_REPORT; i++)
        if (own_file_is_at(files->paths[i], kinds[i]) &&
            stat(files->paths[i], &files->earlier[i]) == 0)
            unlink(files->paths[i]);
}

static bool copy_trace(int from, struct out_file *to, struct error *err)
{
    char block[64 * 1024];
    ssize_t got = lseek(from, 0, SEEK_SET);
    while (got >= 0 && (got = file_read(from, block, sizeof block, to->path, err)) > 0)
        buf_add(&to->buf, block, (size_t)got);
    return got == 0 && out_file_commit(to, err);
}

bool recording_files_rescue_trace(struct recording_files *files, struct error *err)
{
    if (recording_files_have_trace(files))
        return true;
    const char *path = files->paths[RECORDING_TRACE];
    struct recording_files rescued = {.fd = -1};
    char *folder = mem_format(err, "%.*s.", (int)(text_base_name(path) - path), path);
    bool ok = folder && directory_create(folder, err) &&
              claim_new(&rescued, bytes_of(path, (size_t)stem_size(path)), err) &&
              copy_trace(files->fd, &rescued.trace, err);
    free(folder);
    if (ok)
        console_warn("%s was deleted or replaced during the recording, which is now saved as %s",
                     path, rescued.paths[RECORDING_TRACE]);
    recording_files_destroy(ok ? files : &rescued);
    if (ok)
        *files = rescued;
    return ok;
}

bool recording_files_open(const struct recording_files *files, int which, struct out_file *out,
                          struct error *err)
{
    *out = (struct out_file){0};
    if (!own_file_may_replace(files->paths[which], kinds[which], err) ||
        !out_file_open(out, files->paths[which], err))
        return false;
    if (S_ISREG(files->earlier[which].st_mode))
        out_file_keep_mode(out, &files->earlier[which]);
    return true;
}
