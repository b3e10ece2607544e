#include "cli/budgets/junit_file.h"

#include "base/out_file.h"
#include "cli/files/own_files.h"

#include <stdio.h>

bool junit_file_write(const char *path, const struct check_report *report, struct error *err)
{
    struct out_file out;
    bool ok = out_file_open(&out, path, err);
    if (ok)
        verdict_write_junit(&out.buf, report);
    ok = ok && out_file_commit(&out, err);
    out_file_destroy(&out);
    return ok;
}

static void write_no_verdict(const char *path, const char *cause)
{
    struct result result = {"recording", "whole recording", OUTCOME_INCONCLUSIVE, cause};
    struct verdict verdict = {OUTCOME_INCONCLUSIVE, .results = {&result, 1}};
    struct drifts none = {0};
    struct check_report report = {"heaplapse", &verdict, &none};
    if (!junit_file_write(path, &report, &(struct error){0}) && own_file_is_at(path, OWN_JUNIT))
        remove(path);
}

void junit_file_begin(struct junit_file *junit, const char *path)
{
    *junit = (struct junit_file){0};
    if (!path || strcmp(path, "-") == 0)
        return;
    junit->path = path;
    if (own_file_is_at(path, OWN_JUNIT))
        write_no_verdict(path, "the run did not finish");
    stat(path, &junit->at_start);
}

void junit_file_end(const struct junit_file *junit, const struct error *failure)
{
    struct stat now = {0};
    if (!junit->path || !error_is_set(failure) ||
        (stat(junit->path, &now) == 0 && !S_ISREG(now.st_mode)))
        return;
    bool has_verdict = now.st_ino != junit->at_start.st_ino;
    /* A wrong command line may have given the name by mistake. */
    if (!has_verdict && (failure->kind != ERROR_USAGE || own_file_is_at(junit->path, OWN_JUNIT)))
        write_no_verdict(junit->path, failure->cause);
}
