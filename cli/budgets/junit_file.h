/* The file of --junit. A CI server reads it whatever became of the run, so it must never be an
 * earlier run's. main() brackets each command:
 *
 *     junit_file_begin(&junit, path);   an earlier result now says that this run did not finish
 *     ... junit_file_write(), if the run reaches a verdict ...
 *     junit_file_end(&junit, err);      if it did not, the file says why */
#pragma once

#include "report/budgets/verdict.h"

#include <sys/stat.h>

struct junit_file {
    const char *path; /* or NULL */
    struct stat at_start;
};

void junit_file_begin(struct junit_file *junit, const char *path);
void junit_file_end(const struct junit_file *junit, const struct error *failure);

bool junit_file_write(const char *path, const struct check_report *report, struct error *err);
