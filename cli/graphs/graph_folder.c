#include "cli/graphs/graph_folder.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/files/own_files.h"

#include <dirent.h>

/* Most formats have no room for a signature, so the earlier index vouches for what it links to. */
static bool read_links(struct intern *links, const char *path, struct error *err)
{
    static const char link[] = " href=\"";
    struct buf page = {0};
    if (own_file_is_at(path, OWN_INDEX))
        file_load(path, 256 * MIB, &page, err);
    for (const char *at = buf_text(&page); (at = strstr(at, link));) {
        at += strlen(link);
        intern_add(links, bytes_of(at, strcspn(at, "\"")), err);
    }
    buf_destroy(&page);
    return !error_is_set(err);
}

static bool list_planned(struct intern *planned, const struct graph_index *index, struct error *err)
{
    const struct heap *heap = index->graph->now.source.history->heap;
    struct buf name = {0};
    for (uint32_t dump = index->first; dump <= index->last; dump++) {
        name.size = 0;
        graph_index_add_file_name(&name, index, dump);
        if (heap->dumps.at[dump - 1].whole && buf_check(&name, err))
            intern_add(planned, buf_bytes(&name), err);
    }
    buf_destroy(&name);
    return !error_is_set(err);
}

bool graph_folder_survey(struct intern *stale, const char *folder, const struct graph_index *index,
                         const named_file_vec *named, struct error *err)
{
    struct intern links = {0}, planned = {0};
    char *page = mem_format(err, "%s/index.html", folder);
    bool ok = page && named_files_check(named, (struct named_file){page, NULL, true}, err) &&
              own_file_may_replace(page, OWN_INDEX, err) && read_links(&links, page, err) &&
              list_planned(&planned, index, err);
    DIR *listing = ok ? opendir(folder) : NULL;
    for (const struct dirent *entry; listing && ok && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (!text_starts_with(name, "dump-") || name[5] < '0' || name[5] > '9')
            continue;
        char *path = mem_format(err, "%s/%s", folder, name);
        if (!path)
            break;
        struct named_file file = {path, NULL, true};
        bool is_ours = strcmp(name + 5 + strspn(name + 5, "0123456789"), ".svg") == 0
                           ? own_file_is_at(path, OWN_SVG)
                           : intern_find(&links, bytes_of_text(name)) != NONE;
        if (intern_find(&planned, bytes_of_text(name)) != NONE)
            ok = named_files_check(named, file, err) && (is_ours || own_file_refuse(path, err));
        else if (is_ours && named_files_check(named, file, &(struct error){0}))
            ok = intern_add_text(stale, path, err) != NONE;
        free(path);
    }
    if (listing)
        closedir(listing);
    intern_destroy(&links);
    intern_destroy(&planned);
    free(page);
    return !error_is_set(err);
}
