/* Which files a command line names. */
#pragma once

#include "cli/options/options.h"

/* Adds to `arguments->files` the value of each FILE option and the maps that the environment names,
 * and fails if an output among them would replace another file of that list. */
bool option_files_gather(const struct option_group *groups, const void *settings,
                         struct arguments *arguments, struct error *err);
/* The value of the text option of this name, or NULL. */
const char *option_text(const struct option_group *groups, const void *settings, const char *name);
