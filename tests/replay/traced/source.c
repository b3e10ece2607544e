#include "traced/source.h"

#include "base/text.h"
#include "pb.h"

#include <fnmatch.h>

const struct source_type *const source_types[] = {
    &heapprofd_source, &java_source,     &java_oom_source, &process_stats_source,
    &sys_stats_source, &packages_source, &perf_source,     NULL,
};

int64_t source_time(struct bytes config, uint32_t number)
{
    return (uint32_t)pb_number(config, number) * MILLISECOND;
}

bool source_names(struct bytes config, uint32_t number, const struct process *process,
                  bool wildcards)
{
    const char *name = text_base_name(process->name);
    bool found = false;
    for (struct pb_each each = pb_each(config, number); !found && pb_next(&each);) {
        char *pattern = must_copy(bytes_cut(&each.field.bytes, '@'));
        const char *wanted = text_base_name(pattern);
        found = same(wanted, name) || (wildcards && fnmatch(wanted, name, FNM_NOESCAPE) == 0);
        free(pattern);
    }
    return found;
}
