/* One target for each of our parsers. engine.c gives them to libFuzzer, and replay.c runs them on
 * files with any compiler. */
#pragma once

#include "base/buf.h"

/* Where its parser breaks a promise, a target aborts. Refusing the input is no such case. */
typedef bool fuzz_function(struct bytes input, struct error *err);

struct fuzz_target {
    const char *name;
    fuzz_function *run;
    bool takes_protobuf;
};

fuzz_function fuzz_config, fuzz_mapping, fuzz_packed, fuzz_elf, fuzz_android;
fuzz_function fuzz_ingest, fuzz_trace, fuzz_folded, fuzz_pprof, fuzz_perf, fuzz_cpuprofile,
    fuzz_trace_events, fuzz_nflxprofile, fuzz_luau, fuzz_hprof, fuzz_speedscope, fuzz_folded_diff;
fuzz_function fuzz_ipc, fuzz_adb_server, fuzz_adbd, fuzz_websocket;

/* Also makes a scratch folder, which serves as HOME too. Exits if there is no such target. */
const struct fuzz_target *fuzz_start(const char *name);
/* Whether the input was accepted. */
bool fuzz_run(const struct fuzz_target *target, struct bytes input, struct error *err);

/* A path in the scratch folder, valid until the next call. */
const char *fuzz_path(const char *name);
/* The same, for a file that now holds `content`. */
const char *fuzz_save(const char *name, struct bytes content);
/* Reads every byte, so that ASan checks them. */
void fuzz_touch(struct bytes bytes);
