/* A mangled name can refer back to its own parts, so 300 bytes can stand for terabytes. The C++
 * runtime's demangler has no limit and cannot be interrupted. So it works in a child process,
 * which a timer ends. A new child goes on from the name that it was at. If that one alone is too
 * much for the timer, or crashes the child, it stays mangled. */
#include "ingest/names/demangler.h"

#include "base/child.h"
#include "base/file.h"
#include "base/units.h"
#include "ingest/core/limits.h"
#include "trace/format.h"

#include <poll.h>
#include <stdio.h>
#include <sys/time.h>

/* From the C++ runtime, whose header is not C. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

enum {
    MAX_MANGLED_SIZE = 4096, /* the demangler recurses, and its stack grows with the name */
    BATCH_SIZE = 64,
    BATCH_MICROSECONDS = 500000, /* of CPU; a batch of real names takes a thousandth of that */
    MAX_RESTARTS = 8,
    READ_SIZE = 64 * 1024,
};

void demangler_destroy(struct demangler *demangler)
{
    intern_destroy(&demangler->mangled);
    buf_destroy(&demangler->readable);
    vec_free(&demangler->ends);
}

static bool is_mangled(struct bytes name)
{
    return bytes_start_with(name, "_Z") && name.size <= MAX_MANGLED_SIZE;
}

bool demangler_add(struct demangler *demangler, struct bytes name, struct error *err)
{
    return !is_mangled(name) || intern_add(&demangler->mangled, name, err) != NONE;
}

/* The child's work. Each name is written at once, so the parent can tell where it stopped. */
static void write_the_rest(const void *context, int output)
{
    const struct demangler *demangler = context;
    const struct itimerval limit = {.it_value.tv_usec = BATCH_MICROSECONDS};
    uint32_t first = (uint32_t)demangler->ends.count;
    for (uint32_t i = first; i < intern_count(&demangler->mangled); i++) {
        if ((i - first) % BATCH_SIZE == 0)
            setitimer(ITIMER_PROF, &limit, NULL);
        int status;
        char *name = __cxa_demangle(intern_text(&demangler->mangled, i), NULL, NULL, &status);
        int written = dprintf(output, "%s%c", name ? name : "", '\0');
        free(name);
        if (written < 0)
            return;
    }
}

/* Where this name's readable form starts. */
static size_t start_of(const struct demangler *demangler, size_t index)
{
    return index ? demangler->ends.at[index - 1] + 1 : 0;
}

/* Takes in `size` more bytes, which lie just past the end of `readable`. */
static bool note_ends(struct demangler *demangler, size_t size, struct error *err)
{
    struct buf *readable = &demangler->readable;
    const char *at = readable->data + readable->size, *end = at + size;
    readable->size += size;
    for (; (at = memchr(at, '\0', (size_t)(end - at))); at++)
        if (!vec_push(&demangler->ends, (uint64_t)(at - readable->data), err))
            return false;
    return true;
}

static bool run_child(struct demangler *demangler, uint64_t allowance, const struct cancel *cancel,
                      struct error *err)
{
    struct child child;
    bool ok = child_fork(&child, write_the_rest, demangler, err);
    for (ssize_t size = 1; ok && size > 0;) {
        char *room = buf_reserve(&demangler->readable, READ_SIZE);
        ok = buf_check(&demangler->readable, err) &&
             wait_until_ready(wait_for(HOUR, cancel), child.output, POLLIN, err) &&
             (size = file_read(child.output, room, READ_SIZE, "demangled names", err)) >= 0 &&
             note_ends(demangler, (size_t)size, err) &&
             limit_check_allowance(demangler->readable.size, allowance, err);
    }
    child_destroy(&child);
    demangler->readable.size = start_of(demangler, demangler->ends.count); /* drops half a name */
    return ok;
}

static bool skip_name(struct demangler *demangler, struct error *err)
{
    buf_add_char(&demangler->readable, '\0');
    return buf_check(&demangler->readable, err) &&
           vec_push(&demangler->ends, demangler->readable.size - 1, err);
}

bool demangler_run(struct demangler *demangler, uint64_t allowance, const struct cancel *cancel,
                   struct error *err)
{
    for (int restarts = 0; demangler->ends.count < intern_count(&demangler->mangled); restarts++) {
        if (restarts > MAX_RESTARTS) {
            error_set(err, ERROR_INPUT, "the input's C++ names take too long to demangle");
            return error_advise(err, TRACE_LIMIT_ADVICE);
        }
        size_t first = demangler->ends.count;
        if (!run_child(demangler, allowance, cancel, err) ||
            (demangler->ends.count == first && !skip_name(demangler, err)))
            return false;
    }
    return true;
}

struct bytes demangler_look_up(const struct demangler *demangler, struct bytes name)
{
    uint32_t index = is_mangled(name) ? intern_find(&demangler->mangled, name) : NONE;
    if (index >= demangler->ends.count)
        return name;
    size_t start = start_of(demangler, index), size = demangler->ends.at[index] - start;
    return size && size <= MAX_NAME_SIZE ? bytes_of(demangler->readable.data + start, size) : name;
}
