/* The adb server's protocol, spoken to it directly or through the bridge's /adb.
 *
 * A request is four hex digits of length and a text; its answer is OKAY, or FAIL and a reason. A
 * connection serves one query, or is bound to a device and then becomes one service's stream. The
 * server drops what is sent ahead of an answer, and the service's first bytes may come right
 * behind one, so this sends one request at a time and reads no byte more than it is owed. */
#include "adb/listing.h"
#include "adb/websocket.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

#define SETTLE_INTERVAL (50 * MILLISECOND)

enum { REQUEST_LIMIT = 0xffff };

struct exchange {
    const struct route *route;
    struct stream *stream;
    struct wait wait;
    struct buf text; /* the last answer or reason */
    bool refused;
};

static bool exchange_begin(struct exchange *self, const struct route *route, struct wait wait,
                           struct error *err)
{
    *self = (struct exchange){.route = route, .wait = wait};
    if (route->kind == ROUTE_BRIDGE_ADB)
        return (self->stream = websocket_connect(route, wait, err)) != NULL;
    self->stream = address_connect(&route->address, wait, err);
    if (!self->stream && err->kind != ERROR_CANCELLED) {
        error_prefix(err, "cannot reach the adb server");
        error_advise(err, "Something stopped it. Try again.");
    }
    return self->stream != NULL;
}

static void exchange_end(struct exchange *self)
{
    stream_close(self->stream);
    buf_destroy(&self->text);
}

static bool blame_server(const struct exchange *self, struct error *err)
{
    if (err->kind == ERROR_CANCELLED || err->kind == ERROR_MEMORY)
        return false;
    error_prefix(err, "the adb server %s %s",
                 self->route->kind == ROUTE_BRIDGE_ADB ? "behind the bridge at" : "at",
                 address_label(&self->route->address).text);
    return error_advise(err, "Check that 'adb devices' works there, and shows the device.");
}

static bool not_adb(struct error *err)
{
    return error_set(err, ERROR_DEVICE, "its answer is not adb's protocol");
}

static bool text_receive(struct exchange *self, struct error *err)
{
    char digits[5] = "";
    if (!stream_read_all(self->stream, digits, 4, self->wait, err))
        return false;
    if (strspn(digits, "0123456789abcdefABCDEF") != 4)
        return not_adb(err);
    size_t size = strtoul(digits, NULL, 16);
    char *room = buf_reserve(&self->text, size + 1);
    if (!buf_check(&self->text, err) || !stream_read_all(self->stream, room, size, self->wait, err))
        return false;
    self->text.size = size;
    return true;
}

/* A FAIL is no error yet: it sets `refused`, and leaves the reason in `text`. */
static bool request(struct exchange *self, const char *text, struct error *err)
{
    char status[4];
    struct buf out = {0};
    buf_printf(&out, "%04zx%s", strlen(text), text);
    bool ok = buf_check(&out, err) &&
              stream_write(self->stream, buf_bytes(&out), self->wait, err) &&
              stream_read_all(self->stream, status, sizeof status, self->wait, err);
    buf_destroy(&out);
    if (ok && memcmp(status, "OKAY", 4) == 0)
        return true;
    self->refused = ok && (memcmp(status, "FAIL", 4) == 0 ? text_receive(self, err) : not_adb(err));
    return self->refused ? false : blame_server(self, err);
}

/* Whatever it is, the device was fine a moment ago: all but a few reasons mean that it has gone. */
static bool explain_refusal(struct exchange *self, struct error *err)
{
    const char *reason = buf_text(&self->text);
    enum error_kind kind = ERROR_GONE;
    if (strstr(reason, "unauthorized") || strstr(reason, "permissions"))
        kind = ERROR_DENIED;
    else if (text_starts_with(reason, "more than one") || text_starts_with(reason, "unknown"))
        kind = ERROR_DEVICE;
    error_set(err, kind, "%.*s", (int)strcspn(reason, "\n"), reason);
    return blame_server(self, err);
}

/* The answer is left in `self`, which the caller ends. */
static bool query(struct exchange *self, const struct route *route, const char *text,
                  struct wait wait, struct error *err)
{
    if (!exchange_begin(self, route, wait, err))
        return false;
    if (!request(self, text, err))
        return self->refused && explain_refusal(self, err);
    return text_receive(self, err) || blame_server(self, err);
}

static bool server_list(const struct route *route, struct wait wait, device_vec *devices,
                        struct error *err)
{
    struct exchange exchange;
    bool ok = query(&exchange, route, "host:devices-l", wait, err) &&
              listing_parse(buf_bytes(&exchange.text), devices, err);
    exchange_end(&exchange);
    return ok;
}

static bool device_find(struct connection *connection, struct wait wait, struct error *err)
{
    device_vec devices = {0};
    const struct device_info *chosen = NULL;
    if (server_list(&connection->route, wait, &devices, err))
        chosen = listing_choose(&devices, &connection->route, err);
    if (chosen)
        connection->info = *chosen;
    vec_free(&devices);
    return chosen != NULL;
}

static bool features_fetch(struct connection *connection, struct wait wait, struct error *err)
{
    /* By number if possible: the server has to guess where a serial with colons ends. */
    char text[sizeof connection->route.serial + 64];
    if (connection->info.transport_id)
        snprintf(text, sizeof text, "host-transport-id:%" PRIu64 ":features",
                 connection->info.transport_id);
    else
        snprintf(text, sizeof text, "host-serial:%s:features", connection->route.serial);
    struct exchange exchange;
    bool ok = query(&exchange, &connection->route, text, wait, err);
    if (ok)
        FIELD_SET(connection->features, buf_bytes(&exchange.text));
    exchange_end(&exchange);
    return ok;
}

static bool is_settling(const struct device_info *info)
{
    return strcmp(info->state, "authorizing") == 0 || strcmp(info->state, "connecting") == 0;
}

static bool server_connect(struct connection *connection, struct wait wait, struct error *err)
{
    while (device_find(connection, wait, err)) {
        if (!is_settling(&connection->info) || clock_now() + SECOND >= wait.deadline)
            return device_check_ready(&connection->info, err) &&
                   features_fetch(connection, wait, err);
        if (!wait_out(wait_for(SETTLE_INTERVAL, wait.cancel), err))
            break;
    }
    return false;
}

static struct stream *server_open(const struct connection *connection, const char *service,
                                  struct wait wait, struct error *err)
{
    if (strlen(service) > REQUEST_LIMIT) {
        error_set(err, ERROR_USAGE, "the command is too long for adb");
        return NULL;
    }
    const char *serial = connection->route.serial;
    char transport[sizeof connection->route.serial + 32];
    snprintf(transport, sizeof transport, "host:transport%s%s", *serial ? ":" : "-any", serial);

    struct exchange exchange;
    struct stream *stream = NULL;
    if (exchange_begin(&exchange, &connection->route, wait, err) &&
        request(&exchange, transport, err) && request(&exchange, service, err)) {
        stream = exchange.stream;
        exchange.stream = NULL;
    } else if (exchange.refused && bytes_is(buf_bytes(&exchange.text), "closed")) {
        service_refused(service, err);
    } else if (exchange.refused) {
        explain_refusal(&exchange, err);
    }
    exchange_end(&exchange);
    return stream;
}

const struct backend server_backend = {server_list, server_connect, server_open};
