#include "trace/format.h"

#include "base/mem.h"
#include "base/text.h"
#include "base/wire.h"

#include <ctype.h>

#define MAGIC(text) (const uint8_t *)(text), sizeof(text) - 1

static const struct magic {
    enum trace_format format;
    size_t offset;
    struct bytes magic;
} signatures[] = {
    {TRACE_FORMAT_GZIP, 0, {MAGIC("\x1f\x8b")}},
    {TRACE_FORMAT_ZSTD, 0, {MAGIC("\x28\xb5\x2f\xfd")}},
    {TRACE_FORMAT_ZSTD, 0, {MAGIC("\x50\x2a\x4d\x18")}}, /* a skippable frame, as pzstd writes */
    {TRACE_FORMAT_ZIP, 0, {MAGIC("PK\x03\x04")}},
    {TRACE_FORMAT_TAR, 257, {MAGIC("ustar")}},
    {TRACE_FORMAT_DATABASE, 0, {MAGIC("SQLite format 3\0")}},
    {TRACE_FORMAT_HPROF, 0, {MAGIC("JAVA PROFILE 1.0")}},
    {TRACE_FORMAT_ELF, 0, {MAGIC("\177ELF")}},
    {TRACE_FORMAT_METHOD_TRACE, 0, {MAGIC("*version\n")}},
    {TRACE_FORMAT_METHOD_TRACE, 0, {MAGIC("SLOW")}},
    {TRACE_FORMAT_PERF_DATA, 0, {MAGIC("PERFILE2")}},
    {TRACE_FORMAT_SIMPLEPERF, 0, {MAGIC("SIMPLEPERF")}},
    {TRACE_FORMAT_OLD_PPROF, 0, {MAGIC("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0")}}, /* gperftools' CPU */
    {TRACE_FORMAT_LFS_POINTER, 0, {MAGIC("version https://git-lfs")}},
    {TRACE_FORMAT_OTHER_COMPRESSION, 0, {MAGIC("\3757zXZ\0")}},
    {TRACE_FORMAT_OTHER_COMPRESSION, 0, {MAGIC("7z\xbc\xaf\x27\x1c")}},
    {TRACE_FORMAT_OTHER_COMPRESSION, 4, {MAGIC("1AY&SY")}}, /* bzip2 */
};

/* A trace's first byte is a line feed, so its fate shows what a text-mode copy has done. */
static const struct bytes mangled_starts[] = {
    {MAGIC("\r\n")},           {MAGIC("\r\r\n")},         {MAGIC("\xef\xbb\xbf\r\n")},
    {MAGIC("\xef\xbb\xbf\n")}, {MAGIC("\xff\xfe\r\0\n")}, {MAGIC("\xff\xfe\n\0")},
};

static bool holds_at(struct bytes head, size_t offset, struct bytes part)
{
    return head.size >= offset + part.size && memcmp(head.data + offset, part.data, part.size) == 0;
}

static bool is_text(struct bytes head)
{
    for (size_t i = 0; i < head.size; i++)
        if (head.data[i] < ' ' && !isspace(head.data[i]) && head.data[i] != '\033')
            return false;
    return true;
}

static enum trace_format format_of_text(struct bytes text)
{
    static const char *const old_pprof_starts[] = {
        "heap profile: ",      "heap_v2/",
        "--- heapz",           "--- growthz",
        "--- contention",      "--- mutex:",
        "--- threadz",         "--- symbol",
        "goroutine profile: ", "threadcreate profile: ",
    };
    struct bytes start =
        text_trim(bytes_after(text, bytes_start_with(text, "\xef\xbb\xbf") ? 3 : 0));
    for (size_t i = 0; i < COUNT_OF(old_pprof_starts); i++)
        if (bytes_start_with(start, old_pprof_starts[i]))
            return TRACE_FORMAT_OLD_PPROF;
    if (bytes_start_with(start, "Android Native Heap Dump"))
        return TRACE_FORMAT_NATIVE_HEAP_DUMP;
    if (text_contains(text, "<!DOCTYPE") || text_contains(text, "<!doctype") ||
        text_contains(text, "<html"))
        return TRACE_FORMAT_HTML;
    if (text_contains(text, "data_sources") || text_contains(text, "size_kb"))
        return TRACE_FORMAT_TEXT_CONFIG;
    if (text_contains(text, " -> ") && (text_contains(text, ":\n") || text_contains(text, ":\r\n")))
        return TRACE_FORMAT_MAPPING;
    return TRACE_FORMAT_TEXT;
}

/* Configs and pprof files also open with field 1. Theirs starts with a number, where a packet's
 * field 1 would be a message. */
static enum trace_format format_of_protobuf(struct bytes head)
{
    struct wire in = wire_open(bytes_after(head, 1));
    uint64_t size, tag;
    if (!wire_next_varint(&in, &size) || size == 0 || !wire_next_varint(&in, &tag) ||
        tag != (1 << 3 | WIRE_VARINT))
        return TRACE_FORMAT_PACKETS;
    bool names_source = text_contains(head, "android.heapprofd") ||
                        text_contains(head, "android.java_hprof") || text_contains(head, "linux.");
    return names_source ? TRACE_FORMAT_BINARY_CONFIG : TRACE_FORMAT_UNKNOWN;
}

enum trace_format trace_format_of(struct bytes head)
{
    head.size = MIN_OF(head.size, TRACE_FORMAT_HEAD_SIZE);
    if (head.size == 0)
        return TRACE_FORMAT_EMPTY;
    bool starts_as_trace = head.data[0] == '\n';
    for (size_t i = 0; !starts_as_trace && i < COUNT_OF(signatures); i++)
        if (holds_at(head, signatures[i].offset, signatures[i].magic))
            return signatures[i].format;

    struct buf decoded = {0};
    if (text_is_utf16(head))
        text_decode(&decoded, head, &(struct error){0});
    struct bytes text = decoded.size ? buf_bytes(&decoded) : head;
    enum trace_format format = is_text(text) ? format_of_text(text) : TRACE_FORMAT_UNKNOWN;
    buf_destroy(&decoded);
    if (format != TRACE_FORMAT_UNKNOWN && !(starts_as_trace && head.size < 8))
        return format;

    for (size_t i = 0; i < COUNT_OF(mangled_starts); i++)
        if (holds_at(head, 0, mangled_starts[i]))
            return TRACE_FORMAT_MANGLED;
    if (!starts_as_trace)
        return TRACE_FORMAT_UNKNOWN;
    /* A trace that was decoded as UTF-8 is strewn with the replacement character. */
    size_t replaced = 0;
    for (struct bytes rest = head; text_skip_past(&rest, "\xef\xbf\xbd");)
        replaced++;
    return replaced * 32 > head.size ? TRACE_FORMAT_MANGLED : format_of_protobuf(head);
}

#define RECORD_ONE "Record one with 'heaplapse record APP'."
#define WHAT_IS_READ                                                                               \
    "heaplapse reads Perfetto traces (also in a TAR or ZIP bundle), folded stacks, pprof,\n"       \
    "'perf script' text, V8 .cpuprofile, Chrome trace events, speedscope, nflxprofile and Luau,\n" \
    "each plain or in gzip or zstd. Text must be UTF-8, or UTF-16 with a BOM.\n"                   \
    "If it is one of those, say which with --input-format.\n" RECORD_ONE

static const struct refusal {
    const char *what, *remedy;
} refusals[] = {
    [TRACE_FORMAT_UNKNOWN] = {"is not a profile, and not a Perfetto trace", WHAT_IS_READ},
    [TRACE_FORMAT_PACKETS] = {"is not a Perfetto trace, or is cut off inside its first packet",
                              "If it was copied, copy it again. Else record one with 'heaplapse "
                              "record APP'."},
    [TRACE_FORMAT_GZIP] = {"is a damaged gzip file", "Copy or compress the trace again."},
    [TRACE_FORMAT_ZSTD] = {"is a damaged zstd file", "Copy or compress the trace again."},
    [TRACE_FORMAT_TAR] = {"is a TAR archive with no readable trace in it",
                          "List it with 'tar tf'; if it is damaged, copy it again."},
    [TRACE_FORMAT_ZIP] = {"is a ZIP archive with no readable trace in it",
                          "List it with 'unzip -l'; if it is damaged, copy it again."},
    [TRACE_FORMAT_EMPTY] = {"is empty",
                            "A recording whose trigger never fired leaves an empty file, and so "
                            "does a copy that failed. " RECORD_ONE},
    [TRACE_FORMAT_DATABASE] = {"is a SQLite database, not a trace",
                               "Give a database, uncompressed and by its name, to 'heaplapse "
                               "info', 'query' or any other command that takes an INPUT."},
    [TRACE_FORMAT_MANGLED] = {"is a trace that was mangled by a text-mode redirect",
                              "PowerShell's '>' and 'adb shell cat' rewrite line ends and "
                              "encodings. Fetch the original with 'adb pull'."},
    [TRACE_FORMAT_HPROF] = {"is an HPROF heap dump, not a Perfetto trace",
                            "Leave out --input-format, and heaplapse reads it."},
    [TRACE_FORMAT_TEXT_CONFIG] = {"is a trace config in text form, not a trace",
                                  "Record with it: 'heaplapse record --config FILE'."},
    [TRACE_FORMAT_BINARY_CONFIG] = {"is a trace config in binary form, not a trace",
                                    "Record with it: 'heaplapse record --config FILE'."},
    [TRACE_FORMAT_MAPPING] = {"is an R8 or ProGuard mapping, not a trace",
                              "Give it with --mapping, beside a trace."},
    [TRACE_FORMAT_ELF] = {"is a program or a library, not a trace",
                          "Give its folder with --symbols, beside a trace."},
    [TRACE_FORMAT_METHOD_TRACE] = {"is an ART method trace, not a Perfetto trace", RECORD_ONE},
    [TRACE_FORMAT_PERF_DATA] =
        {"is a raw perf.data file, which has no names in it",
         "Convert it where it was recorded: 'perf script -i FILE > cpu.perf'. For simpleperf's, "
         "use the NDK's 'report_sample.py -i FILE > cpu.perf'."},
    [TRACE_FORMAT_SIMPLEPERF] = {"is a simpleperf report for Android Studio",
                                 "Convert the perf.data that it was made from, with the NDK's "
                                 "'report_sample.py -i perf.data > cpu.perf'."},
    [TRACE_FORMAT_OLD_PPROF] =
        {"is a profile in one of pprof's older forms",
         "Convert it with 'pprof -proto PROGRAM FILE > profile.pb.gz'; for jemalloc's, with "
         "'jeprof --collapsed PROGRAM FILE > profile.folded'."},
    [TRACE_FORMAT_NATIVE_HEAP_DUMP] = {"is from 'am dumpheap -n', whose stacks have no names",
                                       "Record the native heap with 'heaplapse record APP'."},
    [TRACE_FORMAT_LFS_POINTER] = {"is a Git LFS pointer, not the trace itself",
                                  "Fetch the trace with 'git lfs pull'."},
    [TRACE_FORMAT_HTML] = {"is a web page, not a trace",
                           "If it is a report, open it in a browser. If it was downloaded, the "
                           "server sent a page in place of the file."},
    [TRACE_FORMAT_OTHER_COMPRESSION] = {"is compressed with xz, bzip2 or 7-Zip",
                                        "Unpack it first, or pipe it in and give '-' as the file."},
    [TRACE_FORMAT_TEXT] = {"is text, but not a profile and not a Perfetto trace", WHAT_IS_READ},
};

bool trace_format_refuse(enum trace_format format, const char *name, struct error *err)
{
    error_set(err, ERROR_INPUT, "%s %s", name, refusals[format].what);
    return error_advise(err, "%s", refusals[format].remedy);
}
