/* The formats, one file each. NAME_matches() looks at the start of a file, or for a line format at
 * one line. NAME_read() reads all of it; failures are sticky in the profile. */
#pragma once

#include "ingest/foreign/profile.h"

bool folded_matches(struct bytes line);
bool folded_is_difference(struct bytes head, struct error *err);
void folded_read(struct profile *profile);
void folded_difference_read(struct profile *profile);

/* A header that has only a command and an id could be anything, unless a frame follows it. */
enum perf_line { PERF_OTHER, PERF_FRAME, PERF_HEADER, PERF_TELLING_HEADER };
enum perf_line perf_script_classify(struct bytes line);
void perf_script_read(struct profile *profile);

bool luau_list_matches(struct bytes line);
void luau_list_read(struct profile *profile);
void luau_json_read(struct profile *profile);

bool pprof_matches(struct bytes head);
void pprof_read(struct profile *profile);

bool nflxprofile_matches(struct bytes head);
void nflxprofile_read(struct profile *profile);

void cpuprofile_read(struct profile *profile);
void trace_events_read(struct profile *profile);
void speedscope_read(struct profile *profile);
