#include "record/android/android.h"

#include "adb/bridge_lock.h"
#include "base/text.h"
#include "tracecfg/options.h"

#include <inttypes.h>
#include <stdio.h>

/* The intent that the home screen starts an app with. */
#define LAUNCHER_INTENT "-a android.intent.action.MAIN -c android.intent.category.LAUNCHER"

bool android_call(struct device *device, const char *command, struct bytes input, struct wait wait,
                  struct shell_result *result, struct error *err)
{
    bridge_lock(device);
    bool ok = shell_run(device, command, input, wait, result, err);
    bridge_unlock_after_close(device);
    return ok;
}

bool android_run(struct device *device, const char *command, const struct cancel *cancel,
                 struct buf *output, struct error *err)
{
    struct shell_result result;
    bool ok = android_call(device, command, (struct bytes){0}, wait_for(DEVICE_PATIENCE, cancel),
                           &result, err);
    buf_add_bytes(output, buf_bytes(&result.output));
    shell_result_destroy(&result);
    return ok && buf_check(output, err);
}

bool android_run_on(struct device *device, const char *prefix, const char *word,
                    const struct cancel *cancel, struct buf *output, struct error *err)
{
    struct buf command = {0};
    buf_printf(&command, "%s ", prefix);
    text_add_shell_word(&command, word);
    bool ok =
        buf_check(&command, err) && android_run(device, buf_text(&command), cancel, output, err);
    buf_destroy(&command);
    return ok;
}

static void copy_property(char *to, size_t size, const struct android *android, const char *name)
{
    struct bytes value = android_property(buf_bytes(&android->properties), name);
    size = MIN_OF(size - 1, value.size);
    if (size)
        memcpy(to, value.data, size);
    to[size] = '\0';
}

bool android_describe(struct android *android, struct device *device, const struct cancel *cancel,
                      struct error *err)
{
    struct buf memory = {0};
    *android = (struct android){0};
    bool ok = android_run(device, "getprop", cancel, &android->properties, err) &&
              android_run(device, "cat /proc/meminfo", cancel, &memory, err);

    int64_t number;
    struct bytes text = android_property(buf_bytes(&android->properties), "ro.build.version.sdk");
    if (android_take_number(&text, &number) && number < 1000)
        android->api_level = (int)number;
    text = buf_bytes(&memory);
    if (bytes_is(bytes_cut(&text, ':'), "MemTotal") && android_take_number(&text, &number))
        android->ram_bytes = number * KIB;
    copy_property(android->build_type, sizeof android->build_type, android, "ro.build.type");
    copy_property(android->model, sizeof android->model, android, "ro.product.model");
    copy_property(android->abi, sizeof android->abi, android, "ro.product.cpu.abi");
    copy_property(android->fingerprint, sizeof android->fingerprint, android,
                  "ro.build.fingerprint");
    buf_destroy(&memory);
    return ok;
}

void android_destroy(struct android *android)
{
    buf_destroy(&android->properties);
}

struct label android_release_label(int api_level)
{
    struct label label;
    if (api_level < ANDROID_9)
        snprintf(label.text, sizeof label.text, "Android 8 or older");
    else /* Android 12 has two levels */
        snprintf(label.text, sizeof label.text, "Android %d",
                 api_level - (api_level <= ANDROID_12 ? 19 : 20));
    return label;
}

bool android_read_clock(struct android_clock *clock, struct device *device,
                        const struct cancel *cancel, struct error *err)
{
    struct buf output = {0};
    bool ok = android_run(device, "cat /proc/uptime; date +%s.%N%z", cancel, &output, err) &&
              (android_parse_clock(clock, buf_bytes(&output)) ||
               error_set(err, ERROR_DEVICE, "the device does not tell its time"));
    buf_destroy(&output);
    return ok;
}

bool android_read_log(struct device *device, int64_t wall, const struct cancel *cancel,
                      struct buf *output, struct error *err)
{
    char command[256];
    snprintf(command, sizeof command,
             "logcat -d -v epoch -T %" PRId64 ".%03" PRId64 " -s " MARK_LOG_TAG
             ":V perfetto:V libc:V AndroidRuntime:E ActivityManager:I Zygote:I lowmemorykiller:I"
             " lmkd:I " TEST_LOG_TAG ":I",
             wall / SECOND, wall % SECOND / MILLISECOND);
    return android_run(device, command, cancel, output, err);
}

bool android_stop_app(struct device *device, const char *package, const struct cancel *cancel,
                      struct error *err)
{
    struct buf output = {0};
    bool ok = android_run_on(device, "am force-stop", package, cancel, &output, err);
    buf_destroy(&output);
    return ok;
}

/* resolve-activity will not do: for an app with several launcher activities it names Android's own
 * chooser. LeakCanary gives every debug build a second one, which is never the one meant. */
bool android_find_activity(struct device *device, const char *package, const struct cancel *cancel,
                           struct buf *activity, struct error *err)
{
    struct buf output = {0};
    bool ok = android_run_on(device, "cmd package query-activities --components " LAUNCHER_INTENT,
                             package, cancel, &output, err);
    for (struct bytes rest = buf_bytes(&output); ok && rest.size && !activity->size;) {
        struct bytes component = text_trim(bytes_cut(&rest, '\n')), name = component;
        if (bytes_is(bytes_cut(&name, '/'), package) && name.size &&
            !bytes_start_with(name, "leakcanary.") &&
            !bytes_start_with(name, "com.squareup.leakcanary."))
            buf_add_bytes(activity, component);
    }
    buf_destroy(&output);
    if (!ok || !buf_check(activity, err))
        return false;
    if (activity->size)
        return true;
    error_set(err, ERROR_DEVICE, "cannot restart %s: it has no launcher activity", package);
    return error_advise(err, "Check that it is installed, or use --wait and start it yourself.");
}

/* am tells of a failure on standard error, and on many releases still exits with 0. */
bool android_start_activity(struct device *device, const char *activity,
                            const struct cancel *cancel, struct error *err)
{
    struct buf command = {0};
    struct shell_result result = {0};
    buf_add_text(&command, "am start " LAUNCHER_INTENT " -n ");
    text_add_shell_word(&command, activity);
    bool ok =
        buf_check(&command, err) && android_call(device, buf_text(&command), (struct bytes){0},
                                                 wait_for(DEVICE_PATIENCE, cancel), &result, err);
    const char *complaint = strstr(buf_text(&result.errors), "Error: ");
    if (ok && (complaint || result.status != 0)) {
        complaint = complaint ? complaint + strlen("Error: ") : "am failed";
        error_set(err, ERROR_DEVICE, "Android did not start %s: %.*s", activity,
                  (int)strcspn(complaint, "\r\n"), complaint);
        ok = error_advise(err, "Use --wait in place of --restart, and start the app yourself.");
    }
    shell_result_destroy(&result);
    buf_destroy(&command);
    return ok;
}
