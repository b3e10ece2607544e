#define _DEFAULT_SOURCE /* NOLINT: for fts */
#include "base/walk.h"

#include "base/intern.h"

#include <errno.h>
#include <fts.h>

/* fts sees a link that leads back up, but not many that lead to one folder. */
static bool is_new(struct intern *seen, const struct stat *status, struct error *err)
{
    uint64_t identity[] = {(uint64_t)status->st_dev, (uint64_t)status->st_ino};
    uint32_t count = intern_count(seen);
    return intern_add(seen, bytes_of(identity, sizeof identity), err) == count;
}

bool walk(const char *root, enum walk_links links,
          bool (*visit)(void *context, const struct walk_entry *entry), void *context,
          struct error *err)
{
    int flags =
        FTS_NOCHDIR | FTS_COMFOLLOW | (links == WALK_FOLLOW_LINKS ? FTS_LOGICAL : FTS_PHYSICAL);
    FTS *tree = fts_open((char *[]){(char *)root, NULL}, flags, NULL);
    struct intern seen = {0};
    for (FTSENT *node; tree && !error_is_set(err) && (node = fts_read(tree));) {
        struct walk_entry entry = {node->fts_path, node->fts_name, node->fts_statp,
                                   node->fts_level == FTS_ROOTLEVEL};
        if (node->fts_info == FTS_F)
            visit(context, &entry);
        else if (node->fts_info == FTS_D &&
                 !(is_new(&seen, entry.status, err) && visit(context, &entry)))
            fts_set(tree, node, FTS_SKIP);
    }
    if (errno == ENOMEM)
        error_out_of_memory(err);
    if (tree)
        fts_close(tree);
    intern_destroy(&seen);
    return !error_is_set(err);
}
