#include "adbd/keys.h"

#include <openssl/evp.h>

enum { MODULUS_SIZE = 256, ENCODED_SIZE = 700, KEY_LIMIT = 16 };
/* Android's layout of a public key. */
enum { AT_WORDS = 0, AT_INVERSE = 4, AT_MODULUS = 8, AT_SQUARE = 264, AT_EXPONENT = 520 };

static struct key {
    uint8_t bytes[ENCODED_SIZE / 4 * 3];
} keys[KEY_LIMIT];
static size_t key_count;

static BIGNUM *number_at(const struct key *key, size_t offset, int size)
{
    BIGNUM *number = BN_lebin2bn(key->bytes + offset, size, NULL);
    must(number);
    return number;
}

/* The phone computes with the two derived values, so a key with wrong ones never verifies. */
static bool decode(struct bytes text, struct key *key)
{
    struct bytes encoded = bytes_cut(&text, ' ');
    if (encoded.size != ENCODED_SIZE || EVP_DecodeBlock(key->bytes, encoded.data, ENCODED_SIZE) < 0)
        return false;
    BIGNUM *modulus = number_at(key, AT_MODULUS, MODULUS_SIZE);
    BIGNUM *square = number_at(key, AT_SQUARE, MODULUS_SIZE), *expected = BN_new();
    BN_CTX *context = BN_CTX_new();
    bool sound =
        le32_load(key->bytes + AT_WORDS) == MODULUS_SIZE / 4 &&
        le32_load(key->bytes + AT_INVERSE) * le32_load(key->bytes + AT_MODULUS) == UINT32_MAX &&
        BN_set_bit(expected, 16 * MODULUS_SIZE) && BN_mod(expected, expected, modulus, context) &&
        BN_cmp(expected, square) == 0;
    BN_CTX_free(context);
    BN_free(expected);
    BN_free(square);
    BN_free(modulus);
    return sound;
}

bool key_is_sound(struct bytes text)
{
    struct key key;
    return decode(text, &key);
}

bool keys_trust(struct bytes text)
{
    if (key_count == KEY_LIMIT || !decode(text, &keys[key_count]))
        return false;
    key_count++;
    return true;
}

/* The block that PKCS #1 v1.5 signs, with the token standing for the SHA-1 digest. */
static BIGNUM *padded_token(const uint8_t token[TOKEN_SIZE])
{
    static const uint8_t sha1_prefix[] = {0x00, 0x30, 0x21, 0x30, 0x09, 0x06, 0x05, 0x2b,
                                          0x0e, 0x03, 0x02, 0x1a, 0x05, 0x00, 0x04, 0x14};
    uint8_t block[MODULUS_SIZE] = {0, 1};
    memset(block + 2, 0xff, sizeof block - 2);
    memcpy(block + sizeof block - TOKEN_SIZE - sizeof sha1_prefix, sha1_prefix, sizeof sha1_prefix);
    memcpy(block + sizeof block - TOKEN_SIZE, token, TOKEN_SIZE);
    return BN_bin2bn(block, sizeof block, NULL);
}

bool keys_verify(const uint8_t token[TOKEN_SIZE], struct bytes signature)
{
    if (signature.size != MODULUS_SIZE)
        return false;
    BIGNUM *expected = padded_token(token), *opened = BN_new();
    BIGNUM *signed_block = BN_bin2bn(signature.data, MODULUS_SIZE, NULL);
    BN_CTX *context = BN_CTX_new();
    bool valid = false;
    for (size_t i = 0; !valid && i < key_count; i++) {
        BIGNUM *modulus = number_at(&keys[i], AT_MODULUS, MODULUS_SIZE);
        BIGNUM *exponent = number_at(&keys[i], AT_EXPONENT, 4);
        valid = BN_mod_exp(opened, signed_block, exponent, modulus, context) &&
                BN_cmp(opened, expected) == 0;
        BN_free(exponent);
        BN_free(modulus);
    }
    BN_CTX_free(context);
    BN_free(signed_block);
    BN_free(opened);
    BN_free(expected);
    return valid;
}

bool keys_know(const BIGNUM *modulus)
{
    uint8_t bytes[MODULUS_SIZE];
    if (BN_bn2lebinpad(modulus, bytes, sizeof bytes) < 0)
        return false;
    for (size_t i = 0; i < key_count; i++)
        if (memcmp(keys[i].bytes + AT_MODULUS, bytes, sizeof bytes) == 0)
            return true;
    return false;
}
