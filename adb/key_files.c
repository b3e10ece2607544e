/* Finding, reading and creating key files. */
#include "adb/key.h"

#include "base/file.h"
#include "base/out_file.h"
#include "base/text.h"
#include "base/units.h"

#include <dirent.h>
#include <errno.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>
#include <pwd.h>
#include <unistd.h>

enum { KEY_BITS = 8 * KEY_SIGNATURE_SIZE };

static EVP_PKEY *key_decode(struct bytes pem)
{
    char no_passphrase[] = ""; /* or OpenSSL would ask for one */
    BIO *source = BIO_new_mem_buf(pem.data, (int)pem.size);
    EVP_PKEY *key = source ? PEM_read_bio_PrivateKey(source, NULL, NULL, no_passphrase) : NULL;
    BIO_free(source);
    ERR_clear_error();
    if (key && EVP_PKEY_is_a(key, "RSA") && EVP_PKEY_get_bits(key) == KEY_BITS)
        return key;
    EVP_PKEY_free(key);
    return NULL;
}

static bool key_load(key_vec *keys, const char *path, struct error *err)
{
    struct buf pem = {0};
    bool ok = file_load_text(path, 64 * KIB, &pem, err);
    EVP_PKEY *key = ok ? key_decode(buf_bytes(&pem)) : NULL;
    buf_destroy(&pem);
    if (ok && !key)
        error_set(err, ERROR_INPUT, "%s is not an adb key: an unencrypted RSA key of %d bits", path,
                  KEY_BITS);
    if (key && vec_push(keys, key, err))
        return true;
    EVP_PKEY_free(key);
    return false;
}

/* Linking fails where renaming would replace, so a key that adb has just made is kept. */
static bool private_half_save(EVP_PKEY *key, const char *path, bool *saved, struct error *err)
{
    char *temporary = mem_format(err, "%s.XXXXXX", path), *pem = NULL;
    if (!temporary)
        return false;
    int fd = mkstemp(temporary); /* for its owner alone */
    BIO *sink = BIO_new(BIO_s_mem());
    if (fd < 0) {
        error_set_errno(err, ERROR_OUTPUT, "cannot write %s", path);
    } else if (!sink || !PEM_write_bio_PrivateKey(sink, key, NULL, NULL, 0, NULL, NULL)) {
        openssl_fail(err, ERROR_MEMORY, "cannot encode the adb key");
    } else {
        size_t size = (size_t)BIO_get_mem_data(sink, &pem);
        *saved = file_write(fd, pem, size, path, err) && link(temporary, path) == 0;
        if (!*saved && !error_is_set(err) && errno != EEXIST)
            error_set_errno(err, ERROR_OUTPUT, "cannot write %s", path);
    }
    if (fd >= 0) {
        close(fd);
        unlink(temporary);
    }
    BIO_free(sink);
    free(temporary);
    return !error_is_set(err);
}

static bool public_half_save(EVP_PKEY *key, const char *private_path, struct error *err)
{
    struct out_file out = {0};
    char *path = mem_format(err, "%s.pub", private_path);
    bool ok = path && out_file_open(&out, path, err) && key_add_public(&out.buf, key, err) &&
              out_file_commit(&out, err);
    out_file_destroy(&out);
    free(path);
    return ok;
}

static bool key_create(const char *folder, const char *path, struct error *err)
{
    bool saved = false;
    EVP_PKEY *key = EVP_RSA_gen(KEY_BITS);
    bool ok = (key || openssl_fail(err, ERROR_MEMORY, "cannot make an adb key")) &&
              directory_create(folder, err) && private_half_save(key, path, &saved, err) &&
              (!saved || public_half_save(key, path, err));
    EVP_PKEY_free(key);
    return ok || error_advise(err, "Set HOME to a folder that you may write to.");
}

static char *key_folder(struct error *err)
{
    const char *home = getenv("HOME");
    struct passwd entry, *found = NULL;
    char storage[4096];
    if (!home && getpwuid_r(getuid(), &entry, storage, sizeof storage, &found) == 0 && found)
        home = found->pw_dir;
    return mem_format(err, "%s/.android", home ? home : "");
}

static bool user_key_load(key_vec *keys, bool create, struct error *err)
{
    char *folder = key_folder(err), *path = folder ? mem_format(err, "%s/adbkey", folder) : NULL;
    bool exists = path && access(path, F_OK) == 0;
    bool ok = path && (exists || !create || key_create(folder, path, err));
    if (ok && (exists || create) && !key_load(keys, path, err))
        ok = error_advise(err, "Restore it, or move it away to have a new one made.");
    free(path);
    free(folder);
    return ok;
}

/* As in adb, a bad vendor key does not keep the others from being tried. */
static bool vendor_key_load(key_vec *keys, const char *path, const struct route *route,
                            struct error *err)
{
    struct error failure = {0};
    if (key_load(keys, path, &failure))
        return true;
    if (failure.kind == ERROR_MEMORY)
        return error_copy(err, &failure);
    route_notify(route, "Skipping a key of ADB_VENDOR_KEYS: %s.", failure.cause);
    return true;
}

static bool vendor_entry_load(key_vec *keys, const char *path, const struct route *route,
                              struct error *err)
{
    DIR *folder = opendir(path);
    if (!folder)
        return vendor_key_load(keys, path, route, err);
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(folder));) {
        if (!text_ends_with(entry->d_name, ".adb_key"))
            continue;
        char *file = mem_format(err, "%s/%s", path, entry->d_name);
        ok = file && vendor_key_load(keys, file, route, err);
        free(file);
    }
    closedir(folder);
    return ok;
}

bool keys_load(key_vec *keys, bool create, const struct route *route, struct error *err)
{
    const char *vendor = getenv("ADB_VENDOR_KEYS");
    bool ok = user_key_load(keys, create, err);
    for (struct bytes rest = bytes_of_text(vendor ? vendor : ""); ok && rest.size;) {
        struct bytes entry = bytes_cut(&rest, ':');
        char *path = mem_copy(entry.data, entry.size, err);
        ok = path && (!*path || vendor_entry_load(keys, path, route, err));
        free(path);
    }
    return ok;
}

void keys_destroy(key_vec *keys)
{
    for (size_t i = 0; i < keys->count; i++)
        EVP_PKEY_free(keys->at[i]);
    vec_free(keys);
}
