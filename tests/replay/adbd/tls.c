#include "adbd/tls.h"

#include "adbd/keys.h"

#include <openssl/core_names.h>
#include <openssl/err.h>

enum { STEP = 64 * 1024, DAY_IN_SECONDS = 86400 };

static int check_client(X509_STORE_CTX *chain, void *unused)
{
    (void)unused;
    BIGNUM *modulus = NULL;
    EVP_PKEY *key = X509_get0_pubkey(X509_STORE_CTX_get0_cert(chain));
    bool known =
        key && EVP_PKEY_get_bn_param(key, OSSL_PKEY_PARAM_RSA_N, &modulus) && keys_know(modulus);
    BN_free(modulus);
    if (!known)
        X509_STORE_CTX_set_error(chain, X509_V_ERR_CERT_REJECTED);
    return known;
}

/* As on a phone, the certificate is made on the spot and signed by itself. */
static bool add_identity(SSL_CTX *context)
{
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    X509 *certificate = X509_new();
    X509_NAME *name = X509_NAME_new();
    bool ok = key && certificate && name && X509_set_pubkey(certificate, key) &&
              X509_gmtime_adj(X509_getm_notBefore(certificate), 0) &&
              X509_gmtime_adj(X509_getm_notAfter(certificate), DAY_IN_SECONDS) &&
              X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"Adb", -1,
                                         -1, 0) &&
              X509_set_subject_name(certificate, name) && X509_set_issuer_name(certificate, name) &&
              X509_sign(certificate, key, EVP_sha256()) &&
              SSL_CTX_use_certificate(context, certificate) && SSL_CTX_use_PrivateKey(context, key);
    X509_NAME_free(name);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return ok;
}

void tls_start(struct tls *tls)
{
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    must(context && SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) &&
         add_identity(context));
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    SSL_CTX_set_cert_verify_callback(context, check_client, NULL);
    tls->session = SSL_new(context);
    SSL_CTX_free(context);
    must(tls->session);
    SSL_set_bio(tls->session, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_accept_state(tls->session);
}

static void *room_in(struct buf *buf)
{
    char *room = buf_reserve(buf, STEP);
    must(room);
    return room;
}

bool tls_pump(struct tls *tls, struct peer *peer)
{
    size_t size;
    ERR_clear_error();
    if (peer->in.size)
        must(BIO_write_ex(SSL_get_rbio(tls->session), peer->in.data, peer->in.size, &size));
    peer->in.size = 0;
    while (SSL_read_ex(tls->session, room_in(&tls->in), STEP, &size))
        tls->in.size += size;
    bool ok = SSL_get_error(tls->session, 0) == SSL_ERROR_WANT_READ;
    if (ok && tls->out.size)
        ok = SSL_write_ex(tls->session, tls->out.data, tls->out.size, &size);
    tls->out.size = 0;
    while (BIO_read_ex(SSL_get_wbio(tls->session), room_in(&peer->out), STEP, &size))
        peer->out.size += size;
    return ok;
}

bool tls_is_established(const struct tls *tls)
{
    return SSL_is_init_finished(tls->session);
}

void tls_destroy(struct tls *tls)
{
    SSL_free(tls->session);
    buf_destroy(&tls->in);
    buf_destroy(&tls->out);
}
