/* The lines of source around each site.
 *
 * A site's path is that of the machine that built the code, so files are matched by how their paths
 * end. Paths come from the input and are never opened: the folders are listed, without following
 * links or entering what is hidden, and only a file from that list is read. */
#include "report/page/data.h"

#include "base/file.h"
#include "base/text.h"
#include "base/walk.h"

#include <stdio.h>
#include <unistd.h>

enum { CONTEXT_LINES = 4, LONGEST_LINE = 240 };
#define LARGEST_FILE (16 * MIB)

/* A file that sites name. */
struct source_file {
    const char *named;
    uint32_t next; /* with the same base name, or NONE */
    u32_vec lines;
    char *found;    /* the best match so far */
    size_t overlap; /* how many parts at the ends of the two paths agree */
    bool is_tied;
};

struct source_search {
    VEC(struct source_file) sources;
    struct intern paths, base_names; /* a path's index is that of its source */
    struct map first_by_base_name;
    size_t root_length; /* of the folder being walked, with the slash after it */
    struct error *err;
};

static bool add_site(struct source_search *search, const struct site *site, struct error *err)
{
    uint32_t index = intern_add_text(&search->paths, site->file, err);
    if (index == search->sources.count) {
        uint32_t base = intern_add_text(&search->base_names, text_base_name(site->file), err);
        struct source_file source = {site->file, map_get(&search->first_by_base_name, base)};
        if (!vec_push(&search->sources, source, err) ||
            !map_set(&search->first_by_base_name, base, index, err))
            return false;
    }
    return !error_is_set(err) && vec_push(&search->sources.at[index].lines, site->line, err);
}

/* A name alone is too weak a match, unless one of the paths is no more than that. */
static size_t count_overlap(const char *a, const char *b)
{
    while (text_starts_with(a, "./") || text_starts_with(a, "../"))
        a = strchr(a, '/') + 1;
    size_t i = strlen(a), j = strlen(b), parts = 0;
    for (; i > 0 && j > 0 && a[i - 1] == b[j - 1]; i--, j--)
        parts += a[i - 1] == '/';
    if ((i == 0 || a[i - 1] == '/') && (j == 0 || b[j - 1] == '/'))
        return parts + 1;
    return parts > 1 ? parts : 0;
}

static void offer_file(struct source_search *search, const char *path)
{
    uint32_t base = intern_find(&search->base_names, bytes_of_text(text_base_name(path)));
    for (uint32_t i = map_get(&search->first_by_base_name, base); i < search->sources.count;
         i = search->sources.at[i].next) {
        struct source_file *source = &search->sources.at[i];
        size_t overlap = count_overlap(source->named, path + search->root_length);
        if (overlap > source->overlap) {
            free(source->found);
            source->found = mem_copy_text(path, search->err);
            source->overlap = overlap;
            source->is_tied = false;
        } else if (source->found && overlap == source->overlap) {
            source->is_tied |= !file_is_same(source->found, path);
        }
    }
}

static bool visit(void *context, const struct walk_entry *entry)
{
    if (entry->is_root || entry->name[0] == '.')
        return entry->is_root;
    if (S_ISREG(entry->status->st_mode) && entry->status->st_size <= LARGEST_FILE)
        offer_file(context, entry->path);
    return true;
}

static void search_root(struct source_search *search, const char *root, struct error *err)
{
    /* With its slash, it can only be a folder. */
    char *folder = mem_format(err, "%s%s", root, text_ends_with(root, "/") ? "" : "/");
    search->root_length = folder ? strlen(folder) : 0;
    if (folder && access(folder, R_OK) != 0)
        error_set_errno(err, ERROR_INPUT, "cannot read the source folder %s", root);
    else if (folder)
        walk(folder, WALK_SKIP_LINKS, visit, search, err);
    free(folder);
}

static int compare_lines(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* By line number. */
static json_t *lines_json(struct source_file *source, struct error *err)
{
    struct buf saved = {0}, text = {0};
    json_t *lines = file_load(source->found, LARGEST_FILE, &saved, err) ? json_object() : NULL;
    text_decode(&text, buf_bytes(&saved), &(struct error){0}); /* an odd file costs no report */
    buf_check(&text, err);
    buf_destroy(&saved);
    vec_sort(&source->lines, compare_lines);
    struct bytes rest = buf_bytes(&text);
    for (size_t number = 1, next = 0; lines && rest.size > 0 && next < source->lines.count;
         number++) {
        struct bytes line = bytes_cut(&rest, '\n');
        if (number + CONTEXT_LINES < source->lines.at[next])
            continue;
        char key[24];
        snprintf(key, sizeof key, "%zu", number);
        line.size = MIN_OF(line.size, LONGEST_LINE);
        if (json_object_set_new(lines, key, json_of_bytes(line)) != 0)
            error_out_of_memory(err);
        while (next < source->lines.count &&
               (size_t)source->lines.at[next] + CONTEXT_LINES <= number)
            next++;
    }
    buf_destroy(&text);
    return lines;
}

json_t *page_sources(const struct frame_table *frames, const text_vec *folders,
                     struct page_outcome *outcome, struct error *err)
{
    struct source_search search = {.err = err};
    for (size_t i = 0; folders->count > 0 && i < frames->sites.count; i++)
        if (frames->sites.at[i].line > 0 && !add_site(&search, &frames->sites.at[i], err))
            break;
    for (size_t i = 0; i < folders->count; i++)
        search_root(&search, folders->at[i], err);

    json_t *list = json_array();
    for (size_t i = 0; i < search.sources.count; i++) {
        struct source_file *source = &search.sources.at[i];
        if (source->found && !source->is_tied && !error_is_set(err))
            list = json_push(list, json_pack("{so so}", "file", json_of_text(source->named),
                                             "lines", lines_json(source, err)));
        free(source->found);
        vec_free(&source->lines);
    }
    outcome->named_files = search.sources.count;
    outcome->found_files = json_array_size(list);

    vec_free(&search.sources);
    intern_destroy(&search.paths);
    intern_destroy(&search.base_names);
    map_destroy(&search.first_by_base_name);
    return list;
}
