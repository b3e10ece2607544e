#include "cli/query/shell.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/terminal/console.h"

#include <histedit.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

enum { HISTORY_SIZE = 1000 };

/* Ctrl-C stops the statement or drops the line, and the prompt goes on. */
static struct cancel interruption = {.pipe = {-1, -1}};

static void interrupt(int signal_number)
{
    (void)signal_number;
    atomic_store(&interruption.requested, true);
}

struct prompt {
    struct shell *shell;
    EditLine *editor;
    History *history;
    char *history_path; /* or NULL */
    struct buf entry;   /* a statement's lines, to recall as one */
};

static const char *prompt_text(EditLine *editor)
{
    struct prompt *prompt;
    el_get(editor, EL_CLIENTDATA, &prompt);
    return prompt->shell->pending.size ? "      ...> " : "heaplapse> ";
}

static char *history_path_create(void)
{
    struct error ignored = {0};
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    char *folder = state && state[0] == '/' ? mem_format(&ignored, "%s/heaplapse", state)
                   : home && *home ? mem_format(&ignored, "%s/.local/state/heaplapse", home)
                                   : NULL;
    char *path = folder && directory_create(folder, &ignored)
                     ? mem_format(&ignored, "%s/sql_history", folder)
                     : NULL;
    free(folder);
    return path;
}

static bool prompt_init(struct prompt *prompt, struct error *err)
{
    setlocale(LC_CTYPE, ""); /* or libedit takes only ASCII */
    prompt->editor = el_init("heaplapse", stdin, stderr, stderr);
    prompt->history = history_init();
    if (!prompt->editor || !prompt->history)
        return error_out_of_memory(err);

    HistEvent event;
    history(prompt->history, &event, H_SETSIZE, HISTORY_SIZE);
    history(prompt->history, &event, H_SETUNIQUE, 1);
    prompt->history_path = history_path_create();
    if (prompt->history_path)
        history(prompt->history, &event, H_LOAD, prompt->history_path);

    el_set(prompt->editor, EL_CLIENTDATA, prompt);
    el_set(prompt->editor, EL_PROMPT, prompt_text);
    el_set(prompt->editor, EL_EDITOR, "emacs");
    el_set(prompt->editor, EL_SIGNAL, 1);
    el_set(prompt->editor, EL_HIST, history, prompt->history);
    el_set(prompt->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_source(prompt->editor, NULL);
    return true;
}

static void prompt_destroy(struct prompt *prompt)
{
    if (prompt->editor)
        el_end(prompt->editor);
    if (prompt->history)
        history_end(prompt->history);
    free(prompt->history_path);
    buf_destroy(&prompt->entry);
}

/* A line with a comment keeps its end, or the comment would swallow what follows. */
static void remember(struct prompt *prompt, const char *line)
{
    buf_add_bytes(&prompt->entry, text_trim(bytes_of_text(line)));
    if (prompt->shell->pending.size) {
        buf_add_char(&prompt->entry, strstr(line, "--") ? '\n' : ' ');
        return;
    }
    HistEvent event;
    if (prompt->entry.size)
        history(prompt->history, &event, H_ENTER, buf_text(&prompt->entry));
    if (prompt->entry.size && prompt->history_path)
        history(prompt->history, &event, H_SAVE, prompt->history_path);
    prompt->entry.size = 0;
}

static void run_line(struct prompt *prompt, const char *line)
{
    struct shell *shell = prompt->shell;
    struct error err = {0};
    struct bytes text = bytes_of_text(line);
    text.size -= text_ends_with(line, "\n");
    shell->result_count = 0;
    if (shell->pending.size == 0)
        shell->line_count = 0;
    shell_add_line(shell, text, &err);
    shell->out->spill(shell->out);
    if (error_is_set(&err))
        console_error(&err);
    remember(prompt, line);
}

bool shell_prompt(struct shell *shell, struct error *err)
{
    struct prompt prompt = {shell};
    struct sigaction action = {.sa_handler = interrupt}, previous;
    sigaction(SIGINT, &action, &previous);
    shell->cancel = &interruption;
    if (prompt_init(&prompt, err))
        console_note("End each statement with ';'. '.help' lists the commands, and Ctrl-D leaves.");

    while (!shell->done && buf_check(shell->out, err) && !error_is_set(err)) {
        int size;
        atomic_store(&interruption.requested, false);
        const char *line = el_gets(prompt.editor, &size);
        if (line) {
            run_line(&prompt, line);
            continue;
        }
        console_note("%s", "");
        shell->done = !cancel_is_requested(&interruption);
        shell->pending.size = prompt.entry.size = 0;
    }
    prompt_destroy(&prompt);
    sigaction(SIGINT, &previous, NULL);
    return !error_is_set(err);
}
