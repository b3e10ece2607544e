/* Whether a recording would work, and if not what to do. It changes nothing on the device. */
#pragma once

#include "record/android/android.h"
#include "record/android/targets.h"

enum check_status { CHECK_PASSED, CHECK_SKIPPED, CHECK_WARNING, CHECK_FAILED };

struct check {
    const char *name; /* a word for scripts */
    enum check_status status;
    struct error finding; /* its cause is what was found, good or bad */
};

struct preflight {
    struct android android;
    struct process_list processes;
    bool socket_refused; /* traced runs, but only the perfetto command may talk to it */
    bool restarts_app;   /* so the state of the process that runs now is of no concern */
    struct tracecfg_device traits;
    struct tracecfg config; /* made for this device */
    struct targets targets;
    VEC(struct check) checks;
    struct error failure; /* of an allocation */
};

struct preflight_request {
    const struct tracecfg_options *options; /* NULL checks the device alone */
    bool app_may_come_later, is_monitored;
    const struct cancel *cancel;
};

/* Start from a zeroed one, and destroy it whatever the result. A check that fails is no failure of
 * this call. */
bool preflight_run(struct preflight *preflight, struct device *device,
                   const struct preflight_request *request, struct error *err);
void preflight_destroy(struct preflight *preflight);
/* Fails with the finding of the first check that failed. */
bool preflight_require(const struct preflight *preflight, struct error *err);

/* Adds the checks of one running process, as when it appears during the recording. */
void preflight_check_process(struct preflight *preflight, const struct process_list *list,
                             const struct process *process);

/* For the files that make checks. Returns the finding, to give advice to. */
struct error *preflight_add(struct preflight *preflight, const char *name, enum check_status status,
                            const char *format, ...) PRINTF_LIKE(4);
void preflight_add_failure(struct preflight *preflight, const char *name,
                           const struct error *failure);
void preflight_check_targets(struct preflight *preflight, const struct preflight_request *request);
