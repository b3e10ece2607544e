/* The man page and the shells' completions, written from the commands' option tables.
 * The build runs these writers (see main.c here); they are no part of heaplapse itself. */
#pragma once

#include "cli/command.h"

void man_page_write(struct buf *out);
void bash_completion_write(struct buf *out);
void zsh_completion_write(struct buf *out);
void fish_completion_write(struct buf *out);

/* What a shell can offer for an option's value, or for a command's operands. */
enum offer { OFFER_NOTHING, OFFER_FILES, OFFER_FOLDERS, OFFER_WORDS };

enum offer offer_for_value(const struct option *option);
enum offer offer_for_operands(const struct command *command);
/* For OFFER_WORDS: appends them, with spaces between. */
void offer_add_words(struct buf *out, const struct option *option);

/* Appends `text`, with a backslash before each character that is in `special`. */
void manual_add_escaped(struct buf *out, const char *text, const char *special);
