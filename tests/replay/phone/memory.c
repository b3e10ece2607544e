#include "phone/memory.h"

#include "base/map.h"
#include "pb.h"
#include "phone/clock.h"
#include "phone/tape.h"
#include "settings.h"
#include "traced/fields.h"

/* A smooth random walk between 0 and 1000, which turns every `period`. */
static int64_t drift(int seed, int64_t period)
{
    int64_t turn = awake_time() / period, part = awake_time() % period * 1000 / period;
    int64_t from = (int64_t)(hash_mix(map_pair((uint32_t)seed, (uint32_t)turn)) % 1000);
    int64_t to = (int64_t)(hash_mix(map_pair((uint32_t)seed, (uint32_t)turn + 1)) % 1000);
    return from + (to - from) * part / 1000;
}

static struct memory memory_from_tape(const struct process *process)
{
    const struct tape_moment *moment = tape_at(&tape.counters, process_tape_age(process));
    struct bytes counters = pb_bytes(buf_bytes(&moment->parts), 1);
    /* Until its tape starts, the app merely idles. */
    int64_t idling = process->tape_start == NEVER ? drift(process->pid, 7 * SECOND) & ~3 : 0;
    return (struct memory){
        pb_number(counters, COUNTER_VIRTUAL),       pb_number(counters, COUNTER_RSS) - idling,
        pb_number(counters, COUNTER_ANON) - idling, pb_number(counters, COUNTER_FILE),
        pb_number(counters, COUNTER_SHMEM),         pb_number(counters, COUNTER_SWAP),
        pb_number(counters, COUNTER_PEAK),
    };
}

struct memory memory_of(const struct process *process)
{
    if (process->kind == PROCESS_KERNEL)
        return (struct memory){0};
    if (!process->usual_rss_kb && tape.counters.count)
        return memory_from_tape(process);
    int64_t usual = process->usual_rss_kb ? process->usual_rss_kb : 128 * KIB;
    usual = usual * MIN_OF(settings.ram / MIB, 8 * KIB) / (8 * KIB);
    bool cached = process->oom_score >= 900;
    int64_t activity =
        cached ? 0 : drift(process->pid, 17 * SECOND) + drift(-process->pid, 3 * SECOND) / 4;
    struct memory memory = {
        .virtual_kb = usual * 40,
        .anon_kb = (usual * 2 / 5 + usual * activity / 8000) & ~3,
        .file_kb = usual / 2 & ~3,
        .shmem_kb = usual / 100 & ~3,
        .swap_kb = usual / (cached ? 3 : 20) & ~3,
        .peak_kb = usual * 5 / 4 & ~3,
    };
    memory.rss_kb = memory.anon_kb + memory.file_kb + memory.shmem_kb;
    return memory;
}

struct meminfo meminfo_read(void)
{
    int64_t total = settings.ram / KIB * 15 / 16, anon = total / 12, mapped = 0, swapped = 0;
    for (size_t i = 0; i < android.processes.count; i++) {
        struct memory memory = memory_of(&android.processes.at[i]);
        anon += memory.anon_kb;
        mapped += memory.file_kb / 2;
        swapped += memory.swap_kb;
    }
    int64_t cached = total * 3 / 10 + total * drift(0, 23 * SECOND) / 40000;
    int64_t unused = MAX_OF(total * 3 / 4 - anon - cached, total / 50);
    return (struct meminfo){{
        {1, "MemTotal", total},
        {2, "MemFree", unused},
        {3, "MemAvailable", unused + cached * 4 / 5},
        {4, "Buffers", 3216},
        {5, "Cached", cached},
        {6, "SwapCached", swapped / 16},
        {7, "Active", anon * 2 / 3 + cached / 2},
        {8, "Inactive", anon / 3 + cached / 2},
        {15, "SwapTotal", total / 2},
        {16, "SwapFree", total / 2 - swapped},
        {19, "AnonPages", anon},
        {20, "Mapped", mapped},
        {21, "Shmem", total / 250},
        {22, "Slab", total / 20},
        {25, "KernelStack", total / 130},
        {26, "PageTables", total / 60},
    }};
}
