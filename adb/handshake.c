/* We send CNXN, and adbd answers with one of:
 *
 *     CNXN   done.
 *     AUTH   a token to sign. A wrong signature brings a new token, for the next key. With none
 *            left we send a public key, and adbd is silent until its user accepts that.
 *     STLS   we send the same, start TLS, and adbd's CNXN comes inside it. */
#include "adb/handshake.h"

#include "adb/listing.h"
#include "adb/message.h"
#include "adb/tls.h"

#define DIALOG_TIMEOUT (2 * MINUTE)

/* Only what we implement: "delayed_ack", above all, would change the rules of the link. */
#define HOST_BANNER "host::features=shell_v2,cmd,stat_v2"

enum { PROTOCOL_VERSION = 0x01000001, TLS_VERSION = 0x01000000, SMALLEST_PAYLOAD_LIMIT = 4096 };
enum { AUTH_TOKEN = 1, AUTH_SIGNATURE, AUTH_PUBLIC_KEY };

struct handshake {
    struct link *link;
    struct connection *connection;
    enum handshake_mode mode;
    struct wait wait;
    key_vec keys;
    size_t keys_tried;
    bool keys_loaded, asked, secured, done;
};

static bool send_message(struct handshake *self, struct message message, struct bytes payload,
                         struct error *err)
{
    struct chunk *packed = message_pack(message, payload, err);
    bool ok = packed && message_send(self->link->stream, packed, self->wait, err);
    free(packed);
    return ok;
}

static bool keys_need(struct handshake *self, bool create, struct error *err)
{
    if (!self->keys_loaded)
        self->keys_loaded = keys_load(&self->keys, create, &self->connection->route, err);
    return self->keys_loaded;
}

static bool end_unauthorized(struct handshake *self)
{
    FIELD_SET(self->connection->info.state, bytes_of_text("unauthorized"));
    self->done = true;
    return true;
}

static bool ask_user(struct handshake *self, struct error *err)
{
    struct buf text = {0};
    bool ok = key_add_public(&text, self->keys.at[0], err);
    buf_add_char(&text, '\0');
    ok = ok && buf_check(&text, err) &&
         send_message(self, (struct message){MESSAGE_AUTH, AUTH_PUBLIC_KEY}, buf_bytes(&text), err);
    buf_destroy(&text);
    self->keys_tried = 0; /* adbd starts over if Android was not up yet to show the dialog */
    if (ok && !self->asked) {
        route_notify(&self->connection->route,
                     "Waiting for %s: unlock it and accept the dialog \"Allow USB debugging?\".",
                     self->connection->info.serial);
        self->wait.deadline = MAX_OF(self->wait.deadline, clock_now() + DIALOG_TIMEOUT);
        self->asked = true;
    }
    return ok;
}

static bool on_token(struct handshake *self, struct bytes token, struct error *err)
{
    if (token.size != KEY_TOKEN_SIZE)
        return error_set(err, ERROR_DEVICE, "it sent a token of %zu bytes", token.size);
    if (!keys_need(self, self->mode == HANDSHAKE_WITH_DIALOG, err))
        return false;
    if (self->keys_tried == self->keys.count)
        return self->mode == HANDSHAKE_WITH_DIALOG ? ask_user(self, err) : end_unauthorized(self);
    uint8_t signature[KEY_SIGNATURE_SIZE];
    return key_sign(self->keys.at[self->keys_tried++], token.data, signature, err) &&
           send_message(self, (struct message){MESSAGE_AUTH, AUTH_SIGNATURE},
                        bytes_of(signature, sizeof signature), err);
}

static bool on_tls_request(struct handshake *self, struct error *err)
{
    if (!keys_need(self, false, err))
        return false;
    self->secured = true;
    if (!self->keys.count)
        return error_set(err, ERROR_DENIED, "there is no adb key");
    if (!send_message(self, (struct message){MESSAGE_STLS, TLS_VERSION}, bytes_of("", 0), err))
        return false;
    self->link->stream = tls_start(self->link->stream, &self->keys, self->wait, err);
    return self->link->stream != NULL;
}

static bool on_banner(struct handshake *self, uint32_t payload_limit, struct bytes banner,
                      struct error *err)
{
    if (payload_limit < SMALLEST_PAYLOAD_LIMIT)
        return error_set(err, ERROR_DEVICE, "it takes messages of only %u bytes", payload_limit);
    self->link->payload_limit = MIN_OF(payload_limit, MESSAGE_PAYLOAD_LIMIT);
    banner_parse(banner, self->connection);
    self->done = true;
    return true;
}

static bool step(struct handshake *self, struct error *err)
{
    if (clock_now() >= self->wait.deadline)
        return error_set(err, ERROR_TIMEOUT, "no answer in time");
    struct message message;
    struct chunk *chunk = message_receive(self->link->stream, &message, self->wait, err);
    if (!chunk)
        return false;
    struct bytes payload = bytes_of(chunk->data, chunk->size);
    bool ok = true; /* anything else was meant for whoever had the USB interface before us */
    if (message.command == MESSAGE_CNXN)
        ok = on_banner(self, message.arg1, payload, err);
    else if (message.command == MESSAGE_AUTH && message.arg0 == AUTH_TOKEN && !self->secured)
        ok = on_token(self, payload, err);
    else if (message.command == MESSAGE_STLS && !self->secured)
        ok = on_tls_request(self, err);
    free(chunk);
    return ok;
}

static bool explain_failure(struct handshake *self, struct error *failure, struct error *err)
{
    const char *serial = self->connection->info.serial;
    if (self->asked && failure->kind == ERROR_TIMEOUT)
        return end_unauthorized(self);
    /* adbd may hang up on a strange key before its TLS alert gets out. */
    if (self->secured && (failure->kind == ERROR_DENIED || failure->kind == ERROR_GONE)) {
        if (self->mode == HANDSHAKE_NO_DIALOG)
            return end_unauthorized(self);
        error_set(err, ERROR_DENIED, "the device %s is not paired with this computer (%s)", serial,
                  failure->cause);
        return error_advise(err, "In its Wireless debugging settings choose \"Pair device with "
                                 "pairing code\", and run 'adb pair' with the address shown.");
    }
    if (failure->kind != ERROR_CANCELLED)
        error_prefix(failure, "cannot greet the device %s", serial);
    return error_copy(err, failure);
}

bool handshake_run(struct link *link, struct connection *connection, enum handshake_mode mode,
                   struct wait wait, struct error *err)
{
    struct handshake self = {link, connection, mode, wait};
    struct error failure = {0};
    bool ok =
        send_message(&self, (struct message){MESSAGE_CNXN, PROTOCOL_VERSION, MESSAGE_PAYLOAD_LIMIT},
                     bytes_of_text(HOST_BANNER), &failure);
    while (ok && !self.done)
        ok = step(&self, &failure);
    keys_destroy(&self.keys);
    return ok || explain_failure(&self, &failure, err);
}
