#include "cli/terminal/signals.h"

#include "base/out_file.h"
#include "cli/terminal/exit_code.h"

#include <signal.h>
#include <unistd.h>

/* timeout(1) sends its signal twice, to the program and then to the group. No finger is as fast. */
#define ECHO_TIME (5 * MILLISECOND)

static struct cancel stop, cancel;
static atomic_bool is_hastened;
static _Atomic int64_t last_signal_at;

static void on_signal(int number)
{
    int64_t now = clock_now();
    bool is_echo = now - atomic_exchange(&last_signal_at, now) < ECHO_TIME;
    bool insists = number == SIGINT && cancel_is_requested(&stop) && !is_echo;
    /* Only a write to a terminal that takes nothing can outlast a cancel. */
    if (insists && cancel_is_requested(&cancel)) {
        out_file_abandon_all();
        _exit(EXIT_CANCELLED);
    }
    if (insists || (is_hastened && !cancel_is_requested(&stop)))
        cancel_request(&cancel);
    cancel_request(&stop);
}

bool recording_signals_install(struct recording_control *control, struct error *err)
{
    if (!cancel_init(&stop, err) || !cancel_init(&cancel, err))
        return false;
    *control = (struct recording_control){&stop, &cancel};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, hangup;
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not under nohup */
        sigaction(SIGHUP, &action, NULL);

    /* A closed pipe only loses messages. Being suspended would lose the recording, because traced
     * drops a reader that pauses for 10 s. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTSTP, SIG_IGN);
    signal(SIGTTOU, SIG_IGN);
    return true;
}

void recording_signals_hasten(void)
{
    is_hastened = true;
}
