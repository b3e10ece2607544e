/* A graph for each dump. Dumps do not depend on each other, so a few threads take them in turn.
 * SVGs share a scale, which takes a first round to find. */
#include "cli/graphs/graph_output.h"

#include "base/file.h"
#include "base/out_file.h"
#include "cli/graphs/graph_folder.h"
#include "cli/terminal/console.h"
#include "report/graph/index.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MOST_WORKERS = 4 }; /* each needs memory for a tree */

struct graph_job {
    const char *folder;
    const struct filter_plan *plan;
    struct graph_index index;
    int64_t *totals;
    bool only_totals;
    atomic_uint next_dump;
    atomic_uint written;
};

struct graph_worker {
    struct graph_job *job;
    pthread_t thread;
    struct error err;
};

/* Appends the path of a dump's file, or for 0 of the index. */
static bool add_path(struct buf *path, const struct graph_job *job, uint32_t dump,
                     struct error *err)
{
    buf_printf(path, "%s/%s", job->folder, dump ? "" : "index.html");
    if (dump)
        graph_index_add_file_name(path, &job->index, dump);
    return buf_check(path, err);
}

static bool draw_dump(struct graph_job *job, uint32_t dump, struct error *err)
{
    struct graph graph = *job->index.graph;
    const struct heap *heap = graph.now.source.history->heap;
    if (!heap->dumps.at[dump - 1].whole)
        return true;
    struct tree tree;
    struct buf path = {0};
    graph.tree = &tree;
    graph.now.source.span = span_at(heap, dump);
    bool ok = tree_build(&tree, job->plan, &graph.now.source, NULL, err);
    if (ok)
        job->totals[dump] = tree.nodes.at[0].now.total;
    if (ok && !job->only_totals) {
        ok = add_path(&path, job, dump, err) &&
             graph_save(&graph, job->index.format, buf_text(&path), err);
        job->written += ok;
    }
    buf_destroy(&path);
    tree_destroy(&tree);
    return ok;
}

static void *work(void *argument)
{
    struct graph_worker *worker = argument;
    struct graph_job *job = worker->job;
    for (uint32_t dump; (dump = job->next_dump++) <= job->index.last;)
        if (!draw_dump(job, dump, &worker->err))
            job->next_dump = job->index.last + 1;
    return NULL;
}

/* This thread works too, so it is no failure if no other can be started. */
static bool run_round(struct graph_job *job, bool only_totals, struct error *err)
{
    job->only_totals = only_totals;
    job->next_dump = job->index.first;
    struct graph_worker workers[MOST_WORKERS] = {{job}};
    long wanted = sysconf(_SC_NPROCESSORS_ONLN), count = 1;
    for (; count < MIN_OF(wanted, MOST_WORKERS); count++) {
        workers[count].job = job;
        if (pthread_create(&workers[count].thread, NULL, work, &workers[count]) != 0)
            break;
    }
    work(&workers[0]);
    for (long i = 0; i < count; i++) {
        if (i > 0)
            pthread_join(workers[i].thread, NULL);
        if (error_is_set(&workers[i].err))
            error_copy(err, &workers[i].err);
    }
    return !error_is_set(err);
}

static bool save_index(const struct graph_job *job, struct error *err)
{
    struct buf path = {0};
    struct out_file out = {0};
    bool ok = add_path(&path, job, 0, err) && out_file_open(&out, buf_text(&path), err);
    if (ok) {
        graph_index_write(&job->index, &out.buf);
        ok = out_file_commit(&out, err);
    }
    uint32_t written = job->written, partial = job->index.last + 1 - job->index.first - written;
    if (ok)
        console_note("Wrote %s, and a graph of %s%u dump%s beside it.", buf_text(&path),
                     written > 1 ? "each of " : "", written, plural(written));
    if (ok && partial > 0)
        console_warn("left out %u partial dump%s", partial, plural(partial));
    out_file_destroy(&out);
    buf_destroy(&path);
    return ok;
}

bool graph_output_all(const struct graph_options *options, struct frame_table *frames,
                      const struct graph_side *side, const named_file_vec *named, struct error *err)
{
    struct span span = side->source.span;
    struct graph graph = graph_of_options(options, side, NULL);
    struct filter_plan plan = {0};
    int64_t *totals = mem_new((size_t)span.to + 1, sizeof *totals, err);
    struct graph_job job = {
        .folder = options->output,
        .plan = &plan,
        .index = {&graph, options->format, MAX_OF(span.from, 1), span.to, totals},
        .totals = totals};
    struct intern stale = {0};
    bool ok = totals && graph_options_plan(options, frames, &plan, err) &&
              directory_create(job.folder, err) &&
              graph_folder_survey(&stale, job.folder, &job.index, named, err);
    if (ok && options->format == GRAPH_SVG) {
        ok = run_round(&job, true, err);
        graph.scale = graph_index_largest(&job.index);
    }
    ok = ok && run_round(&job, false, err) && save_index(&job, err);
    for (uint32_t i = 0; ok && i < intern_count(&stale); i++)
        unlink(intern_text(&stale, i));
    intern_destroy(&stale);
    filter_plan_destroy(&plan);
    free(totals);
    return ok;
}
