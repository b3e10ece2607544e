/* OpenSSL works on memory here, under a lock, and the socket is only ever waited on outside that
 * lock. That is what lets the link's two threads share one connection. */
#include "adb/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <strings.h>

enum { PIECE_SIZE = 64 * 1024 };

struct tls {
    struct stream stream;
    struct stream *socket;
    pthread_mutex_t lock;
    SSL *ssl;
};

static struct tls *self_of(struct stream *stream)
{
    return CONTAINER_OF(stream, struct tls, stream);
}

static X509 *certificate_make(EVP_PKEY *key)
{
    const long day = 24L * 60 * 60;
    X509 *certificate = X509_new();
    X509_NAME *name = X509_NAME_new();
    bool ok =
        certificate && name && X509_set_version(certificate, X509_VERSION_3) &&
        ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) &&
        X509_gmtime_adj(X509_getm_notBefore(certificate), -day) &&
        X509_gmtime_adj(X509_getm_notAfter(certificate), 3650 * day) &&
        X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const uint8_t *)"Adb", -1, -1, 0) &&
        X509_set_subject_name(certificate, name) && X509_set_issuer_name(certificate, name) &&
        X509_set_pubkey(certificate, key) && X509_sign(certificate, key, EVP_sha256());
    X509_NAME_free(name);
    if (ok)
        return certificate;
    X509_free(certificate);
    return NULL;
}

static bool has_common_name(const X509_NAME *name, const char *wanted)
{
    int index = X509_NAME_get_index_by_NID(name, NID_commonName, -1);
    if (index < 0)
        return false;
    const ASN1_STRING *text = X509_NAME_ENTRY_get_data(X509_NAME_get_entry(name, index));
    size_t size = (size_t)ASN1_STRING_length(text);
    return size == strlen(wanted) &&
           strncasecmp((const char *)ASN1_STRING_get0_data(text), wanted, size) == 0;
}

/* adbd lists the keys that it knows as certificate authorities, each named by its SHA-256. */
static bool key_is_wanted(SSL *ssl, EVP_PKEY *key)
{
    uint8_t *der = NULL, digest[SHA256_DIGEST_LENGTH];
    char ours[2 * sizeof digest + 1];
    int size = i2d_PUBKEY(key, &der);
    bool known = size > 0 && SHA256(der, (size_t)size, digest) &&
                 OPENSSL_buf2hexstr_ex(ours, sizeof ours, NULL, digest, sizeof digest, '\0');
    OPENSSL_free(der);

    const STACK_OF(X509_NAME) *names = SSL_get_client_CA_list(ssl);
    for (int i = 0; known && i < sk_X509_NAME_num(names); i++)
        if (has_common_name(sk_X509_NAME_value(names, i), ours))
            return true;
    return false;
}

static int on_certificate_request(SSL *ssl, void *context)
{
    const key_vec *keys = context;
    size_t chosen = keys->count - 1;
    while (chosen > 0 && !key_is_wanted(ssl, keys->at[chosen]))
        chosen--;
    X509 *certificate = certificate_make(keys->at[chosen]);
    bool ok = certificate && SSL_use_cert_and_key(ssl, certificate, keys->at[chosen], NULL, 1) == 1;
    X509_free(certificate);
    return ok;
}

/* Sends what OpenSSL has produced. */
static bool flush(struct tls *self, struct wait wait, struct error *err)
{
    for (;;) {
        uint8_t piece[PIECE_SIZE];
        pthread_mutex_lock(&self->lock);
        int size = BIO_read(SSL_get_wbio(self->ssl), piece, sizeof piece);
        pthread_mutex_unlock(&self->lock);
        if (size <= 0)
            return true;
        if (!stream_write(self->socket, bytes_of(piece, (size_t)size), wait, err))
            return false;
    }
}

/* Gives OpenSSL more to work on. Returns as stream_read() does. */
static ssize_t feed(struct tls *self, struct wait wait, struct error *err)
{
    uint8_t piece[PIECE_SIZE];
    ssize_t got = stream_read(self->socket, piece, sizeof piece, wait, err);
    pthread_mutex_lock(&self->lock);
    if (got > 0 && BIO_write(SSL_get_rbio(self->ssl), piece, (int)got) != got) {
        error_out_of_memory(err);
        got = -1;
    }
    pthread_mutex_unlock(&self->lock);
    return got;
}

static bool tls_fail(struct error *err)
{
    bool is_alert = ERR_GET_REASON(ERR_peek_last_error()) >= SSL_AD_REASON_OFFSET &&
                    ERR_GET_LIB(ERR_peek_last_error()) == ERR_LIB_SSL;
    return openssl_fail(err, is_alert ? ERROR_DENIED : ERROR_DEVICE, "TLS failed");
}

static ssize_t tls_read(struct stream *stream, void *data, size_t size, struct wait wait,
                        struct error *err)
{
    struct tls *self = self_of(stream);
    for (;;) {
        size_t got = 0;
        pthread_mutex_lock(&self->lock);
        int code = SSL_get_error(self->ssl, SSL_read_ex(self->ssl, data, size, &got));
        pthread_mutex_unlock(&self->lock);
        if (code == SSL_ERROR_NONE || code == SSL_ERROR_ZERO_RETURN)
            return (ssize_t)got;
        if (code != SSL_ERROR_WANT_READ) {
            tls_fail(err);
            return -1;
        }
        ssize_t fed = feed(self, wait, err);
        if (fed <= 0)
            return fed;
    }
}

static bool tls_write(struct stream *stream, struct bytes bytes, struct wait wait,
                      struct error *err)
{
    struct tls *self = self_of(stream);
    size_t written;
    pthread_mutex_lock(&self->lock);
    bool ok = SSL_write_ex(self->ssl, bytes.data, bytes.size, &written);
    pthread_mutex_unlock(&self->lock);
    return ok ? flush(self, wait, err) : openssl_fail(err, ERROR_GONE, "TLS failed");
}

static void tls_close(struct stream *stream)
{
    struct tls *self = self_of(stream);
    SSL_free(self->ssl);
    stream_close(self->socket);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static bool session_create(struct tls *self, struct error *err)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    self->ssl = context ? SSL_new(context) : NULL;
    SSL_CTX_free(context);
    if (self->ssl)
        SSL_set_bio(self->ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    return (self->ssl && SSL_get_rbio(self->ssl) && SSL_get_wbio(self->ssl) &&
            SSL_set_min_proto_version(self->ssl, TLS1_3_VERSION)) ||
           openssl_fail(err, ERROR_MEMORY, "cannot set up TLS");
}

static bool session_negotiate(struct tls *self, struct wait wait, struct error *err)
{
    for (;;) {
        int code = SSL_get_error(self->ssl, SSL_connect(self->ssl));
        if (code != SSL_ERROR_NONE && code != SSL_ERROR_WANT_READ)
            return tls_fail(err);
        if (!flush(self, wait, err))
            return false;
        if (code == SSL_ERROR_NONE)
            return true;
        if (feed(self, wait, err) <= 0)
            return error_is_set(err) ? false
                                     : error_set(err, ERROR_GONE, "the connection was closed");
    }
}

struct stream *tls_start(struct stream *socket, const key_vec *keys, struct wait wait,
                         struct error *err)
{
    static const struct stream_ops ops = {tls_read, tls_write, tls_close};
    struct tls *self = mem_new(1, sizeof *self, err);
    if (!self) {
        stream_close(socket);
        return NULL;
    }
    *self = (struct tls){.stream.ops = &ops, .socket = socket};
    pthread_mutex_init(&self->lock, NULL);
    if (session_create(self, err)) {
        SSL_set_cert_cb(self->ssl, on_certificate_request, (void *)keys);
        bool ok = session_negotiate(self, wait, err);
        SSL_set_cert_cb(self->ssl, NULL, NULL);
        if (ok)
            return &self->stream;
    }
    tls_close(&self->stream);
    return NULL;
}
