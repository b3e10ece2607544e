#include "cli/terminal/problems.h"

#include "base/text.h"
#include "cli/terminal/console.h"

void problem_print(const struct problem *problem)
{
    if (problem->severity == SEVERITY_NOTE)
        console_note("note: %s", problem->cause);
    else
        console_warn("%s%s", problem->severity == SEVERITY_LOSS ? "data lost: " : "",
                     problem->cause);
    for (struct bytes rest = bytes_of_text(problem->remedy ? problem->remedy : ""); rest.size;) {
        struct bytes line = bytes_cut(&rest, '\n');
        console_note("  %.*s", (int)line.size, (const char *)line.data);
    }
}

bool problem_is_about_names(const struct overview_problem *problem)
{
    return text_starts_with(problem->code, "symbol") ||
           text_starts_with(problem->code, "mapping_") ||
           strcmp(problem->code, "libraries_unnamed") == 0;
}

void problem_print_stored(const struct overview_problem *problem)
{
    static const enum severity severities[] = {
        [OVERVIEW_NOTE] = SEVERITY_NOTE,
        [OVERVIEW_WARNING] = SEVERITY_WARNING,
        [OVERVIEW_LOSS] = SEVERITY_LOSS,
    };
    problem_print(&(struct problem){.severity = severities[problem->severity],
                                    .cause = problem->cause,
                                    .remedy = problem->remedy});
}

bool problem_print_java_omissions(sqlite3 *db, struct error *err)
{
    struct overview overview;
    bool ok = overview_load_problems(&overview, db, err);
    for (size_t i = 0; ok && i < overview.problems.count; i++)
        if (problem_is_java_omission(&overview.problems.at[i]))
            problem_print_stored(&overview.problems.at[i]);
    overview_destroy(&overview);
    return ok;
}
