#include "adb/launch.h"

#include "base/child.h"
#include "base/mem.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct program {
    char path[4096];
};

static bool program_is_in(struct program *program, struct bytes folder, const char *name)
{
    struct stat status;
    snprintf(program->path, sizeof program->path, "%.*s%s%s", (int)folder.size, folder.data,
             folder.size ? "/" : "", name);
    return stat(program->path, &status) == 0 && S_ISREG(status.st_mode) &&
           access(program->path, X_OK) == 0;
}

static struct bytes variable(const char *name)
{
    const char *value = getenv(name);
    return bytes_of_text(value ? value : "");
}

static bool adb_find(struct program *adb)
{
    struct bytes chosen = variable("ADB");
    const char *name = chosen.size ? (const char *)chosen.data : "adb";
    if (strchr(name, '/'))
        return program_is_in(adb, bytes_of_text(""), name);
    for (struct bytes rest = variable("PATH"); rest.size;) {
        struct bytes folder = bytes_cut(&rest, ':');
        if (folder.size && program_is_in(adb, folder, name))
            return true;
    }
    static const struct {
        const char *variable, *path;
    } sdks[] = {
        {"ANDROID_HOME", "platform-tools/adb"},
        {"ANDROID_SDK_ROOT", "platform-tools/adb"},
        {"HOME", "Android/Sdk/platform-tools/adb"}, /* Android Studio's, on Linux and on macOS */
        {"HOME", "Library/Android/sdk/platform-tools/adb"},
    };
    for (size_t i = 0; !chosen.size && i < COUNT_OF(sdks); i++) {
        struct bytes folder = variable(sdks[i].variable);
        if (folder.size && program_is_in(adb, folder, sdks[i].path))
            return true;
    }
    return false;
}

static bool is_on_this_machine(const struct address *address)
{
    return !address->port || strcmp(address->name, "localhost") == 0 ||
           strcmp(address->name, "127.0.0.1") == 0;
}

static bool adb_start_server(const struct program *adb, const struct address *address,
                             struct wait wait, struct error *err)
{
    char socket[sizeof address->name + 64];
    bool abstract = address->name[0] == '@';
    if (address->port)
        snprintf(socket, sizeof socket, "ADB_SERVER_SOCKET=tcp:%d", address->port);
    else
        snprintf(socket, sizeof socket, "ADB_SERVER_SOCKET=local%s:%s",
                 abstract ? "abstract" : "filesystem", address->name + abstract);

    /* The server outlives us, so it must not hold our pipes open. */
    struct child child;
    struct child_options options = {
        .argv = (const char *[]){adb->path, "start-server", NULL},
        .env = (const char *[]){socket, NULL},
        .input = CHILD_NULL,
        .output = CHILD_NULL,
        .errors = CHILD_NULL,
    };
    bool ok = child_start(&child, &options, err) && child_wait(&child, wait, err) &&
              (child.status == 0 ||
               error_set(err, ERROR_GONE, "%s exited with status %d", adb->path, child.status));
    child_destroy(&child);
    if (!ok && err->kind != ERROR_CANCELLED) {
        error_prefix(err, "cannot start an adb server at %s", address_label(address).text);
        error_advise(err, "Run 'adb start-server' to see why, or do without one: --via usb.");
    }
    return ok;
}

enum launch_result server_launch(const struct route *route, struct wait wait, struct error *err)
{
    struct error failure = {0};
    struct stream *probe = address_connect(&route->address, wait, &failure);
    stream_close(probe);
    if (probe)
        return LAUNCH_LISTENING;
    if (failure.kind != ERROR_GONE || !is_on_this_machine(&route->address)) {
        error_copy(err, &failure);
        if (failure.kind != ERROR_CANCELLED) {
            error_prefix(err, "cannot reach the adb server");
            error_advise(err, "Start it there, or correct ADB_SERVER_SOCKET or "
                              "ANDROID_ADB_SERVER_ADDRESS.");
        }
        return LAUNCH_FAILED;
    }

    struct program adb;
    struct route_label where = address_label(&route->address);
    if (!adb_find(&adb)) {
        error_set(err, ERROR_GONE, "no adb server listens at %s, and adb is not installed",
                  where.text);
        error_advise(err, "Install Android's platform tools, set ADB to adb's path, or do without "
                          "it: --via usb.");
        return LAUNCH_NO_ADB;
    }
    route_notify(route, "Starting an adb server at %s.", where.text);
    return adb_start_server(&adb, &route->address, wait, err) ? LAUNCH_LISTENING : LAUNCH_FAILED;
}
