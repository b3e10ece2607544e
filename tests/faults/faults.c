/* Linked with the real main(), this makes a heaplapse in which one step fails:
 *
 *     FAULT_KIND=allocate|sqlite|read|write FAULT_STEP=N heaplapse-faulty COMMAND...
 *
 * "allocate" is for our memory and jansson's, and "sqlite" for SQLite's. Reads and writes are both
 * ours and SQLite's. If the step is never reached, the last line on stderr says how many there
 * were.
 */
#include "base/fault.h"
#include "base/mem.h"
#include "base/sql.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static enum fault_kind kind;
static long armed_step;
static atomic_long sqlite_steps_left;
static sqlite3_mem_methods sqlite_memory;

static void *sqlite_allocate(int size)
{
    return sqlite_steps_left-- == 1 ? NULL : sqlite_memory.xMalloc(size);
}

static void *sqlite_resize(void *old, int size)
{
    return sqlite_steps_left-- == 1 ? NULL : sqlite_memory.xRealloc(old, size);
}

static ssize_t fail_with(int code)
{
    errno = code;
    return -1;
}

static ssize_t sqlite_read(int fd, void *data, size_t size, off_t offset)
{
    return fault_strikes(FAULT_READ) ? fail_with(EIO) : pread(fd, data, size, offset);
}

static ssize_t sqlite_write(int fd, const void *data, size_t size, off_t offset)
{
    return fault_strikes(FAULT_WRITE) ? fail_with(ENOSPC) : pwrite(fd, data, size, offset);
}

static void hook_sqlite(void)
{
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_memory);
    sqlite3_mem_methods failing = sqlite_memory;
    failing.xMalloc = sqlite_allocate;
    failing.xRealloc = sqlite_resize;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &failing);

    /* A build of SQLite uses one pair or the other. */
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
    vfs->xSetSystemCall(vfs, "pread", (sqlite3_syscall_ptr)sqlite_read);
    vfs->xSetSystemCall(vfs, "pwrite", (sqlite3_syscall_ptr)sqlite_write);
    vfs->xSetSystemCall(vfs, "pread64", (sqlite3_syscall_ptr)sqlite_read);
    vfs->xSetSystemCall(vfs, "pwrite64", (sqlite3_syscall_ptr)sqlite_write);
}

static void tell_steps(void)
{
    long left = MAX_OF(sqlite_steps_left, 0);
    for (; fault_is_armed(kind); left++)
        fault_strikes(kind);
    if (left > 0)
        fprintf(stderr, "steps: %ld\n", armed_step - left);
}

__attribute__((constructor)) static void arm(void)
{
    const char *name = getenv("FAULT_KIND"), *step = getenv("FAULT_STEP");
    if (!name || !step)
        abort();
    hook_sqlite();
    atexit(tell_steps);

    armed_step = strtol(step, NULL, 10);
    kind = !strcmp(name, "read")    ? FAULT_READ
           : !strcmp(name, "write") ? FAULT_WRITE
                                    : FAULT_ALLOCATE;
    if (strcmp(name, "sqlite") == 0)
        sqlite_steps_left = armed_step;
    else
        fault_arm(kind, armed_step);
}
