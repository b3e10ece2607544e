/* The part of the shell's language that a recorder has reason to use: words, quotes, `*` over the
 * phone's files, lists with `;` `&&` `||`, and output sent to a file. Any other syntax is taken
 * for text that was left unquoted, and fails. */
#pragma once

#include "support.h"

enum joint { JOINT_ALWAYS, JOINT_AND, JOINT_OR };

struct simple_command {
    VEC(char *) words;
    char *output; /* or NULL */
    bool appends, drops_errors, merges_errors;
    enum joint next; /* when the command after it runs */
};

/* Takes one command off `*script`. On bad syntax, returns false and leaves `*script` at it. */
bool command_parse(struct simple_command *command, const char **script);
void command_destroy(struct simple_command *command);
