/* What a key does. Its files are in key_files.c. */
#include "adb/key.h"

#include <openssl/bn.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/rsa.h>
#include <unistd.h>

enum { MODULUS_SIZE = KEY_SIGNATURE_SIZE };

/* Android's form of a public key: little-endian, with two constants of Montgomery multiplication
 * worked out in advance. */
struct public_key {
    uint8_t words[4];
    uint8_t inverse[4]; /* -1 / modulus, modulo 2^32 */
    uint8_t modulus[MODULUS_SIZE];
    uint8_t r_squared[MODULUS_SIZE]; /* 2^4096, modulo the modulus */
    uint8_t exponent[4];
};

bool openssl_fail(struct error *err, enum error_kind kind, const char *what)
{
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    ERR_clear_error();
    return error_set(err, kind, "%s: %s", what, reason ? reason : "OpenSSL gives no reason");
}

bool key_sign(EVP_PKEY *key, const uint8_t token[KEY_TOKEN_SIZE],
              uint8_t signature[KEY_SIGNATURE_SIZE], struct error *err)
{
    /* The token stands where a SHA-1 digest would, unhashed. Spelling the DigestInfo out also
     * works on systems whose policy forbids signing with SHA-1. */
    enum { PREFIX_SIZE = 15 };
    uint8_t info[PREFIX_SIZE + KEY_TOKEN_SIZE] = {0x30, 0x21, 0x30, 0x09, 0x06, 0x05, 0x2b, 0x0e,
                                                  0x03, 0x02, 0x1a, 0x05, 0x00, 0x04, 0x14};
    memcpy(info + PREFIX_SIZE, token, KEY_TOKEN_SIZE);

    size_t size = KEY_SIGNATURE_SIZE;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new(key, NULL);
    bool ok = context && EVP_PKEY_sign_init(context) > 0 &&
              EVP_PKEY_CTX_set_rsa_padding(context, RSA_PKCS1_PADDING) > 0 &&
              EVP_PKEY_sign(context, signature, &size, info, sizeof info) > 0;
    EVP_PKEY_CTX_free(context);
    return ok || openssl_fail(err, ERROR_DEVICE, "cannot sign with the adb key");
}

/* Newton's method: an odd number is its own inverse to 3 bits, and each step doubles them. */
static uint32_t inverse_of(uint32_t odd)
{
    uint32_t inverse = odd;
    for (int i = 0; i < 4; i++)
        inverse *= 2 - odd * inverse;
    return inverse;
}

static bool public_key_encode(struct public_key *out, EVP_PKEY *key)
{
    BIGNUM *modulus = NULL, *exponent = NULL, *square = BN_new();
    BN_CTX *scratch = BN_CTX_new();
    bool ok = square && scratch && EVP_PKEY_get_bn_param(key, OSSL_PKEY_PARAM_RSA_N, &modulus) &&
              EVP_PKEY_get_bn_param(key, OSSL_PKEY_PARAM_RSA_E, &exponent) &&
              BN_set_bit(square, 2 * 8 * MODULUS_SIZE) &&
              BN_mod(square, square, modulus, scratch) &&
              BN_bn2lebinpad(modulus, out->modulus, sizeof out->modulus) > 0 &&
              BN_bn2lebinpad(square, out->r_squared, sizeof out->r_squared) > 0 &&
              BN_bn2lebinpad(exponent, out->exponent, sizeof out->exponent) > 0;
    le32_store(out->words, MODULUS_SIZE / 4);
    le32_store(out->inverse, 0 - inverse_of(le32_load(out->modulus)));
    BN_free(modulus);
    BN_free(exponent);
    BN_free(square);
    BN_CTX_free(scratch);
    return ok;
}

bool key_add_public(struct buf *out, EVP_PKEY *key, struct error *err)
{
    struct public_key encoded = {0};
    if (!public_key_encode(&encoded, key))
        return openssl_fail(err, ERROR_DEVICE, "cannot encode the adb key");
    char base64[sizeof encoded * 4 / 3 + 4], host[256] = "";
    EVP_EncodeBlock((uint8_t *)base64, (const uint8_t *)&encoded, sizeof encoded);
    gethostname(host, sizeof host - 1);
    const char *user = getenv("LOGNAME");
    buf_printf(out, "%s %.64s@%s", base64, user ? user : "unknown", *host ? host : "unknown");
    return buf_check(out, err);
}
