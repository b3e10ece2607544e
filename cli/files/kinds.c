#include "cli/files/kinds.h"

#include "base/mem.h"
#include "base/text.h"

static const struct file_kind kinds[] = {
    {".db", "database"},
    {".html", "report"},
    {".pftrace", "trace"},
    {".pftrace.gz", "trace"},
    {".pftrace.zst", "trace"},
    {".perfetto", "trace"},
    {".perfetto-trace", "trace"},
    {".perfetto-trace.gz", "trace"},
    {".trace", "trace"},
    {".heapprofd", "trace"},
    {".pb", "trace"},
    {".hprof", "hprof"},
    {".hprof.gz", "hprof"},
    {".hprof.zst", "hprof"},
    {".pb.gz", "profile"},
    {".pprof", "profile"},
    {".folded", "profile"},
    {".cpuprofile", "profile"},
    {".perf", "profile"},
    {".nflxprofile", "profile"},
    {".speedscope.json", "profile"},
};

const struct file_kind *file_kind_of(const char *name)
{
    for (size_t i = 0; name[0] != '.' && !strchr(name, '/') && i < COUNT_OF(kinds); i++)
        if (text_ends_with(name, kinds[i].extension))
            return &kinds[i];
    return NULL;
}
