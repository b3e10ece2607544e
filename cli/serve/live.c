/* The routes about the device, and about the recording that runs. */
#include "cli/serve/dashboard.h"

#include "base/text.h"
#include "cli/devices/device_json.h"
#include "cli/recording/recording_json.h"
#include "record/android/android.h"
#include "record/android/meminfo.h"
#include "tracecfg/tracecfg.h"

static json_t *json_of_members(const struct roster *roster)
{
    json_t *list = json_array();
    for (size_t i = 0; i < roster->members.count; i++) {
        const struct member *member = &roster->members.at[i];
        json_t *item = json_of_process(&member->process, member->eligibility);
        json_t *history = json_array();
        for (size_t j = 0; j < member->history_count; j++)
            history = json_push(history, json_integer(member->history_kib[j] * KIB));
        if (json_object_set_new(item, "rss_history_bytes", history) != 0) {
            json_decref(item);
            item = NULL;
        }
        list = json_push(list, item);
    }
    return list;
}

static json_t *json_of_system(const struct roster *roster)
{
    json_t *list = json_array();
    for (size_t i = 0; i < roster->system.count; i++) {
        const struct system_sample *sample = &roster->system.at[i];
        // clang-format off
        list = json_push(list, json_pack("{sI sb so so so so so so so}",
            "elapsed_ns", (json_int_t)sample->time,
            "follows_gap", sample->follows_gap,
            "total_bytes", json_of_amount(sample->total),
            "available_bytes", json_of_amount(sample->available),
            "anonymous_bytes", json_of_amount(sample->anonymous),
            "page_cache_bytes", json_of_amount(sample->cached),
            "swap_used_bytes", json_of_amount(sample->swap_used),
            "stall_ns_per_s", json_of_amount(sample->stall_rate),
            "major_faults_per_s", json_of_amount(sample->fault_rate)));
        // clang-format on
    }
    return list;
}

static json_t *json_of_watched(const struct monitor_view *view)
{
    if (!*view->device.state)
        return json_null();
    int level = view->api_level;
    // clang-format off
    return json_pack("{so so so so so sb}",
        "serial", json_of_text(view->device.serial),
        "model", json_of_optional_text(view->device.model),
        "api_level", json_of_amount((struct amount){level != 0, level}),
        "release", json_of_optional_text(level ? android_release_label(level).text : ""),
        "build_type", json_of_optional_text(view->build_type),
        "has_shell", view->has_shell);
    // clang-format on
}

void route_monitor(struct call *call, struct error *err)
{
    struct monitor *monitor = &call->dashboard->monitor;
    struct monitor_view view = {0};
    // clang-format off
    if (monitor_look(monitor, &view, err))
        json_add_line(&call->reply->body, json_pack("{sb so so so sI sI so so}",
            "live", view.is_live,
            "error", json_of_failure(&view.trouble),
            "notice", json_of_optional_text(view.notice),
            "device", json_of_watched(&view),
            "elapsed_ns", (json_int_t)view.time,
            "interval_ns", (json_int_t)monitor->interval,
            "processes", json_of_members(&view.roster),
            "system", json_of_system(&view.roster)));
    // clang-format on
    roster_destroy(&view.roster);
}

void route_devices(struct call *call, struct error *err)
{
    struct dashboard *dashboard = call->dashboard;
    device_vec devices = {0};
    if (monitor_list_devices(&dashboard->monitor,
                             wait_for(DEVICE_PATIENCE, dashboard->input.cancel), &devices, err))
        json_add_line(&call->reply->body, json_of_devices(&devices));
    vec_free(&devices);
}

void route_choose_device(struct call *call, struct error *err)
{
    if (monitor_switch(&call->dashboard->monitor, buf_text(&call->request->body), err))
        route_monitor(call, err);
}

static bool take_record_request(const struct call *call, struct record_request *wanted,
                                const struct route *route, struct error *err)
{
    if (!record_request_parse(wanted, buf_bytes(&call->request->body), err))
        return false;
    wanted->job.folder = call->dashboard->folder;
    wanted->job.recording.is_monitored = true;
    wanted->job.input = call->dashboard->input;
    return !route || recording_job_check(&wanted->job, route, err);
}

/* What the watched device would refuse, and in `notes` what it would leave out or choose. */
static void try_on_device(struct monitor *monitor, const struct record_request *wanted,
                          struct buf *notes, struct error *objection)
{
    struct monitor_view view = {0};
    struct tracecfg config = {0};
    if (monitor_look(monitor, &view, objection)) {
        struct tracecfg_device device = {.api_level = view.api_level,
                                         .java_is_opt_in = !view.has_shell};
        if (tracecfg_build(&config, &wanted->job.recording.config, &device, objection))
            buf_add_bytes(notes, text_trim(buf_bytes(&config.notes)));
    }
    tracecfg_destroy(&config);
    roster_destroy(&view.roster);
}

/* Settings that parse are described even if they could not be recorded, so that the page can load a
 * file that names no app. */
void route_settings(struct call *call, struct error *err)
{
    struct monitor *monitor = &call->dashboard->monitor;
    struct route route = monitor_route(monitor);
    struct record_request wanted;
    struct error objection = {0};
    struct buf notes = {0};
    if (take_record_request(call, &wanted, NULL, err)) {
        if (recording_job_check_options(&wanted.job, &route, &objection))
            try_on_device(monitor, &wanted, &notes, &objection);
        json_add_line(&call->reply->body,
                      json_pack("{so so so}", "settings", json_of_record_request(&wanted, &route),
                                "objection", json_of_failure(&objection), "notes",
                                json_of_bytes(buf_bytes(&notes))));
    }
    buf_destroy(&notes);
    record_request_destroy(&wanted);
}

void route_job(struct call *call, struct error *err)
{
    (void)err;
    job_describe(&call->dashboard->job, &call->reply->body);
}

void route_job_start(struct call *call, struct error *err)
{
    struct route route = monitor_route(&call->dashboard->monitor);
    struct record_request wanted;
    if (take_record_request(call, &wanted, &route, err) &&
        job_start(&call->dashboard->job, &wanted, err))
        route_job(call, err);
    record_request_destroy(&wanted);
}

void route_job_end(struct call *call, struct error *err)
{
    static const struct {
        const char *name;
        void (*apply)(struct job *job);
    } endings[] = {{"stop", job_stop}, {"cancel", job_discard}, {"dismiss", job_dismiss}};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (strcmp(call->name, endings[i].name) == 0) {
            endings[i].apply(&call->dashboard->job);
            route_job(call, err);
            return;
        }
    }
    error_set(err, ERROR_USAGE, "a recording takes stop, cancel and dismiss, and no %s",
              call->name);
}

static json_t *reading_json(const struct meminfo *meminfo)
{
    static const char *const keys[MEMINFO_FIGURE_COUNT] = {
        [MEMINFO_JAVA] = "java_bytes",         [MEMINFO_NATIVE] = "native_bytes",
        [MEMINFO_CODE] = "code_bytes",         [MEMINFO_STACK] = "stack_bytes",
        [MEMINFO_GRAPHICS] = "graphics_bytes", [MEMINFO_OTHER] = "other_bytes",
        [MEMINFO_SYSTEM] = "system_bytes",     [MEMINFO_PSS] = "pss_bytes",
        [MEMINFO_SWAP] = "swap_bytes",         [MEMINFO_THREADS] = "thread_count",
        [MEMINFO_DESCRIPTORS] = "fd_count"};
    json_t *reading = json_object();
    for (size_t i = 0; i < MEMINFO_FIGURE_COUNT; i++)
        reading = json_with(reading, keys[i], json_of_amount(meminfo->figures[i]));
    return reading;
}

void route_breakdown(struct call *call, struct error *err)
{
    const char *text = http_parameter(call->request, "pid");
    const struct cancel *cancel = call->dashboard->input.cancel;
    struct monitor *monitor = &call->dashboard->monitor;
    int64_t pid;
    struct device *device =
        integer_parse(text ? text : "", &pid, err) ? monitor_borrow(monitor, err) : NULL;
    if (!device)
        return;
    struct process_list list = {0};
    struct meminfo meminfo;
    if (!device_has_shell(device))
        error_set(err, ERROR_NO_DATA,
                  "this route to the device has no shell, which the breakdown needs");
    else if (process_list_ask(&list, device, cancel, err)) {
        const struct process *process =
            pid == (int32_t)pid ? process_list_find(&list, (int32_t)pid) : NULL;
        if (!process)
            error_set(err, ERROR_NO_DATA, "no process has the pid %s any more", text);
        else if (meminfo_read(&meminfo, device, process, cancel, err))
            json_add_line(&call->reply->body, reading_json(&meminfo));
    }
    process_list_destroy(&list);
    monitor_give_back(monitor);
}
