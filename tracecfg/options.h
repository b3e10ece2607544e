/* What the user asks of a recording, and what is known of the device that will make it. */
#pragma once

#include "base/units.h"
#include "base/vec.h"

/* The API level of each Android release. */
enum {
    ANDROID_9 = 28,
    ANDROID_10 = 29,
    ANDROID_11 = 30,
    ANDROID_12 = 31,
    ANDROID_13 = 33,
    ANDROID_14 = 34,
    ANDROID_15 = 35,
    ANDROID_16 = 36,
};

enum tracecfg_policy { TRACECFG_RING, TRACECFG_DISCARD };
enum tracecfg_compression { TRACECFG_DEFLATE, TRACECFG_ZSTD, TRACECFG_PLAIN };

/* A zeroed one, with a name added, asks for the default recording. It borrows every text. Sizes are
 * in bytes and times in nanoseconds. cli/options/config_options.c has the flag for each member,
 * and messages speak of those flags. */
struct tracecfg_options {
    /* A user's own config. Of the rest, only `duration`, `restart` and the targets may go with it;
     * the targets are then for the caller alone, and do not change the config. */
    const char *config_path;

    text_vec names, pids, packages; /* pids are decimal */
    bool all_processes;
    text_vec installed_by;
    struct amount min_memory;
    bool restart; /* the caller stops the app and launches it; here it only requires a name */
    bool only_new, only_running;

    struct amount duration; /* zero: until stopped */
    struct amount dump_interval, native_interval, java_interval, counter_interval;

    bool no_native, peak, java_allocations, all_heaps;
    text_vec custom_heaps; /* "NAME" or "NAME=SAMPLING" */
    text_vec excluded_heaps, unnamed_prefixes;
    struct amount sampling, adaptive_sampling, shared_memory, block_timeout;
    bool no_block, no_fork_teardown, no_vfork_detection;
    struct amount max_profiler_memory, max_profiler_cpu;

    bool java, no_java, smaps;
    bool oom; /* a Java dump at an OutOfMemoryError; with no other heap, nothing until then */
    text_vec ignored_classes;
    struct amount min_java_heap;

    bool cpu, cpu_kernel;
    struct amount cpu_rate; /* samples a second */

    bool system_memory, thread_names, dmabuf, smaps_rollup;

    struct amount counter_buffer, native_buffer, java_buffer, cpu_buffer;
    enum tracecfg_policy buffer_policy;
    enum tracecfg_compression compression;
    struct amount zstd_level, flush_timeout, stop_timeout;
};

/* Zero means unknown throughout. An unknown version is taken to know all that is asked of it. */
struct tracecfg_device {
    int api_level;
    int perfetto_version; /* traced's major version: 49 for v49.0 */
    int64_t ram_bytes;
    bool lacks_packages; /* not Android: asking for the list would put an error in the trace */
    bool java_is_opt_in; /* on routes with no shell, Java dumps need `java` */
    /* The names of the packages' processes, such as "com.example.app:sync", running or not.
     * heapprofd takes no patterns for processes that start later, so it gets only those here. */
    text_vec package_processes;
    text_vec target_packages; /* of the targets that run, whether given by pid or by any name */
};

/* The package in a process's name, by value. Empty if the name cannot be an app's. */
struct package_name {
    char text[256];
};

struct package_name package_of(const char *process_name);

/* Reads the number of a process. Fails with ERROR_USAGE. */
bool tracecfg_parse_pid(const char *text, uint32_t *pid, struct error *err);
/* Reads a release, such as 14, or an API level, such as 34. */
bool tracecfg_parse_android(const char *text, int *api_level, struct error *err);
