#include "report/base64.h"

#include "base/mem.h"

#include <openssl/evp.h>

void base64_add(struct buf *out, struct bytes bytes)
{
    enum { PIECE = 3 * 4096 };
    while (bytes.size > 0) {
        size_t size = MIN_OF(bytes.size, PIECE);
        char *room = buf_reserve(out, PIECE / 3 * 4 + 1);
        if (!room)
            return;
        out->size += (size_t)EVP_EncodeBlock((uint8_t *)room, bytes.data, (int)size);
        bytes = bytes_after(bytes, size);
    }
}
