#include "adb/route.h"

#include "base/mem.h"
#include "base/socket.h"
#include "base/text.h"

#include <stdio.h>

enum { SERVER_PORT = 5037, ADBD_PORT = 5555, BRIDGE_PORT = 8037 };

/* adb takes an empty variable for an unset one. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *after(const char *text, const char *prefix)
{
    return text_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

static bool port_parse(struct bytes text, int *port, struct error *err)
{
    int value = 0;
    size_t used = 0;
    while (used < text.size && value <= UINT16_MAX && text.data[used] >= '0' &&
           text.data[used] <= '9')
        value = value * 10 + (text.data[used++] - '0');
    if (used < text.size || value < 1 || value > UINT16_MAX)
        return error_set(err, ERROR_USAGE, "the port must be a number from 1 to 65535");
    *port = value;
    return true;
}

static bool host_set(struct address *address, struct bytes host, struct error *err)
{
    bool valid = host.size > 0 && host.size < sizeof address->name;
    for (size_t i = 0; valid && i < host.size; i++)
        valid = host.data[i] > ' ' && host.data[i] < 0x7f && !strchr("/[]", host.data[i]);
    if (!valid)
        return error_set(err, ERROR_USAGE, "the host is missing or malformed");
    snprintf(address->name, sizeof address->name, "%.*s", (int)host.size, host.data);
    return true;
}

/* HOST, HOST:PORT, [IPV6] or [IPV6]:PORT. */
static bool host_port_parse(struct address *address, struct bytes text, int default_port,
                            struct error *err)
{
    struct bytes host;
    if (bytes_start_with(text, "[") && memchr(text.data, ']', text.size)) {
        host = bytes_after(bytes_cut(&text, ']'), 1);
    } else {
        struct bytes rest = text;
        host = bytes_cut(&rest, ':');
        text = bytes_after(text, host.size);
    }
    address->port = default_port;
    if (!host_set(address, host, err))
        return false;
    if (text.size == 0)
        return true;
    return port_parse(text.data[0] == ':' ? bytes_after(text, 1) : bytes_of_text(""),
                      &address->port, err);
}

static bool path_set(struct address *address, const char *mark, const char *path, struct error *err)
{
    address->port = 0;
    int size = snprintf(address->name, sizeof address->name, "%s%s", mark, path);
    if (!*path || (size_t)size >= sizeof address->name)
        return error_set(err, ERROR_USAGE, "the socket's path is %s",
                         *path ? "too long" : "missing");
    return true;
}

static bool server_socket_parse(struct address *address, const char *spec, struct error *err)
{
    const char *tcp = after(spec, "tcp:"), *path = after(spec, "localfilesystem:"),
               *abstract = after(spec, "localabstract:");
    if (tcp && !tcp[strspn(tcp, "0123456789")])
        return port_parse(bytes_of_text(tcp), &address->port, err);
    if (tcp)
        return host_port_parse(address, bytes_of_text(tcp), SERVER_PORT, err);
    if (path)
        return path_set(address, path[0] == '@' ? "./" : "", path, err);
    if (abstract)
        return path_set(address, "@", abstract, err);
    return error_set(err, ERROR_USAGE, "this kind of socket is not supported");
}

static bool blame_variable(const char *name, struct error *err)
{
    error_prefix(err, "%s=%.200s", name, variable(name));
    return error_advise(err, "Correct %s, or unset it.", name);
}

static bool server_locate(struct address *address, struct error *err)
{
    *address = (struct address){"127.0.0.1", SERVER_PORT};
    const char *spec = variable("ADB_SERVER_SOCKET"),
               *host = variable("ANDROID_ADB_SERVER_ADDRESS"),
               *port = variable("ANDROID_ADB_SERVER_PORT");
    if (spec) {
        if (server_socket_parse(address, spec, err))
            return true;
        error_advise(err, "Set it to tcp:PORT, tcp:HOST:PORT, localfilesystem:PATH or "
                          "localabstract:NAME, or unset it.");
        return blame_variable("ADB_SERVER_SOCKET", err);
    }
    if (host && !(host[0] == '[' ? host_port_parse(address, bytes_of_text(host), SERVER_PORT, err)
                                 : host_set(address, bytes_of_text(host), err)))
        return blame_variable("ANDROID_ADB_SERVER_ADDRESS", err);
    if (port && !port_parse(bytes_of_text(port), &address->port, err))
        return blame_variable("ANDROID_ADB_SERVER_PORT", err);
    return true;
}

static bool bridge_parse(struct route *route, const char *text, struct error *err)
{
    struct bytes path = bytes_of_text(text), authority = bytes_cut(&path, '/');
    if (!bytes_is(path, "adb") && !bytes_is(path, "traced"))
        return error_set(err, ERROR_USAGE, "the path must be /adb or /traced");
    route->kind = bytes_is(path, "adb") ? ROUTE_BRIDGE_ADB : ROUTE_BRIDGE_TRACED;
    return host_port_parse(&route->address, authority, BRIDGE_PORT, err);
}

static bool via_parse(struct route *route, const char *via, struct error *err)
{
    const char *tcp = after(via, "tcp:"), *path = after(via, "unix:"), *url = after(via, "ws://");
    if (url)
        return bridge_parse(route, url, err);
    if (tcp) {
        route->kind = ROUTE_TCP;
        return host_port_parse(&route->address, bytes_of_text(tcp), ADBD_PORT, err);
    }
    if (path) {
        route->kind = ROUTE_UNIX;
        return path_set(&route->address, "", path, err);
    }
    route->kind = strcmp(via, "usb") == 0 ? ROUTE_USB : ROUTE_SERVER;
    return route->kind == ROUTE_USB || strcmp(via, "adb") == 0 ||
           error_set(err, ERROR_USAGE, "there is no such route");
}

static bool serial_set(struct route *route, const char *serial, struct error *err)
{
    if (route->kind == ROUTE_TCP || !route_has_shell(route)) {
        if (!serial || strcmp(serial, address_label(&route->address).text) == 0 ||
            strcmp(serial, route_label(route).text) == 0)
            return true;
        error_set(err, ERROR_USAGE, "-s has nothing to choose from: %s leads to one device",
                  route_label(route).text);
        return error_advise(err, "Leave -s out.");
    }
    if (!serial)
        serial = variable("ANDROID_SERIAL");
    int size = snprintf(route->serial, sizeof route->serial, "%s", serial ? serial : "");
    return (size_t)size < sizeof route->serial ||
           error_set(err, ERROR_USAGE, "the device's serial is too long");
}

bool route_parse(struct route *route, const char *via, const char *serial, struct error *err)
{
    *route = (struct route){0};
    if (via && !via_parse(route, via, err)) {
        error_prefix(err, "--via %.200s", via);
        return error_advise(err, "Use adb, usb, tcp:HOST:PORT, ws://HOST:PORT/adb, "
                                 "ws://HOST:PORT/traced or unix:PATH.");
    }
    bool has_server = route->kind == ROUTE_DEFAULT || route->kind == ROUTE_SERVER;
    return (!has_server || server_locate(&route->address, err)) && serial_set(route, serial, err);
}

bool route_has_shell(const struct route *route)
{
    return route->kind != ROUTE_UNIX && route->kind != ROUTE_BRIDGE_TRACED;
}

void route_notify(const struct route *route, const char *format, ...)
{
    char message[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    if (route->notify)
        route->notify(route->context, message);
}

struct route_label route_label(const struct route *route)
{
    static const char *const formats[] = {
        [ROUTE_DEFAULT] = "adb",
        [ROUTE_SERVER] = "adb",
        [ROUTE_USB] = "usb",
        [ROUTE_TCP] = "tcp:%s",
        [ROUTE_BRIDGE_ADB] = "ws://%s/adb",
        [ROUTE_BRIDGE_TRACED] = "ws://%s/traced",
        [ROUTE_UNIX] = "unix:%s",
    };
    struct route_label label;
    snprintf(label.text, sizeof label.text, formats[route->kind],
             address_label(&route->address).text);
    return label;
}

struct route_label address_label(const struct address *address)
{
    struct route_label label;
    const char *format = !address->port ? "%s" : strchr(address->name, ':') ? "[%s]:%d" : "%s:%d";
    snprintf(label.text, sizeof label.text, format, address->name, address->port);
    return label;
}

struct stream *address_connect(const struct address *address, struct wait wait, struct error *err)
{
    return address->port ? socket_connect_tcp(address->name, address->port, wait, err)
                         : socket_connect_unix(address->name, wait, err);
}
