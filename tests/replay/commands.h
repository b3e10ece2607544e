/* What a test can make the phone do, and ask of it. README.md describes each command. */
#pragma once

#include "base/json.h"

/* `words` is an array of strings. Returns a new result, or NULL with `err` set. */
json_t *command_run(json_t *words, struct error *err);
/* Runs those given with `at` whose time has come. */
void commands_run_due(void);
void commands_destroy(void);
