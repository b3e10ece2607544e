#include "cli/fleet/fleet.h"

#include "base/text.h"
#include "base/thread.h"
#include "base/walk.h"
#include "cli/files/kinds.h"
#include "cli/terminal/console.h"

#include <unistd.h>

enum { MOST_WORKERS = 64 };

bool path_is_folder(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

struct listed_file {
    const char *path;
    size_t stem_size;
    bool is_database;
    time_t modified;
};

struct listing {
    struct fleet *fleet;
    VEC(struct listed_file) files;
    size_t other_count;
};

static bool list_entry(void *context, const struct walk_entry *entry)
{
    struct listing *listing = context;
    struct error *err = listing->fleet->err;
    if (!S_ISREG(entry->status->st_mode))
        return entry->is_root || entry->name[0] != '.';
    const struct file_kind *kind = file_kind_of(entry->name);
    listing->other_count += !kind && entry->name[0] != '.';
    if (!kind || strcmp(kind->name, "report") == 0)
        return true;
    struct listed_file file = {intern_keep(&listing->fleet->texts, entry->path, err),
                               strlen(entry->path) - strlen(kind->extension),
                               strcmp(kind->name, "database") == 0, entry->status->st_mtime};
    return vec_push(&listing->files, file, err);
}

static int compare_stems(const struct listed_file *x, const struct listed_file *y)
{
    int order = strncmp(x->path, y->path, MIN_OF(x->stem_size, y->stem_size));
    return order ? order : COMPARE(x->stem_size, y->stem_size);
}

/* By stem, with a database first. */
static int compare_listed(const void *a, const void *b)
{
    const struct listed_file *x = a, *y = b;
    int order = compare_stems(x, y);
    order = order ? order : COMPARE(y->is_database, x->is_database);
    return order ? order : strcmp(x->path, y->path);
}

/* A trace and the database beside it are one recording. The database is quicker, unless it is
 * older, or there are names to add. */
static bool list_recordings(struct fleet *fleet, const char *folder, struct error *err)
{
    struct listing listing = {fleet};
    bool has_names = fleet->options->symbols.count || fleet->options->mappings.count;
    walk(folder, WALK_FOLLOW_LINKS, list_entry, &listing, err);
    vec_sort(&listing.files, compare_listed);
    for (size_t i = 0; i < listing.files.count; i++) {
        const struct listed_file *file = &listing.files.at[i];
        if (file->is_database && i + 1 < listing.files.count &&
            compare_stems(file, file + 1) == 0) {
            file += has_names || file->modified < file[1].modified;
            i++;
        }
        (void)vec_push(&fleet->paths, file->path, err);
    }
    vec_free(&listing.files);
    if (!fleet->paths.count) {
        error_set(err, ERROR_NO_DATA, "there are no recordings under %s", folder);
        return error_advise(
            err, "Their names must end in .pftrace, .perfetto-trace, .hprof, .db or the like.");
    }
    if (listing.other_count)
        console_note("Left out %zu file%s whose names are not those of recordings.",
                     listing.other_count, plural((int64_t)listing.other_count));
    return !error_is_set(err);
}

void fleet_await_turn(const struct fleet_member *member)
{
    struct fleet *fleet = member->fleet;
    pthread_mutex_lock(&fleet->lock);
    while (fleet->turn != member->number)
        pthread_cond_wait(&fleet->turned, &fleet->lock);
    pthread_mutex_unlock(&fleet->lock);
}

/* Call it with the lock held. */
static void take_result(struct fleet *fleet, const struct fleet_member *member,
                        const struct error *failure)
{
    bool is_fatal = failure->kind == ERROR_USAGE || failure->kind == ERROR_OUTPUT ||
                    failure->kind == ERROR_MEMORY;
    if (is_fatal) {
        error_copy(fleet->err, failure);
    } else if (error_is_set(failure)) {
        struct unread_file file = {member->path,
                                   intern_keep(&fleet->texts, failure->cause, fleet->err)};
        (void)vec_push(&fleet->unread, file, fleet->err);
        console_warn("left out %s: %s", member->path, failure->cause);
    } else if (member->input.lost_data) {
        fleet->lossy_count++;
        console_warn("%s lost data; 'heaplapse info' says how", member->path);
    }
}

static void work(struct fleet *fleet)
{
    struct input_options options = *fleet->options;
    options.hide_problems = options.hide_names = true;
    pthread_mutex_lock(&fleet->lock);
    while (fleet->next < fleet->paths.count && !error_is_set(fleet->err)) {
        struct fleet_member member = {fleet, fleet->next, fleet->paths.at[fleet->next]};
        struct error failure = {0};
        fleet->next++;
        pthread_mutex_unlock(&fleet->lock);
        if (input_open(&member.input, member.path, &options, &failure))
            fleet->examine(fleet->context, &member, &failure);
        input_close(&member.input);
        fleet_await_turn(&member);
        pthread_mutex_lock(&fleet->lock);
        take_result(fleet, &member, &failure);
        fleet->turn++;
        pthread_cond_broadcast(&fleet->turned);
    }
    pthread_mutex_unlock(&fleet->lock);
}

struct fleet_worker {
    struct thread thread;
    struct fleet *fleet;
};

static void run_worker(struct thread *thread)
{
    work(CONTAINER_OF(thread, struct fleet_worker, thread)->fleet);
}

bool fleet_run(struct fleet *fleet, const char *path, struct error *err)
{
    fleet->err = err;
    pthread_mutex_init(&fleet->lock, NULL);
    pthread_cond_init(&fleet->turned, NULL);
    if (!(path_is_folder(path) ? list_recordings(fleet, path, err)
                               : vec_push(&fleet->paths, path, err)))
        return false;
    struct fleet_worker workers[MOST_WORKERS] = {0};
    size_t cores = (size_t)MAX_OF(sysconf(_SC_NPROCESSORS_ONLN), 1);
    size_t helpers = MIN_OF(MIN_OF(cores, fleet->paths.count) - 1, MOST_WORKERS);
    for (size_t i = 0; i < helpers; i++) {
        workers[i].fleet = fleet;
        thread_start(&workers[i].thread, run_worker, &(struct error){0}); /* fewer will do */
    }
    work(fleet);
    for (size_t i = 0; i < helpers; i++)
        thread_stop(&workers[i].thread);
    return !error_is_set(err);
}

void fleet_destroy(struct fleet *fleet)
{
    vec_free(&fleet->paths);
    vec_free(&fleet->unread);
    intern_destroy(&fleet->texts);
    pthread_mutex_destroy(&fleet->lock);
    pthread_cond_destroy(&fleet->turned);
}
