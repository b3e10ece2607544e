#include "adb/listing.h"

#include "base/text.h"

#include <ctype.h>
#include <stdio.h>

void field_set(char *field, size_t capacity, struct bytes text)
{
    size_t size = MIN_OF(text.size, capacity - 1);
    if (size)
        memcpy(field, text.data, size);
    field[size] = '\0';
}

static bool take_prefix(struct bytes *text, const char *prefix)
{
    bool found = bytes_start_with(*text, prefix);
    if (found)
        *text = bytes_after(*text, strlen(prefix));
    return found;
}

static bool attribute_parse(struct bytes word, struct device_info *info)
{
    if (take_prefix(&word, "transport_id:")) {
        for (size_t i = 0; i < word.size && isdigit(word.data[i]); i++)
            info->transport_id = info->transport_id * 10 + (uint64_t)(word.data[i] - '0');
    } else if (take_prefix(&word, "usb:")) {
        FIELD_SET(info->usb, word);
    } else if (take_prefix(&word, "product:")) {
        FIELD_SET(info->product, word);
    } else if (take_prefix(&word, "model:")) {
        FIELD_SET(info->model, word);
    } else if (take_prefix(&word, "device:")) {
        FIELD_SET(info->name, word);
    } else {
        return false;
    }
    return true;
}

/* The state that `text` starts with, or NULL. */
static const char *state_at(struct bytes text)
{
    static const char *const states[] = {
        "device",     "offline",        "unauthorized", "authorizing", "connecting",
        "bootloader", "recovery",       "rescue",       "sideload",    "host",
        "unknown",    "no permissions", "detached",
    };
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        struct bytes rest = text;
        if (take_prefix(&rest, states[i]) && (!rest.size || strchr(" ;", rest.data[0])))
            return states[i];
    }
    return NULL;
}

/* Both the serial and the state may hold spaces, so the line is split where a state starts. */
static void line_parse(struct bytes line, struct device_info *info)
{
    size_t split = 1;
    while (split < line.size &&
           !(isspace(line.data[split - 1]) && state_at(bytes_after(line, split))))
        split++;
    struct bytes rest = bytes_after(line, split);
    const char *state = state_at(rest);
    if (state) {
        FIELD_SET(info->serial, text_trim(bytes_of(line.data, split)));
        FIELD_SET(info->state, bytes_of_text(state));
    } else { /* a state from a later adb */
        rest = line;
        FIELD_SET(info->serial, bytes_cut(&rest, ' '));
        rest = text_trim(rest);
        FIELD_SET(info->state, bytes_cut(&rest, ' '));
    }
    while (rest.size) {
        struct bytes word = bytes_cut(&rest, ' ');
        bool is_bare_port = word.size && isdigit(word.data[0]) && memchr(word.data, '-', word.size);
        if (!attribute_parse(word, info) && is_bare_port) /* from adb's libusb back end */
            FIELD_SET(info->usb, word);
    }
}

bool listing_parse(struct bytes text, device_vec *devices, struct error *err)
{
    while (text.size) {
        struct bytes line = text_trim(bytes_cut(&text, '\n'));
        if (!line.size)
            continue;
        struct device_info info = {0};
        line_parse(line, &info);
        if (!vec_push(devices, info, err))
            return false;
    }
    return true;
}

void banner_parse(struct bytes banner, struct connection *connection)
{
    struct device_info *info = &connection->info;
    banner.size = strnlen((const char *)banner.data, banner.size);
    FIELD_SET(info->state, bytes_cut(&banner, ':'));
    bytes_cut(&banner, ':'); /* a serial, which adbd leaves empty */
    while (banner.size) {
        struct bytes value = bytes_cut(&banner, ';');
        if (take_prefix(&value, "ro.product.name="))
            FIELD_SET(info->product, value);
        else if (take_prefix(&value, "ro.product.model="))
            FIELD_SET(info->model, value);
        else if (take_prefix(&value, "ro.product.device="))
            FIELD_SET(info->name, value);
        else if (take_prefix(&value, "features="))
            FIELD_SET(connection->features, value);
    }
    /* As an adb server spells it, so that one selector serves on every route. */
    for (char *c = info->model; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '_';
}

static bool attribute_matches(const char *selector, const char *key, const char *value)
{
    return *value && text_starts_with(selector, key) && strcmp(selector + strlen(key), value) == 0;
}

/* A device on the network also answers to its host alone, and to "tcp:" before either. */
static bool host_matches(const char *selector, const char *serial)
{
    if (text_starts_with(selector, "tcp:") || text_starts_with(selector, "udp:"))
        selector += 4;
    const char *colon = strrchr(serial, ':');
    return colon && (strcmp(selector, serial) == 0 ||
                     bytes_is(bytes_of(serial, (size_t)(colon - serial)), selector));
}

static bool is_selected(const struct device_info *info, const char *selector)
{
    return !*selector || strcmp(selector, info->serial) == 0 ||
           (!info->usb[0] && host_matches(selector, info->serial)) ||
           attribute_matches(selector, "usb:", info->usb) ||
           attribute_matches(selector, "product:", info->product) ||
           attribute_matches(selector, "model:", info->model) ||
           attribute_matches(selector, "device:", info->name);
}

bool selector_needs_banner(const char *selector)
{
    return text_starts_with(selector, "product:") || text_starts_with(selector, "model:") ||
           text_starts_with(selector, "device:");
}

static bool has_own_serial(const device_vec *devices, const struct device_info *info)
{
    for (size_t i = 0; i < devices->count; i++)
        if (&devices->at[i] != info && strcmp(devices->at[i].serial, info->serial) == 0)
            return false;
    return info->serial[0] && strcmp(info->serial, NO_SERIAL) != 0;
}

static struct route_label surest_selector(const device_vec *devices, const struct device_info *info)
{
    struct route_label label;
    if (has_own_serial(devices, info) || !info->usb[0])
        snprintf(label.text, sizeof label.text, "%s", info->serial);
    else
        snprintf(label.text, sizeof label.text, "usb:%s", info->usb);
    return label;
}

static void advise_choice(const device_vec *devices, struct error *err)
{
    struct buf list = {0};
    for (size_t i = 0; i < devices->count; i++) {
        const struct device_info *info = &devices->at[i];
        bool is_well = device_is_ready(info) || strcmp(info->state, "unknown") == 0;
        const char *detail = is_well ? info->model : info->state;
        buf_add_text(&list, i ? ", " : "");
        text_add_printable(&list, bytes_of_text(surest_selector(devices, info).text));
        if (*detail) {
            buf_add_text(&list, " (");
            text_add_printable(&list, bytes_of_text(detail));
            buf_add_char(&list, ')');
        }
    }
    error_advise(err, "Choose one with -s or ANDROID_SERIAL: %s.", buf_text(&list));
    buf_destroy(&list);
}

static void explain_choice(const device_vec *devices, const char *selector, size_t matches,
                           struct error *err)
{
    if (matches && *selector)
        error_set(err, ERROR_DEVICE, "more than one device matches '%s'", selector);
    else if (matches)
        error_set(err, ERROR_DEVICE, "more than one device is attached");
    else if (*selector)
        error_set(err, ERROR_GONE, "the device '%s' is not attached", selector);
    else
        error_set(err, ERROR_GONE, "no device is attached");
    if (devices->count)
        advise_choice(devices, err);
    error_advise(err, DEVICE_ATTACH_ADVICE);
}

const struct device_info *listing_choose(const device_vec *devices, struct route *route,
                                         struct error *err)
{
    const struct device_info *chosen = NULL, *forbidden = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < devices->count; i++) {
        const struct device_info *info = &devices->at[i];
        if (!is_selected(info, route->serial))
            continue;
        if (strcmp(info->state, "no permissions") == 0) { /* never makes a choice ambiguous */
            forbidden = info;
        } else {
            chosen = info;
            matches++;
        }
    }
    if (!chosen)
        chosen = forbidden;
    if (!chosen || matches > 1) {
        explain_choice(devices, route->serial, matches, err);
        return NULL;
    }
    if (has_own_serial(devices, chosen) || chosen->usb[0])
        FIELD_SET(route->serial, bytes_of_text(surest_selector(devices, chosen).text));
    return chosen;
}

bool device_check_ready(const struct device_info *info, struct error *err)
{
    static const struct {
        const char *state;
        enum error_kind kind;
        const char *cause, *remedy;
    } troubles[] = {
        {"unauthorized", ERROR_DENIED, "the device %s is unauthorized",
         "Unlock it and accept the dialog \"Allow USB debugging?\". If none shows, unplug it and "
         "plug it in again."},
        {"no permissions", ERROR_DENIED, "no permission to open the USB device %s",
         "Install udev rules for Android (on Debian and Ubuntu, the package "
         "android-sdk-platform-tools-common), join the group plugdev, and plug it in again."},
        {"busy", ERROR_BUSY, "the USB device %s is busy: another program holds it",
         "If that is an adb server, go through it with --via adb. Otherwise close what holds it: "
         "a browser tab that uses WebUSB, or another heaplapse."},
        {"offline", ERROR_GONE, "the device %s is offline",
         "Unplug it and plug it in again, or run 'adb reconnect offline'."},
    };
    if (device_is_ready(info))
        return true;
    for (size_t i = 0; i < COUNT_OF(troubles); i++) {
        if (strcmp(info->state, troubles[i].state) == 0) {
            error_set(err, troubles[i].kind, troubles[i].cause, info->serial);
            return error_advise(err, "%s", troubles[i].remedy);
        }
    }
    error_set(err, ERROR_GONE, "the device %s is not ready: its state is '%s'", info->serial,
              info->state);
    return error_advise(err, "Let it boot into Android and connect, then try again.");
}
