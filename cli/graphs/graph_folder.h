/* What is already in the folder that `flame --all` is about to fill. */
#pragma once

#include "base/intern.h"
#include "cli/files/named_files.h"
#include "report/graph/index.h"

/* Fails if the index or one of its graphs would replace a file that heaplapse did not write, or one
 * of `named`. Adds to `stale` the path of each graph of an earlier run that will not be replaced.
 */
bool graph_folder_survey(struct intern *stale, const char *folder, const struct graph_index *index,
                         const named_file_vec *named, struct error *err);
