/* What a recording was asked to do, and how its buffers fared. */
#include "base/text.h"
#include "base/units.h"
#include "protos/config.pb-c.h"
#include "protos/trace.pb-c.h"
#include "trace/evidence.h"

enum { BUFFER_LIMIT = 128 }; /* traced's own */

static struct buffer_loss *buffer_of(struct evidence *evidence, size_t position, struct error *err)
{
    uint32_t count = (uint32_t)evidence->buffers.count;
    if (!vec_reserve(&evidence->buffers, 1, err))
        return NULL;
    uint32_t index = map_get_or_add(&evidence->buffer_by_id,
                                    map_pair(evidence->part, (uint32_t)position), count, err);
    if (index == count)
        evidence->buffers.at[evidence->buffers.count++] =
            (struct buffer_loss){.index = (uint32_t)position};
    return index == NONE ? NULL : &evidence->buffers.at[index];
}

static bool add_targets(struct evidence *evidence, bool is_java, char **names, size_t name_count,
                        const uint64_t *pids, size_t pid_count, struct error *err)
{
    for (size_t i = 0; i < name_count + pid_count; i++) {
        struct target target = {.is_java = is_java};
        if (i < name_count)
            target.name = evidence_text(evidence, bytes_of_text(names[i]), err);
        else
            target.pid = (int32_t)pids[i - name_count];
        if (error_is_set(err) || !vec_push(&evidence->targets, target, err))
            return false;
    }
    return true;
}

static const char *fault_of(const Cfg__Heapprofd *config)
{
    uint64_t shared = config->shmem_size_bytes;
    if (config->n_process_cmdline + config->n_pid == 0 && !config->all)
        return "names no process";
    if (config->sampling_interval_bytes == 0 && config->n_heap_sampling_intervals == 0)
        return "has no sampling_interval_bytes";
    if (config->n_heap_sampling_intervals && config->n_heap_sampling_intervals != config->n_heaps)
        return "does not have one of heap_sampling_intervals for each heap";
    if (shared && (shared & (shared - 1) || shared < 8 * KIB || shared > 256 * MIB))
        return "has a shmem_size_bytes that is not a power of two from 8 KiB to 256 MiB";
    return NULL;
}

static bool read_native_source(struct audit *audit, const Cfg__Heapprofd *config, struct error *err)
{
    static const Cfg__Heapprofd defaults = CFG__HEAPPROFD__INIT;
    config = config ? config : &defaults;
    if (!audit->evidence->config_fault)
        audit->evidence->config_fault = fault_of(config);
    if (config->n_heaps == 0)
        audit_find_heap(audit, bytes_of_text("native"), err);
    for (size_t i = 0; i < config->n_heaps; i++)
        audit_find_heap(audit, heap_name_of_profile(bytes_of_text(config->heaps[i])), err);
    return add_targets(audit->evidence, false, config->process_cmdline, config->n_process_cmdline,
                       config->pid, config->n_pid, err);
}

static bool read_java_source(struct audit *audit, const Cfg__JavaHprof *config, struct error *err)
{
    return audit_find_heap(audit, bytes_of_text("java"), err) &&
           (!config || add_targets(audit->evidence, true, config->process_cmdline,
                                   config->n_process_cmdline, config->pid, config->n_pid, err));
}

/* A traced that knows no buffer names goes by the index, so a source may be in either. */
static bool writes_to(const Cfg__SourceConfig *source, const Cfg__Buffer *buffer, size_t index)
{
    return source->target_buffer == index ||
           (source->target_buffer_name && buffer->name &&
            strcmp(source->target_buffer_name, buffer->name) == 0);
}

static bool read_source(struct audit *audit, const Cfg__TraceConfig *config,
                        const Cfg__SourceConfig *source, struct error *err)
{
    bool is_native = strcmp(source->name, "android.heapprofd") == 0;
    bool is_java = text_starts_with(source->name, "android.java_hprof");
    for (size_t i = 0; i < MIN_OF(config->n_buffers, BUFFER_LIMIT); i++) {
        struct buffer_loss *buffer = buffer_of(audit->evidence, i, err);
        if (!buffer)
            return false;
        buffer->is_described = true;
        buffer->holds_native |= is_native && writes_to(source, config->buffers[i], i);
        buffer->holds_java |= is_java && writes_to(source, config->buffers[i], i);
    }
    audit->evidence->ending.wants_heap |= is_native || is_java;
    if (strcmp(source->name, "android.java_hprof.oom") == 0) {
        audit->evidence->awaits_oom = true;
        return true;
    }
    if (is_native)
        return read_native_source(audit, source->heapprofd_config, err);
    return !is_java || read_java_source(audit, source->java_hprof_config, err);
}

void audit_read_config(struct audit *audit, const void *message, struct error *err)
{
    const Cfg__TraceConfig *config = message;
    for (size_t i = 0; i < config->n_data_sources; i++) {
        const Cfg__SourceConfig *source = config->data_sources[i]->config;
        if (source && source->name && !read_source(audit, config, source, err))
            return;
    }
}

/* The counts only grow within a recording, so a lower one belongs to another and hides nothing. */
void audit_read_stats(struct audit *audit, const void *message, struct error *err)
{
    const Trace__TraceStats *stats = message;
    for (size_t i = 0; i < MIN_OF(stats->n_buffers, BUFFER_LIMIT); i++) {
        const Trace__BufferStats *counts = stats->buffers[i];
        struct buffer_loss *buffer = buffer_of(audit->evidence, i, err);
        if (!buffer)
            return;
        buffer->size = MAX_OF(buffer->size, counts->buffer_size);
        buffer->overwritten = MAX_OF(buffer->overwritten, counts->chunks_overwritten);
        buffer->discarded = MAX_OF(buffer->discarded, counts->chunks_discarded);
        buffer->dropped = MAX_OF(buffer->dropped, counts->trace_writer_packet_loss);
        buffer->broken = MAX_OF(buffer->broken, counts->patches_failed + counts->abi_violations);
    }
}
