#include "base/child.h"

#include "base/units.h"
#include "base/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

static bool is_overridden(const char *entry, const char *const *added)
{
    for (; added && *added; added++)
        if (strncmp(entry, *added, strcspn(*added, "=") + 1) == 0)
            return true;
    return false;
}

static bool build_environment(text_vec *env, const char *const *added, struct error *err)
{
    for (char **entry = environ; *entry; entry++)
        if (!is_overridden(*entry, added) && !vec_push(env, *entry, err))
            return false;
    for (; added && *added; added++)
        if (!vec_push(env, *added, err))
            return false;
    return vec_push(env, NULL, err);
}

static void redirect(posix_spawn_file_actions_t *actions, int fd, enum child_io io, int pipe_end)
{
    if (io == CHILD_NULL)
        posix_spawn_file_actions_addopen(actions, fd, "/dev/null", O_RDWR, 0);
    else if (io != CHILD_INHERIT)
        posix_spawn_file_actions_adddup2(actions, io == CHILD_PIPE ? pipe_end : STDERR_FILENO, fd);
}

/* A parent that ignores SIGCHLD passes that on to us, and the kernel would then discard each
 * child's exit status. */
static void keep_exit_statuses(void)
{
    signal(SIGCHLD, SIG_DFL);
}

/* Returns an errno value. The child starts with the signal handling that a shell would give. */
static int spawn(pid_t *pid, const struct child_options *options, const text_vec *env, int input,
                 int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    redirect(&actions, STDIN_FILENO, options->input, input);
    redirect(&actions, STDOUT_FILENO, options->output, output);
    redirect(&actions, STDERR_FILENO, options->errors, output);

    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    keep_exit_statuses();
    int code = posix_spawnp(pid, options->argv[0], &actions, &attributes,
                            (char *const *)options->argv, (char *const *)env->at);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

static void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

bool child_start(struct child *child, const struct child_options *options, struct error *err)
{
    int input[2] = {-1, -1}, output[2] = {-1, -1};
    text_vec env = {0};
    bool ok = build_environment(&env, options->env, err) &&
              (options->input != CHILD_PIPE || pipe_open(input, err)) &&
              (options->output != CHILD_PIPE || pipe_open(output, err));
    *child = (struct child){.input = input[1], .output = output[0]};

    int code = ok ? spawn(&child->pid, options, &env, input[0], output[1]) : 0;
    if (code != 0) {
        child->pid = 0;
        errno = code;
        ok = error_set_errno(err, code == ENOENT ? ERROR_GONE : ERROR_DENIED, "cannot run %s",
                             options->argv[0]);
    }
    close_if_open(&input[0]);
    close_if_open(&output[1]);
    vec_free(&env);
    return ok;
}

bool child_fork(struct child *child, void (*work)(const void *context, int output),
                const void *context, struct error *err)
{
    int output[2] = {-1, -1};
    bool ok = pipe_open(output, err);
    *child = (struct child){.input = -1, .output = output[0]};
    if (!ok)
        return false;

    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGPROF);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    keep_exit_statuses();
    pid_t pid = fork();
    if (pid == 0) {
        signal(SIGPROF, SIG_DFL);
        close(output[0]);
        work(context, output[1]);
        _exit(0);
    }
    ok = pid > 0 || error_set_errno(err, ERROR_MEMORY, "cannot start a process");
    child->pid = ok ? pid : 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(output[1]);
    return ok;
}

static void reap(struct child *child, int flags)
{
    int status = 0;
    pid_t ended;
    do
        ended = waitpid(child->pid, &status, flags);
    while (ended < 0 && errno == EINTR);
    if (ended != 0) {
        child->pid = 0;
        child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
}

bool child_has_ended(struct child *child)
{
    if (child->pid)
        reap(child, WNOHANG);
    return !child->pid;
}

bool child_wait(struct child *child, struct wait wait, struct error *err)
{
    while (!child_has_ended(child)) {
        if (clock_now() >= wait.deadline)
            return error_set(err, ERROR_TIMEOUT, "the program did not end in time");
        if (!wait_out(wait_for(5 * MILLISECOND, wait.cancel), err))
            return false;
    }
    return true;
}

void child_destroy(struct child *child)
{
    close_if_open(&child->input);
    close_if_open(&child->output);
    if (!child_has_ended(child)) {
        kill(child->pid, SIGKILL);
        reap(child, 0);
    }
}
