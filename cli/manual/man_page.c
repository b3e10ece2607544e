/* heaplapse(1), in roff. A table of options that several commands share is written out once. */
#include "base/text.h"
#include "cli/manual/manual.h"

struct man_entry {
    const char *term, *meaning;
};

static const char description[] =
    "heaplapse records an Android app's native and Java heaps with Perfetto, keeps them as a plain "
    "SQLite file, and shows what grew.\n"
    "An INPUT is a database or a trace, told apart by content; - is a trace on standard input. A "
    "trace is ingested first, into a cache.\n"
    "Options come in any order among the operands, as --name VALUE or --name=VALUE. @FILE stands "
    "for the arguments in FILE, one a line. Times and sizes carry units: 30s, 1.5m, 32KiB, 64MB. "
    "Defaults are in parentheses.\n"
    "Results go to standard output, and progress and messages to standard error.";

static const struct man_entry exit_codes[] = {
    {"0", "Done."},
    {"1", "A budget is broken."},
    {"2", "Wrong usage."},
    {"3", "An input cannot be read, or an output cannot be written."},
    {"4", "The device or the connection failed."},
    {"5",
     "Inconclusive: no heap data where it was needed, or data was lost. What is whole is still "
     "written."},
    {"6", "The command after -- failed."},
    {"130", "Cancelled."},
    {0},
};

static const struct man_entry environment[] = {
    {"ANDROID_SERIAL", "The device to use, as in adb."},
    {"ADB_SERVER_SOCKET, ANDROID_ADB_SERVER_ADDRESS, ANDROID_ADB_SERVER_PORT",
     "Where the adb server is, as in adb."},
    {"ADB", "The adb program that starts a server when none runs."},
    {"ADB_USB", "If 0, the default route never falls back to USB."},
    {"ADB_VENDOR_KEYS", "More keys for the routes usb and tcp:."},
    {"ANDROID_HOME, ANDROID_NDK_HOME", "Searched for adb and llvm-symbolizer, after PATH."},
    {"PERFETTO_BINARY_PATH, PERFETTO_PROGUARD_MAP", "Add to --symbols and --mapping."},
    {"HEAPLAPSE_CACHE_SIZE", "The most that the cache holds (4GiB); 0 turns it off."},
    {"NO_COLOR", "Turns off colour and live gauges."},
    {0},
};

static const struct man_entry files[] = {
    {"$XDG_CACHE_HOME/heaplapse", "Ingested traces (~/.cache). It can be deleted at any time."},
    {"$XDG_STATE_HOME/heaplapse/sql_history", "The history of the SQL prompt (~/.local/state)."},
    {"~/.android/adbkey", "The key that adb and heaplapse show to a device."},
    {0},
};

/* Spells out the characters that roff would read as markup, or set so that they cannot be pasted.
 */
static void add_text(struct buf *out, struct bytes text)
{
    static const char *const spelling[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['`'] = "\\(ga",
        ['"'] = "\\(dq", ['~'] = "\\(ti", ['^'] = "\\(ha",
    };
    if (bytes_start_with(text, "."))
        buf_add_text(out, "\\&");
    while (text.size) {
        uint32_t character = utf8_next(&text);
        if (character >= COUNT_OF(spelling))
            buf_printf(out, "\\[u%04X]", character);
        else if (spelling[character])
            buf_add_text(out, spelling[character]);
        else
            buf_add_char(out, (char)character);
    }
}

static void add_between(struct buf *out, const char *before, const char *text, const char *after)
{
    buf_add_text(out, before);
    add_text(out, bytes_of_text(text));
    buf_add_text(out, after);
}

static void add_lines(struct buf *out, const char *text, const char *between)
{
    for (struct bytes rest = bytes_of_text(text); rest.size;) {
        add_text(out, bytes_cut(&rest, '\n'));
        buf_printf(out, "\n%s", rest.size ? between : "");
    }
}

static void add_entries(struct buf *out, const char *title, const struct man_entry *entry)
{
    buf_printf(out, ".SH %s\n", title);
    for (; entry->term; entry++) {
        add_between(out, ".TP\n\\fB", entry->term, "\\fR\n");
        add_between(out, "", entry->meaning, "\n");
    }
}

static void add_option(struct buf *out, const struct option *option)
{
    buf_add_text(out, ".TP\n");
    if (option->letter)
        buf_printf(out, "\\fB\\-%c\\fR, ", option->letter);
    add_between(out, "\\fB\\-\\-", option->name, "\\fR");
    if (option->choices) {
        buf_add_char(out, ' ');
        option_add_choices(out, option, "|");
    } else if (option->value) {
        add_between(out, " \\fI", option->value, "\\fR");
    }
    add_between(out, "\n", option->help, "\n");
}

static const struct command *first_user(const struct option *table)
{
    for (const struct command *const *command = commands; *command; command++)
        for (const struct option_group *group = (*command)->groups; group->options; group++)
            if (group->options == table)
                return *command;
    return NULL;
}

static void add_group(struct buf *out, const struct command *command,
                      const struct option_group *group)
{
    const struct command *first = first_user(group->options);
    add_between(out, ".PP\n", group->title, ":\n");
    if (first == command) {
        buf_add_text(out, ".RS 2\n");
        for (const struct option *option = group->options; option->name; option++)
            add_option(out, option);
        buf_add_text(out, ".RE\n");
        return;
    }
    for (const struct option *option = group->options; option->name; option++)
        add_between(out, "\\fB\\-\\-", option->name, "\\fR,\n");
    buf_printf(out, "as for \\fB%s\\fR.\n", first->name);
}

static void add_command(struct buf *out, const struct command *command)
{
    buf_printf(out, ".SS heaplapse %s\n\\fBheaplapse %s\\fR [\\fIOPTIONS\\fR]", command->name,
               command->name);
    add_between(out, *command->operands ? " " : "", command->operands, "\n");
    add_between(out, ".PP\n", command->summary, ".\n.PP\n");
    add_lines(out, command->details, ".PP\n");
    for (const struct option_group *group = command->groups; group->options; group++)
        add_group(out, command, group);
    buf_add_text(out, ".PP\nExamples:\n.RS 2\n");
    add_lines(out, command->examples, ".br\n");
    buf_add_text(out, ".RE\n");
}

void man_page_write(struct buf *out)
{
    buf_add_text(out,
                 ".TH HEAPLAPSE 1 \"\" \"heaplapse " HEAPLAPSE_VERSION "\"\n"
                 ".nh\n.ad l\n"
                 ".SH NAME\n"
                 "heaplapse \\- a time\\-lapse of an Android app\\(aqs memory\n"
                 ".SH SYNOPSIS\n"
                 "\\fBheaplapse\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR] [\\fIOPERANDS\\fR]\n.br\n"
                 "\\fBheaplapse\\fR [\\fICOMMAND\\fR] \\fB\\-\\-help\\fR\n.br\n"
                 "\\fBheaplapse \\-\\-version\\fR\n"
                 ".SH DESCRIPTION\n");
    add_lines(out, description, ".PP\n");
    buf_add_text(out, ".PP\nThe commands:\n.PD 0\n");
    for (const struct command *const *command = commands; *command; command++) {
        add_between(out, ".TP 10\n\\fB", (*command)->name, "\\fR\n");
        add_between(out, "", (*command)->summary, "\n");
    }
    buf_add_text(out, ".PD\n.SH COMMANDS\n");
    for (const struct command *const *command = commands; *command; command++)
        add_command(out, *command);
    add_entries(out, "EXIT STATUS", exit_codes);
    buf_add_text(out, ".PP\nWhen several apply, the first of 130, 4, 3, 6, 1 and 5 wins.\n");
    add_entries(out, "ENVIRONMENT", environment);
    add_entries(out, "FILES", files);
    buf_add_text(out, ".SH SEE ALSO\n.BR adb (1),\n.BR sqlite3 (1)\n.PP\n"
                      "The folder docs/ of the source has a page for each task, and the schema.\n");
}
