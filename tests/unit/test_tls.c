#include "check.h"

#include "adb/tls.h"
#include "base/socket.h"
#include "base/units.h"

#include <openssl/ssl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

/* A TLS server that names one key as adbd does, and sends "y" if it is shown that key. */
struct server {
    int fd;
    EVP_PKEY *key;
};

static X509_NAME *authority_of(EVP_PKEY *key)
{
    uint8_t *der = NULL, digest[SHA256_DIGEST_LENGTH];
    char hex[2 * sizeof digest + 1];
    int size = i2d_PUBKEY(key, &der);
    OPENSSL_buf2hexstr_ex(hex, sizeof hex, NULL, SHA256(der, (size_t)size, digest), sizeof digest,
                          '\0');
    OPENSSL_free(der);
    X509_NAME *name = X509_NAME_new();
    X509_NAME_add_entry_by_txt(name, "O", MBSTRING_ASC, (const uint8_t *)"AdbKey-0", -1, -1, 0);
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const uint8_t *)hex, -1, -1, 0);
    return name;
}

static int accept_any(int verified, X509_STORE_CTX *store)
{
    (void)verified, (void)store;
    return 1;
}

static void *serve(void *argument)
{
    const struct server *server = argument;
    X509 *certificate = X509_new();
    X509_gmtime_adj(X509_getm_notBefore(certificate), 0);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 0);
    X509_set_pubkey(certificate, server->key);
    X509_sign(certificate, server->key, EVP_sha256());
    STACK_OF(X509_NAME) *authorities = sk_X509_NAME_new_null();
    sk_X509_NAME_push(authorities, authority_of(server->key));

    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    SSL_CTX_use_cert_and_key(context, certificate, server->key, NULL, 1);
    SSL_CTX_set_client_CA_list(context, authorities);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, accept_any);
    SSL *ssl = SSL_new(context);
    SSL_set_fd(ssl, server->fd);
    if (SSL_accept(ssl) == 1 &&
        EVP_PKEY_eq(X509_get0_pubkey(SSL_get0_peer_certificate(ssl)), server->key) == 1)
        SSL_write(ssl, "y", 1);
    SSL_free(ssl);
    SSL_CTX_free(context);
    X509_free(certificate);
    close(server->fd);
    return NULL;
}

static void the_key_that_the_device_names_is_the_one_shown(void **state)
{
    (void)state;
    struct error err = {0};
    key_vec keys = {0};
    for (int i = 0; i < 2; i++)
        assert_ok(vec_push(&keys, EVP_RSA_gen(2048), &err), &err);
    for (size_t i = 0; i < keys.count; i++) {
        int ends[2];
        assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
        struct server server = {ends[0], keys.at[i]};
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, serve, &server), 0);

        char answer;
        struct wait wait = wait_for(MINUTE, NULL);
        struct stream *stream = tls_start(socket_adopt(ends[1], &err), &keys, wait, &err);
        assert_ok(stream && stream_read_all(stream, &answer, 1, wait, &err), &err);
        pthread_join(thread, NULL);
        stream_close(stream);
    }
    keys_destroy(&keys);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_key_that_the_device_names_is_the_one_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
