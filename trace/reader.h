/* A trace file as a series of packets, whatever it is wrapped in or compressed with. */
#pragma once

#include "base/error.h"
#include "trace/audit.h"
#include "trace/packet.h"
#include "trace/source.h"

struct trace_reader;

/* `path` may be "-". Every packet, and any damage to the file, is shown to `audit` before the
 * caller sees it. A file that is no trace fails at the first packet, saying what it is. */
struct trace_reader *trace_reader_open(const char *path, struct audit *audit, struct error *err);
/* Reads a plain trace that is still being written. At the end of the file it calls `await_more`,
 * and reads again unless that returns false. An empty file is no error. */
struct trace_reader *trace_reader_follow(const char *path, struct audit *audit,
                                         bool (*await_more)(void *context), void *context,
                                         struct error *err);
/* The same as trace_reader_open(), for a source that it takes over, even when it fails. */
struct trace_reader *trace_reader_adopt(struct source *source, struct audit *audit,
                                        struct error *err);
/* Before the first packet: what the file holds inside any gzip or zstd, for a caller that can read
 * other formats too. NULL for a bundle. */
struct source *trace_reader_content(struct trace_reader *reader);
/* Before the first packet: the next HPROF heap dump, which is the file or one in a bundle. NULL at
 * the end, on failure, and where a trace comes first. */
struct source *trace_reader_next_hprof(struct trace_reader *reader, struct error *err);
/* After that: whether it stopped at a trace. */
bool trace_reader_is_at_trace(const struct trace_reader *reader);
/* The packet is valid until the next call. Compressed packets come out as what they hold. False at
 * the end, which may come early in a damaged file, and on failure. */
bool trace_reader_next(struct trace_reader *reader, struct packet *packet, struct error *err);
/* How much of the file has been read, and its size, or 0 if that is unknown. */
void trace_reader_progress(const struct trace_reader *reader, uint64_t *done, uint64_t *total);
/* NULL is allowed. */
void trace_reader_close(struct trace_reader *reader);
