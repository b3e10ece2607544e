/* The checks of the device. Those of the app are in app.c. */
#include "record/preflight/preflight.h"

#include "adb/bridge_lock.h"
#include "base/proto.h"
#include "base/text.h"
#include "record/traced/ipc.h"

#include <stdio.h>

enum { RECORDINGS_PER_USER = 5, LISTS_RECORDINGS_SINCE = 24 };

/* What traced says of itself. */
struct service {
    int version;
    char version_text[64];
    int recording_count; /* of all users */
    int listed_count;    /* of ours */
    struct buf names;
};

struct error *preflight_add(struct preflight *preflight, const char *name, enum check_status status,
                            const char *format, ...)
{
    struct check check = {name, status, {.kind = ERROR_DEVICE}};
    va_list args;
    va_start(args, format);
    vsnprintf(check.finding.cause, sizeof check.finding.cause, format, args);
    va_end(args);
    if (!vec_push(&preflight->checks, check, &preflight->failure))
        return &preflight->failure;
    return &vec_last(&preflight->checks).finding;
}

void preflight_add_failure(struct preflight *preflight, const char *name,
                           const struct error *failure)
{
    *preflight_add(preflight, name, CHECK_FAILED, "%s", "") = *failure;
}

static bool check_android(struct preflight *preflight)
{
    const struct android *android = &preflight->android;
    struct label release = android_release_label(android->api_level);
    if (!android->api_level) {
        error_advise(preflight_add(preflight, "android", CHECK_FAILED,
                                   "the device does not say which Android it runs"),
                     "Wait until it has booted: ro.build.version.sdk is empty.");
    } else if (android->api_level < ANDROID_10) {
        error_advise(preflight_add(preflight, "android", CHECK_FAILED,
                                   "the device runs %s, which has no heap profiler", release.text),
                     "Use a device or an emulator with Android 10 or later.");
    } else {
        preflight_add(preflight, "android", CHECK_PASSED, "%s (API %d), %s build, %s, %s of RAM",
                      release.text, android->api_level, android->build_type, android->abi,
                      size_label(android->ram_bytes).text);
    }
    return android->api_level >= ANDROID_10;
}

static void merge_state(struct service *service, const Ipc__ServiceState *state)
{
    if (state->has_session_count)
        service->recording_count = state->session_count;
    if (state->version) {
        snprintf(service->version_text, sizeof service->version_text, "%s", state->version);
        struct bytes rest = bytes_of_text(service->version_text);
        int64_t major;
        bytes_cut(&rest, 'v');
        if (android_take_number(&rest, &major) && major < 10000)
            service->version = (int)major;
    }
    for (size_t i = 0; i < state->n_sessions; i++) {
        const char *name = state->sessions[i]->unique_session_name;
        service->listed_count++;
        if (name && *name)
            buf_printf(&service->names, "%s%s", service->names.size ? ", " : ": ", name);
    }
}

static bool query_service(struct service *service, struct device *device,
                          const struct cancel *cancel, struct error *err)
{
    struct wait wait = wait_for(DEVICE_PATIENCE, cancel);
    struct ipc ipc;
    bridge_lock(device);
    bool ok = ipc_open(&ipc, device, wait, err) &&
              (!ipc_supports(&ipc, IPC_STATE) || ipc_call(&ipc, IPC_STATE, NULL, wait, err));
    while (ok && ipc_is_pending(&ipc, IPC_STATE)) {
        struct ipc_reply reply;
        Ipc__StateReply *body = ipc_receive(&ipc, &reply, wait, err)
                                    ? ipc_unpack(&ipc__state_reply__descriptor, reply.bytes, err)
                                    : NULL;
        if (body && body->state)
            merge_state(service, body->state);
        ok = body != NULL;
        proto_free(body);
    }
    ipc_close(&ipc);
    bridge_unlock_after_close(device);
    return ok;
}

static bool runs_traced(const struct preflight *preflight)
{
    const struct process_list *list = &preflight->processes;
    for (size_t i = 0; i < list->processes.count; i++)
        if (strcmp(list->processes.at[i].name, "traced") == 0)
            return true;
    return bytes_is(android_property(buf_bytes(&preflight->android.properties), "init.svc.traced"),
                    "running");
}

/* adbd says only "closed", so the reason has to come from the shell. */
static bool explain_closed_socket(struct preflight *preflight)
{
    preflight->socket_refused = runs_traced(preflight);
    if (preflight->socket_refused)
        error_advise(preflight_add(preflight, "traced", CHECK_WARNING,
                                   "traced runs, but the device refuses its socket to adb"),
                     "The recording goes to a file on the device, as with --on-device.");
    else
        error_advise(
            preflight_add(preflight, "traced", CHECK_FAILED, "traced does not run on the device"),
            "Start it with 'adb shell setprop persist.traced.enable 1'. If that does nothing, "
            "this build of Android has no Perfetto.");
    return preflight->socket_refused;
}

static bool check_traced(struct preflight *preflight, struct service *service,
                         struct device *device, const struct cancel *cancel, struct error *err)
{
    struct error failure = {0};
    if (query_service(service, device, cancel, &failure)) {
        preflight_add(preflight, "traced", CHECK_PASSED, "%s",
                      service->version ? service->version_text : "it answers");
        /* Android 10 leaves the uids out. */
        if (process_list_scan(&preflight->processes, device, cancel, &failure))
            return preflight->android.api_level != ANDROID_10 ||
                   process_list_ask(&preflight->processes, device, cancel, err);
    } else if (failure.kind == ERROR_DEVICE && device_has_shell(device)) {
        return process_list_ask(&preflight->processes, device, cancel, err) &&
               explain_closed_socket(preflight);
    }
    if (failure.kind == ERROR_NO_DATA && device_has_shell(device))
        return process_list_ask(&preflight->processes, device, cancel, err);
    if (failure.kind == ERROR_CANCELLED || failure.kind == ERROR_MEMORY)
        return error_copy(err, &failure);
    error_advise(&failure, "Check the link to the device, and try again.");
    failure.kind = ERROR_DEVICE;
    preflight_add_failure(preflight, "traced", &failure);
    return false;
}

static void check_rivals(struct preflight *preflight, const struct service *service, int own_count)
{
    /* Android keeps recordings of its own, which old versions count among ours. */
    bool is_exact = service->version >= LISTS_RECORDINGS_SINCE;
    int count = is_exact ? service->listed_count : service->recording_count;
    if (count <= own_count) {
        preflight_add(preflight, "rivals", CHECK_PASSED, "no other recording runs");
        return;
    }
    bool is_full = is_exact && count >= RECORDINGS_PER_USER;
    struct bytes names = buf_bytes(&service->names);
    error_advise(preflight_add(preflight, "rivals", is_full ? CHECK_FAILED : CHECK_WARNING,
                               "%d other recording%s running%.*s", count,
                               count == 1 ? " is" : "s are", (int)names.size,
                               names.size ? (const char *)names.data : ""),
                 "%s Stop Android Studio's profiler or the Perfetto UI; 'heaplapse collect' lists "
                 "what heaplapse left running.",
                 is_full ? "traced allows no more."
                         : "A process's native heap can be in only one recording.");
}

static bool list_package_processes(struct preflight *preflight, const text_vec *packages,
                                   struct error *err)
{
    const struct process_list *list = &preflight->processes;
    for (size_t i = 0; i < list->processes.count; i++)
        for (size_t j = 0; j < packages->count; j++)
            if (process_belongs_to(list->processes.at[i].name, packages->at[j]) &&
                !vec_push(&preflight->traits.package_processes, list->processes.at[i].name, err))
                return false;
    return true;
}

static void check_request(struct preflight *preflight, const struct preflight_request *request,
                          struct error *err)
{
    const struct tracecfg_options *options = request->options;
    struct targets *targets = &preflight->targets;
    struct error refusal = {0};
    if (!list_package_processes(preflight, &options->packages, err))
        return;
    if (!targets_add_options(targets, options, &refusal) ||
        !targets_list_packages(targets, &preflight->processes, &preflight->traits.target_packages,
                               &refusal) ||
        !tracecfg_build(&preflight->config, options, &preflight->traits, &refusal)) {
        preflight_add_failure(preflight, "config", &refusal);
        return;
    }
    if (targets_exist(targets) || targets_add_config(targets, &preflight->config.summary, err))
        preflight_check_targets(preflight, request);
}

bool preflight_run(struct preflight *preflight, struct device *device,
                   const struct preflight_request *request, struct error *err)
{
    struct service service = {0};
    bool goes_on = true;
    if (device_has_shell(device))
        goes_on = android_describe(&preflight->android, device, request->cancel, err) &&
                  check_android(preflight);
    else
        preflight_add(preflight, "android", CHECK_SKIPPED, "this route has no shell to ask");

    if (goes_on && check_traced(preflight, &service, device, request->cancel, err)) {
        preflight->traits = (struct tracecfg_device){.api_level = preflight->android.api_level,
                                                     .perfetto_version = service.version,
                                                     .ram_bytes = preflight->android.ram_bytes,
                                                     .java_is_opt_in = !device_has_shell(device)};
        preflight->traits.lacks_packages =
            !device_has_shell(device) && !preflight->processes.packages.count;
        if (!preflight->socket_refused)
            check_rivals(preflight, &service, request->is_monitored);
        if (request->options)
            check_request(preflight, request, err);
    }
    buf_destroy(&service.names);
    if (error_is_set(&preflight->failure))
        error_copy(err, &preflight->failure);
    return !error_is_set(err);
}

void preflight_destroy(struct preflight *preflight)
{
    android_destroy(&preflight->android);
    process_list_destroy(&preflight->processes);
    vec_free(&preflight->traits.package_processes);
    vec_free(&preflight->traits.target_packages);
    targets_destroy(&preflight->targets);
    tracecfg_destroy(&preflight->config);
    vec_free(&preflight->checks);
}

bool preflight_require(const struct preflight *preflight, struct error *err)
{
    for (size_t i = 0; i < preflight->checks.count; i++)
        if (preflight->checks.at[i].status == CHECK_FAILED)
            return error_copy(err, &preflight->checks.at[i].finding);
    return true;
}
