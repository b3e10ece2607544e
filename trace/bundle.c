#include "trace/bundle.h"

#include "base/mem.h"

#include <archive.h>
#include <archive_entry.h>

struct bundle {
    struct source source;
    struct archive *archive;
    struct bytes block;   /* what libarchive has handed over, and the source has not yet taken */
    struct error failure; /* of a read that libarchive asked for */
};

static struct bundle *bundle_of(struct source *source)
{
    return CONTAINER_OF(source, struct bundle, source);
}

static la_ssize_t feed(struct archive *archive, void *context, const void **data)
{
    (void)archive;
    struct bundle *bundle = context;
    if (!source_fill(bundle->source.outer, 1, &bundle->failure))
        return -1;
    struct bytes bytes = source_bytes(bundle->source.outer);
    source_skip(bundle->source.outer, bytes.size);
    *data = bytes.data;
    return (la_ssize_t)bytes.size;
}

/* After libarchive has failed: true if the archive's own bytes are to blame. */
static bool note_damage(struct bundle *bundle, struct error *err)
{
    if (error_is_set(&bundle->failure))
        return error_copy(err, &bundle->failure);
    const char *message = archive_error_string(bundle->archive);
    bool is_cut = message && strstr(message, "runcated");
    bundle->source.damage = is_cut ? SOURCE_CUT : SOURCE_CORRUPT;
    return true;
}

static ssize_t member_read(struct source *source, void *data, size_t size, struct error *err)
{
    struct bundle *bundle = bundle_of(source);
    if (source->damage != SOURCE_SOUND)
        return 0;
    /* One block at a time: archive_read_data() drops what it had read when it meets damage. */
    if (bundle->block.size == 0) {
        const void *block;
        size_t block_size = 0;
        la_int64_t offset;
        int code;
        do
            code = archive_read_data_block(bundle->archive, &block, &block_size, &offset);
        while (code == ARCHIVE_OK && block_size == 0);
        if (code != ARCHIVE_OK)
            return code == ARCHIVE_EOF || note_damage(bundle, err) ? 0 : -1;
        bundle->block = bytes_of(block, block_size);
    }
    size = MIN_OF(size, bundle->block.size);
    memcpy(data, bundle->block.data, size);
    bundle->block = bytes_after(bundle->block, size);
    return (ssize_t)size;
}

static void bundle_close(struct source *source)
{
    struct bundle *bundle = bundle_of(source);
    archive_read_free(bundle->archive);
    free(bundle);
}

struct source *bundle_open(struct source *archive, struct error *err)
{
    static const struct source_ops ops = {member_read, bundle_close};
    struct bundle *bundle = mem_new(1, sizeof *bundle, err);
    if (!bundle)
        return NULL;
    bundle->source =
        (struct source){.ops = &ops, .name = archive->name, .outer = archive, .ended = true};
    bundle->archive = archive_read_new();
    if (!bundle->archive || archive_read_support_format_tar(bundle->archive) != ARCHIVE_OK ||
        archive_read_support_format_zip_streamable(bundle->archive) != ARCHIVE_OK)
        error_out_of_memory(err);
    else if (archive_read_open(bundle->archive, bundle, NULL, feed, NULL) == ARCHIVE_OK ||
             note_damage(bundle, err))
        return &bundle->source;
    bundle_close(&bundle->source);
    return NULL;
}

/* Such as the "._NAME" that macOS adds beside each file. */
static bool is_hidden(const char *path)
{
    for (struct bytes rest = bytes_of_text(path ? path : ""); rest.size;) {
        struct bytes part = bytes_cut(&rest, '/');
        if (bytes_start_with(part, ".") && !bytes_is(part, ".") && !bytes_is(part, ".."))
            return true;
    }
    return false;
}

bool bundle_next(struct source *source, struct error *err)
{
    struct bundle *bundle = bundle_of(source);
    source->window.size = source->start = source->offset = bundle->block.size = 0;
    source->ended = true;
    while (source->damage == SOURCE_SOUND) {
        struct archive_entry *entry;
        int code = archive_read_next_header(bundle->archive, &entry);
        if (code == ARCHIVE_EOF)
            return false;
        if (code != ARCHIVE_OK && code != ARCHIVE_WARN) {
            note_damage(bundle, err);
            return false;
        }
        if (archive_entry_filetype(entry) == AE_IFREG &&
            !is_hidden(archive_entry_pathname(entry))) {
            source->ended = false;
            return true;
        }
    }
    return false;
}
