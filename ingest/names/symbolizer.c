/* It is given addresses as arguments, some thousands to a run, so there is no pipe to it that could
 * fill or break. Its plain output is read because the NDKs before r24 have no other: for each
 * address, a function and a "FILE:LINE:COLUMN" line per level of inlining, then an empty line. */
#include "ingest/names/symbolizer.h"

#include "base/child.h"
#include "base/file.h"
#include "base/proto.h"
#include "base/units.h"
#include "base/wire.h"
#include "protos/symbols.pb-c.h"

#include <glob.h>
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

#define PROGRAM "llvm-symbolizer"
#define IN_NDK "toolchains/llvm/prebuilt/*/bin/" PROGRAM
#define PATIENCE (10 * MINUTE) /* with no output; indexing gigabytes of debug info is slow */

enum { BATCH_SIZE = 8192, READ_SIZE = 64 * 1024 };
enum { FIELD_ADDRESSES = 3, FIELD_REL_PC = 1, FIELD_LINES = 2 };

/* The last match of `pattern` under `folder`, which is the newest version. */
static char *find_under(struct bytes folder, const char *pattern, struct error *err)
{
    struct buf whole = {0};
    for (size_t i = 0; i < folder.size; i++)
        buf_printf(&whole, strchr("*?[\\", folder.data[i]) ? "\\%c" : "%c", folder.data[i]);
    buf_printf(&whole, "/%s", pattern);
    const char *text = buf_text(&whole);

    char *found = NULL;
    glob_t matches = {0};
    if (folder.size && buf_check(&whole, err) && glob(text, 0, NULL, &matches) == 0)
        for (size_t i = matches.gl_pathc; !found && i-- > 0;)
            if (access(matches.gl_pathv[i], X_OK) == 0)
                found = mem_copy_text(matches.gl_pathv[i], err);
    globfree(&matches);
    buf_destroy(&whole);
    return found;
}

char *symbolizer_find(struct error *err)
{
    static const struct {
        const char *variable, *pattern;
    } places[] = {
        {"PATH", PROGRAM},
        {"ANDROID_NDK_HOME", IN_NDK},
        {"ANDROID_NDK_ROOT", IN_NDK},
        {"ANDROID_NDK", IN_NDK},
        {"ANDROID_HOME", "ndk/*/" IN_NDK},
        {"ANDROID_SDK_ROOT", "ndk/*/" IN_NDK},
        {"HOME", "Android/Sdk/ndk/*/" IN_NDK},
        {"HOME", "Library/Android/sdk/ndk/*/" IN_NDK},
        {"PATH", PROGRAM "-[0-9][0-9]"}, /* Debian's, without its package llvm */
        {"HOMEBREW_PREFIX", "opt/llvm/bin/" PROGRAM},
    };
    char *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(places); i++) {
        const char *value = getenv(places[i].variable);
        for (struct bytes rest = bytes_of_text(value ? value : ""); !found && rest.size;)
            found = find_under(bytes_cut(&rest, ':'), places[i].pattern, err);
    }
    return found;
}

static bool collect_output(const char *const *argv, const struct cancel *cancel, struct buf *output,
                           struct error *err)
{
    static const char *const env[] = {"LLVM_SYMBOLIZER_OPTS=",
                                      NULL}; /* it could change the format */
    struct child_options options = {argv, env, CHILD_NULL, CHILD_PIPE, CHILD_NULL};
    struct child child;
    bool ok = child_start(&child, &options, err);
    for (ssize_t size = 1; ok && size > 0;) {
        char *room = buf_reserve(output, READ_SIZE);
        ok = buf_check(output, err) &&
             wait_until_ready(wait_for(PATIENCE, cancel), child.output, POLLIN, err) &&
             (size = file_read(child.output, room, READ_SIZE, PROGRAM, err)) >= 0;
        output->size += ok ? (size_t)size : 0;
    }
    ok = ok && child_wait(&child, wait_for(PATIENCE, cancel), err) &&
         (child.status == 0 || error_set(err, ERROR_INPUT, "it exited with %d", child.status));
    child_destroy(&child);
    return ok;
}

/* Takes ":NUMBER" off the end. A file's name may hold colons too. */
static uint32_t take_last_number(struct bytes *text)
{
    uint32_t number = 0;
    size_t size = text->size;
    for (uint32_t unit = 1; size && text->data[size - 1] >= '0' && text->data[size - 1] <= '9';
         unit *= 10)
        number += unit * (uint32_t)(text->data[--size] - '0');
    if (!size || text->data[size - 1] != ':')
        return 0;
    text->size = size - 1;
    return number;
}

/* Reads the answer for one address. False if it holds no name. */
static bool read_lines(struct bytes *output, struct buf *address)
{
    bool has_name = false;
    for (struct bytes function; (function = bytes_cut(output, '\n')).size;) {
        struct bytes file = bytes_cut(output, '\n');
        Sym__Line line = SYM__LINE__INIT;
        take_last_number(&file); /* the column */
        PROTO_SET(&line, number, take_last_number(&file));
        PROTO_SET(&line, file, proto_borrow(file));
        if (!bytes_is(function, "??"))
            PROTO_SET(&line, function, proto_borrow(function));
        has_name |= line.has_function != 0;
        proto_pack_field(address, FIELD_LINES, &line.base);
    }
    return has_name;
}

static bool run_batch(const struct symbolizer_job *job, const uint64_t *rel_pcs, size_t count,
                      struct buf *output, struct error *err)
{
    struct buf words = {0};
    buf_printf(&words, "%s%c--obj=%s%c", job->program, 0, job->library, 0);
    for (size_t i = 0; i < count; i++)
        buf_printf(&words, "0x%" PRIx64 "%c", rel_pcs[i] + job->correction, 0);
    text_vec argv = {0};
    bool ok = buf_check(&words, err);
    for (struct bytes rest = buf_bytes(&words); ok && rest.size;)
        ok = vec_push(&argv, (const char *)bytes_cut(&rest, '\0').data, err);
    ok = ok && vec_push(&argv, NULL, err) && collect_output(argv.at, job->cancel, output, err);
    vec_free(&argv);
    buf_destroy(&words);
    return ok;
}

bool symbolizer_run(const struct symbolizer_job *job, struct buf *module, size_t *named,
                    struct error *err)
{
    const u64_vec *rel_pcs = job->rel_pcs;
    struct buf output = {0}, address = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < rel_pcs->count; i += BATCH_SIZE)
        ok = run_batch(job, rel_pcs->at + i, MIN_OF(rel_pcs->count - i, (size_t)BATCH_SIZE),
                       &output, err);

    struct bytes rest = buf_bytes(&output);
    size_t answered = 0;
    for (; ok && answered < rel_pcs->count && rest.size; answered++) {
        address.size = 0;
        wire_add_number(&address, FIELD_REL_PC, rel_pcs->at[answered]);
        if (read_lines(&rest, &address)) {
            wire_add_bytes(module, FIELD_ADDRESSES, buf_bytes(&address));
            ++*named;
        }
    }
    if (ok && (answered < rel_pcs->count || rest.size))
        ok = error_set(err, ERROR_INPUT, "its answers do not match the addresses");
    ok = ok && buf_check(&address, err) && buf_check(module, err);
    buf_destroy(&output);
    buf_destroy(&address);
    return ok;
}
