/* A message on a pipe is its size and then its bytes. A reply starts with a `struct error`. */
#include "cli/serve/bounded_process.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/units.h"

#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#define PIPE_NAME "the pipe to the SQL box's process"
#define PATIENCE (48 * HOUR)

#ifdef __APPLE__
#define MAXRSS_UNIT 1
#else
#define MAXRSS_UNIT KIB
#endif

enum { CHECK_MICROSECONDS = 5000, LOW_PRIORITY = 10 };
enum { EXIT_OUT_OF_TIME = 100, EXIT_OUT_OF_MEMORY };

/* Only ever set in a copy that answers. */
static struct {
    int64_t deadline, most_resident;
    pid_t spawner;
} limits;

static int64_t peak_resident(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss * MAXRSS_UNIT;
}

static void check_limits(int signal_number)
{
    (void)signal_number;
    if (peak_resident() > limits.most_resident)
        _exit(EXIT_OUT_OF_MEMORY);
    if (clock_now() > limits.deadline || getppid() != limits.spawner)
        _exit(EXIT_OUT_OF_TIME);
}

void bounded_process_enforce_limits(const struct bounded_process *process)
{
    limits.deadline = clock_now() + process->time_limit;
    limits.most_resident = peak_resident() + process->memory_limit;
    struct sigaction action = {.sa_handler = check_limits, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGPROF, &action, NULL);
    struct timeval period = {.tv_usec = CHECK_MICROSECONDS};
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
}

/* Reads until it has `size` bytes or the pipe ends, and returns whether it has them. It goes on if
 * `out` runs out of memory, so that the next message starts where it should. */
static bool read_up_to(int fd, size_t size, struct buf *out, const struct cancel *cancel,
                       struct error *err)
{
    char block[16 * KIB];
    for (ssize_t got; size > 0; size -= (size_t)got) {
        if (!wait_until_ready(wait_for(PATIENCE, cancel), fd, POLLIN, err) ||
            (got = file_read(fd, block, MIN_OF(size, sizeof block), PIPE_NAME, err)) <= 0)
            return false;
        buf_add(out, block, (size_t)got);
    }
    return true;
}

static bool send_message(int fd, struct bytes message, struct error *err)
{
    return file_write(fd, &message.size, sizeof message.size, PIPE_NAME, err) &&
           file_write(fd, message.data, message.size, PIPE_NAME, err);
}

/* False with `err` unset at the pipe's end. So short a write as a size is read whole. */
static bool receive_message(int fd, struct buf *message, const struct cancel *cancel,
                            struct error *err)
{
    size_t size;
    return wait_until_ready(wait_for(INT64_MAX / 2, cancel), fd, POLLIN, err) &&
           file_read(fd, &size, sizeof size, PIPE_NAME, err) == sizeof size &&
           read_up_to(fd, size, message, cancel, err) && buf_check(message, err);
}

struct task {
    const struct bounded_process *process;
    struct bytes request;
};

static void answer_task(const void *context, int output)
{
    const struct task *task = context;
    struct buf reply = {0};
    struct error err = {0}, ignored = {0};
    setpriority(PRIO_PROCESS, 0, LOW_PRIORITY);
    task->process->answer(task->process, task->request, &reply, &err);
    buf_check(&reply, &err);
    if (file_write(output, &err, sizeof err, PIPE_NAME, &ignored) && !error_is_set(&err))
        file_write(output, reply.data, reply.size, PIPE_NAME, &ignored);
}

static void explain_exit(const struct bounded_process *process, int status, struct error *err)
{
    if (status == EXIT_OUT_OF_TIME)
        error_set(err, ERROR_TIMEOUT, "the query ran for longer than %s",
                  duration_label(process->time_limit).text);
    else if (status == EXIT_OUT_OF_MEMORY)
        error_set(err, ERROR_USAGE, "the query needs more than %s of memory",
                  size_label(process->memory_limit).text);
    else
        error_set(err, ERROR_MEMORY, "the query's process ended with status %d", status);
    error_advise(err, "Narrow it to one dump, or run it with 'heaplapse query'.");
}

static bool run_task(const struct task *task, int output)
{
    struct child child;
    struct buf reply = {0};
    struct error err = {0};
    if (child_fork(&child, answer_task, task, &err)) {
        read_up_to(child.output, SIZE_MAX, &reply, NULL, &err);
        if (child_wait(&child, wait_for(PATIENCE, NULL), &err) && child.status != 0)
            explain_exit(task->process, child.status, &err);
    }
    child_destroy(&child);
    struct bytes message = buf_check(&reply, &err) && !error_is_set(&err)
                               ? buf_bytes(&reply)
                               : bytes_of(&err, sizeof err);
    bool ok = send_message(output, message, &(struct error){0});
    buf_destroy(&reply);
    return ok;
}

static void spawn_for_each_request(const void *context, int output)
{
    const struct bounded_process *process = context;
    struct buf request = {0};
    close(process->requests[1]);
    limits.spawner = getpid();
    while (receive_message(process->requests[0], &request, NULL, &(struct error){0}) &&
           run_task(&(struct task){process, buf_bytes(&request)}, output))
        request.size = 0;
}

bool bounded_process_start(struct bounded_process *process, struct error *err)
{
    process->spawner = (struct child){.input = -1, .output = -1};
    pthread_mutex_init(&process->turn, NULL);
    if (!pipe_open(process->requests, err))
        return false;
    bool ok = child_fork(&process->spawner, spawn_for_each_request, process, err);
    close(process->requests[0]);
    process->spawner.input = process->requests[1];
    return ok;
}

void bounded_process_stop(struct bounded_process *process)
{
    child_destroy(&process->spawner);
    pthread_mutex_destroy(&process->turn);
}

bool bounded_process_ask(struct bounded_process *process, struct bytes request, struct buf *reply,
                         const struct cancel *cancel, struct error *err)
{
    struct buf message = {0};
    struct error outcome;
    pthread_mutex_lock(&process->turn);
    bool has_reply = cancel_check(cancel, err) &&
                     send_message(process->spawner.input, request, err) &&
                     receive_message(process->spawner.output, &message, cancel, err) &&
                     message.size >= sizeof outcome;
    pthread_mutex_unlock(&process->turn);

    if (has_reply) {
        memcpy(&outcome, message.data, sizeof outcome);
        buf_add(reply, message.data + sizeof outcome, message.size - sizeof outcome);
        if (error_is_set(&outcome))
            error_copy(err, &outcome);
    } else {
        error_set(err, ERROR_GONE, "the SQL box's process has ended");
        error_advise(err, "Run 'heaplapse serve' again.");
    }
    buf_destroy(&message);
    return !error_is_set(err);
}
