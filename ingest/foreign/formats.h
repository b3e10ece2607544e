/* The formats, one file each. NAME_matches() looks at the start of a file, or for a line format at
 * one line. NAME_read() reads all of it; failures are sticky in the profile. */
#pragma once

#include "ingest/foreign/profile.h"

bool folded_matches(struct bytes line);
void folded_read(struct profile *profile);

bool perf_script_matches(struct bytes line);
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
