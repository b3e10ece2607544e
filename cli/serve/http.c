#include "cli/serve/http.h"

#include "base/mem.h"
#include "base/text.h"
#include "cli/recording/recording_json.h"

#include <fcntl.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define BODY_LIMIT (256 * KIB)

enum { CONNECTION_LIMIT = 64, IDLE_SECONDS = 60, SECRET_LENGTH = SECRET_SIZE - 1 };

bool secret_make(char secret[SECRET_SIZE], struct error *err)
{
    uint8_t bits[SECRET_LENGTH / 2];
    if (RAND_bytes(bits, sizeof bits) != 1)
        return error_set(err, ERROR_INPUT, "the system gives no random numbers");
    for (size_t i = 0; i < sizeof bits; i++)
        snprintf(secret + 2 * i, 3, "%02x", bits[i]);
    return true;
}

const char *http_parameter(const struct http_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

struct option_lines {
    struct buf *out;
    const char *except;
};

static enum MHD_Result add_option(void *context, enum MHD_ValueKind kind, const char *name,
                                  const char *value)
{
    (void)kind;
    const struct option_lines *lines = context;
    bool has_value = value && *value;
    if (*name && strcmp(name, lines->except) != 0)
        buf_printf(lines->out, "--%s%s%s\n", name, has_value ? "=" : "", has_value ? value : "");
    return MHD_YES;
}

void http_add_options(struct buf *out, const struct http_request *request, const char *except)
{
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, add_option,
                              &(struct option_lines){out, except});
}

static const char *header_of(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* Any other name may be a site's own, which it has pointed at this machine. */
static bool is_own_host(const struct http_server *server, const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost"};
    for (size_t i = 0; host && i < COUNT_OF(names); i++) {
        char own[32];
        snprintf(own, sizeof own, "%s:%d", names[i], server->port);
        if (strcmp(host, own) == 0 || (server->port == 80 && strcmp(host, names[i]) == 0))
            return true;
    }
    return false;
}

static bool is_own_origin(const struct http_server *server, const char *origin)
{
    return text_starts_with(origin, "http://") && is_own_host(server, origin + strlen("http://"));
}

/* What follows "/SECRET", or NULL. How long it takes tells nothing of the secret. */
static const char *after_secret(const char *url, const char *secret)
{
    bool matches = strlen(url) > SECRET_LENGTH && url[0] == '/' &&
                   CRYPTO_memcmp(url + 1, secret, SECRET_LENGTH) == 0;
    return matches ? url + 1 + SECRET_LENGTH : NULL;
}

static unsigned status_of(const struct error *err)
{
    switch (err->kind) {
    case ERROR_NONE:
        return MHD_HTTP_OK;
    case ERROR_USAGE:
        return MHD_HTTP_BAD_REQUEST;
    case ERROR_BUSY:
        return MHD_HTTP_CONFLICT;
    case ERROR_INPUT:
    case ERROR_NO_DATA:
    case ERROR_TIMEOUT:
        return 422; /* whose name differs between versions of the library */
    case ERROR_MEMORY:
    case ERROR_OUTPUT:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    default:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    }
}

/* As text for a person who followed a link, and otherwise as JSON. */
static void describe_failure(struct http_reply *reply, struct MHD_Connection *connection,
                             const struct error *err)
{
    const char *accepted = header_of(connection, MHD_HTTP_HEADER_ACCEPT);
    buf_destroy(&reply->body);
    *reply = (struct http_reply){.status = reply->status, .file = -1};
    if (accepted && strstr(accepted, "text/html")) {
        reply->type = "text/plain; charset=utf-8";
        buf_printf(&reply->body, "error: %s\n  %s\n", err->cause, err->remedy);
    } else {
        json_add_line(&reply->body, json_pack("{so}", "error", json_of_failure(err)));
    }
}

static struct MHD_Response *response_of(struct http_reply *reply)
{
    if (reply->file < 0)
        return MHD_create_response_from_buffer(reply->body.size, reply->body.data,
                                               MHD_RESPMEM_MUST_COPY);
    struct stat status;
    struct MHD_Response *response =
        fstat(reply->file, &status) == 0
            ? MHD_create_response_from_fd64((uint64_t)status.st_size, reply->file)
            : NULL;
    if (response)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_DISPOSITION, "attachment");
    else
        close(reply->file);
    return response;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct http_reply *reply,
                                  const char *location, struct error *err)
{
    if (error_is_set(err) || !buf_check(&reply->body, err))
        describe_failure(reply, connection, err);
    const char *const headers[][2] = {
        {"Content-Type", reply->type ? reply->type : "application/json"},
        {"Content-Security-Policy", reply->policy ? reply->policy : "default-src 'none'"},
        {"Cache-Control", "no-store"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "same-origin"}, /* the URL holds the token */
        {"X-Content-Type-Options", "nosniff"},
        {"X-Frame-Options", "SAMEORIGIN"},
        {"Location", location},
    };
    struct MHD_Response *response = response_of(reply);
    buf_destroy(&reply->body);
    if (!response)
        return MHD_NO;
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(headers); i++)
        ok = !headers[i][1] || MHD_add_response_header(response, headers[i][0], headers[i][1]);
    ok = ok &&
         MHD_queue_response(connection, reply->status ? reply->status : status_of(err), response);
    MHD_destroy_response(response);
    return ok ? MHD_YES : MHD_NO;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *cause,
                              const char *remedy)
{
    struct error err = {0};
    error_set(&err, ERROR_DENIED, "%s", cause);
    error_advise(&err, "%s", remedy);
    return send_reply(connection, &(struct http_reply){status, .file = -1}, NULL, &err);
}

static enum MHD_Result lead_home(const struct http_server *server,
                                 struct MHD_Connection *connection)
{
    char home[SECRET_SIZE + 2];
    snprintf(home, sizeof home, "/%s/", server->token);
    return send_reply(connection, &(struct http_reply){MHD_HTTP_SEE_OTHER, .file = -1}, home,
                      &(struct error){0});
}

/* Answers at once, with no body read, unless the request may go on. */
static enum MHD_Result admit(struct http_server *server, struct MHD_Connection *connection,
                             const char *url, const char *method, void **state)
{
    const char *advice = "Open the address that 'heaplapse serve' printed. It is new on each run.";
    const char *origin = header_of(connection, MHD_HTTP_HEADER_ORIGIN);
    const char *rest = after_secret(url, server->token);
    if (!is_own_host(server, header_of(connection, MHD_HTTP_HEADER_HOST)))
        return refuse(connection, MHD_HTTP_FORBIDDEN, "the request names another host", advice);
    if (origin && !is_own_origin(server, origin))
        return refuse(connection, MHD_HTTP_FORBIDDEN, "the request is from another site", advice);
    if ((rest && !*rest) ||
        (after_secret(url, server->ticket) && atomic_exchange(&server->has_ticket, false)))
        return lead_home(server, connection);
    if (!rest || *rest != '/')
        return refuse(connection, MHD_HTTP_FORBIDDEN, "the address lacks this run's token", advice);

    struct http_request *request = mem_new(1, sizeof *request, &(struct error){0});
    if (request)
        *request = (struct http_request){method, rest + 1, .connection = connection};
    *state = request;
    return request ? MHD_YES : MHD_NO;
}

/* Called for the headers, for each piece of the body, and once more at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_size, void **state)
{
    (void)version;
    struct http_server *server = context;
    struct http_request *request = *state;
    if (!request)
        return admit(server, connection, url, method, state);
    if (*piece_size) {
        if (request->body.size <= BODY_LIMIT)
            buf_add(&request->body, piece, *piece_size);
        *piece_size = 0;
        return MHD_YES;
    }
    if (request->body.size > BODY_LIMIT)
        return refuse(connection, 413, "the request is larger than 256 KiB",
                      "Use the command line for this.");

    struct http_reply reply = {.file = -1};
    struct error err = {0};
    if (buf_check(&request->body, &err))
        server->handle(server, request, &reply, &err);
    return send_reply(connection, &reply, NULL, &err);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason)
{
    (void)context, (void)connection, (void)reason;
    struct http_request *request = *state;
    if (request)
        buf_destroy(&request->body);
    free(request);
    *state = NULL;
}

/* The library could open it, but would not say why it failed. */
static int listen_on_loopback(int *port, struct error *err)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)*port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd >= 0 && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 &&
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, CONNECTION_LIMIT) == 0 &&
        getsockname(fd, (struct sockaddr *)&address, &size) == 0) {
        *port = ntohs(address.sin_port);
        return fd;
    }
    error_set_errno(err, ERROR_BUSY, "cannot listen on port %d", *port);
    error_advise(err, "Choose another with --port, or leave that out for any free one.");
    if (fd >= 0)
        close(fd);
    return -1;
}

bool http_start(struct http_server *server, struct error *err)
{
    if (!secret_make(server->token, err) || !secret_make(server->ticket, err))
        return false;
    int fd = listen_on_loopback(&server->port, err);
    if (fd < 0)
        return false;
    // clang-format off
    server->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0,
        NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTION_LIMIT,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)(8 * MIB), /* macOS gives a thread 512 KiB */
        MHD_OPTION_END);
    // clang-format on
    return server->daemon || error_set(err, ERROR_MEMORY, "cannot start the HTTP server");
}

void http_stop(struct http_server *server)
{
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    server->daemon = NULL;
}
