#include "adbd/adbd.h"

#include "adbd/link.h"
#include "base/wait.h"
#include "events.h"
#include "phone/cable.h"
#include "settings.h"

enum { HEADER_SIZE = 24, FIRST_MAX_PAYLOAD = 4096 };
enum { VERSION_WITH_CHECKSUM = 0x01000000, VERSION = 0x01000001, TLS_VERSION = 0x01000000 };
enum { AUTH_TOKEN = 1, AUTH_SIGNATURE, AUTH_PUBLIC_KEY };

static int64_t last_acceptance;

static uint32_t checksum_of(struct bytes payload)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < payload.size; i++)
        sum += payload.data[i];
    return sum;
}

void link_send(struct link *link, struct message message)
{
    struct buf *out = link->tls.session ? &link->tls.out : &link->peer->out;
    uint32_t checksum = link->version < VERSION ? checksum_of(message.payload) : 0;
    uint32_t words[] = {message.command, message.arg0,
                        message.arg1,    (uint32_t)message.payload.size,
                        checksum,        ~message.command};
    uint8_t header[HEADER_SIZE];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        le32_store(header + 4 * i, words[i]);
    buf_add(out, header, sizeof header);
    buf_add_bytes(out, message.payload);
}

static void go_online(struct link *link, const char *by)
{
    struct buf banner = {0};
    buf_printf(&banner, "device::ro.product.name=replay;ro.product.model=%s;", settings.model);
    buf_printf(&banner, "ro.product.device=replay;features=%scmd%s",
               settings.shell_v2 ? "shell_v2," : "", settings.android >= 14 ? ",delayed_ack" : "");
    link_send(link, (struct message){CNXN, link->version, link->max_payload, buf_bytes(&banner)});
    buf_destroy(&banner);
    link->online = true;
    link->offered_key.size = 0;
    if (by)
        event_add("authorized", "{ss}", "by", by);
}

static void send_token(struct link *link)
{
    for (size_t i = 0; i < TOKEN_SIZE; i++)
        link->token[i] = (uint8_t)random_below(256);
    link_send(link, (struct message){AUTH, AUTH_TOKEN, 0, bytes_of(link->token, TOKEN_SIZE)});
}

static void handle_connect(struct link *link, struct message message)
{
    char *banner = must_copy(message.payload);
    event_add("connect", "{so}", "banner", json_of_text(banner));
    if (strstr(banner, "delayed_ack"))
        event_add_violation("the host offers delayed_ack, which the replay device cannot play");
    free(banner);
    streams_close(link);
    link->online = false;
    link->version = MIN_OF(message.arg0, VERSION);
    link->max_payload = (uint32_t)MIN_OF(message.arg1, settings.max_payload);
    if (settings.auth == AUTH_RSA)
        send_token(link);
    else if (settings.auth == AUTH_TLS && !link->tls.session)
        link_send(link, (struct message){STLS, TLS_VERSION});
    else
        go_online(link, NULL);
}

static void show_dialog(struct link *link, struct bytes key)
{
    if (!key.size || key.data[--key.size] != '\0' || !key_is_sound(key)) {
        event_add_violation("a public key is malformed, or lacks its NUL");
        return;
    }
    link->offered_key.size = 0;
    buf_add_bytes(&link->offered_key, key);
    link->dialog_shown = clock_now();
    event_add("dialog", "{so}", "key", json_of_bytes(key));
}

static void run_dialog(struct link *link)
{
    if (link->offered_key.size &&
        (last_acceptance >= link->dialog_shown ||
         (settings.dialog != NEVER && loop_has_reached(link->dialog_shown + settings.dialog)))) {
        keys_trust(buf_bytes(&link->offered_key));
        go_online(link, "dialog");
    }
}

static void handle_auth(struct link *link, struct message message)
{
    if (message.arg0 == AUTH_PUBLIC_KEY)
        show_dialog(link, message.payload);
    else if (message.arg0 == AUTH_SIGNATURE && keys_verify(link->token, message.payload))
        go_online(link, "signature");
    else
        send_token(link);
}

static void handle(struct link *link, struct message message)
{
    if (message.command == CNXN)
        handle_connect(link, message);
    else if (link->online)
        streams_handle(link, message);
    else if (message.command == AUTH && settings.auth == AUTH_RSA && link->version)
        handle_auth(link, message);
    else if (message.command == STLS && settings.auth == AUTH_TLS && !link->tls.session)
        tls_start(&link->tls);
}

/* Handles one message, if it has all come. */
static bool handle_next(struct link *link)
{
    struct buf *in = link->tls.session ? &link->tls.in : &link->peer->in;
    const uint8_t *header = (uint8_t *)in->data;
    if (in->size < HEADER_SIZE || link->peer->closing)
        return false;
    struct message message = {le32_load(header), le32_load(header + 4), le32_load(header + 8),
                              bytes_of(header + HEADER_SIZE, le32_load(header + 12))};
    if (le32_load(header + 20) != ~message.command ||
        message.payload.size > (link->online ? link->max_payload : FIRST_MAX_PAYLOAD)) {
        event_add_violation("a message has a wrong last word, or too long a payload");
        peer_drop(link->peer);
        return false;
    }
    if (in->size < HEADER_SIZE + message.payload.size)
        return false;
    if (link->version == VERSION_WITH_CHECKSUM &&
        le32_load(header + 16) != checksum_of(message.payload))
        event_add_violation("a message has a wrong checksum");
    handle(link, message);
    buf_consume(in, HEADER_SIZE + message.payload.size);
    return true;
}

static void run_tls(struct link *link)
{
    if (!link->tls.session)
        return;
    if (!tls_pump(&link->tls, link->peer)) {
        peer_close(link->peer);
    } else if (!link->online && tls_is_established(&link->tls)) {
        go_online(link, "tls");
        loop_wake();
    }
}

static void serve(struct peer *peer)
{
    struct link *link = peer->state;
    link->peer = peer;
    run_tls(link);
    while (cable_is_plugged() && handle_next(link))
        continue;
    run_dialog(link);
    streams_run(link);
    run_tls(link);
    if (peer->ended || !cable_is_plugged())
        peer_drop(peer);
}

static void release(struct peer *peer)
{
    struct link *link = peer->state;
    streams_close(link);
    tls_destroy(&link->tls);
    buf_destroy(&link->offered_key);
}

const struct service adbd_service = {sizeof(struct link), serve, release};

void adbd_accept_dialogs(void)
{
    last_acceptance = clock_now();
}
