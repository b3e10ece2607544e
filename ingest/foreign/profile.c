#include "ingest/foreign/profile.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>

#define MAX_LOADED_SIZE ((size_t)GIB)

void profile_start(struct profile *profile, struct stacks *stacks, struct processes *processes,
                   struct source *source, const char *format)
{
    struct context *context = stacks->context;
    *profile = (struct profile){
        .context = context,
        .stacks = stacks,
        .processes = processes,
        .source = source,
        .err = context->err,
        .format = format,
        .metrics = context_rows(context, "sample_metric", "#tt"),
        .samples = context_rows(context, "stack_sample", "#nnnnn"),
    };
}

void profile_finish(struct profile *profile)
{
    if (profile->source->damage != SOURCE_SOUND && profile->err->kind == ERROR_INPUT)
        error_clear(profile->err); /* that is why it made no sense */
    if (profile->source->damage != SOURCE_SOUND) {
        error_set(profile->err, ERROR_INPUT, "the compressed file %s is damaged or cut short",
                  profile->source->name);
        error_advise(profile->err, "Copy or compress it again.");
    }
    rows_close(&profile->metrics);
    rows_close(&profile->samples);
    intern_destroy(&profile->metric_names);
}

void profile_refuse(struct profile *profile, const char *format, ...)
{
    struct buf reason = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&reason, format, args);
    va_end(args);
    error_set(profile->err, ERROR_INPUT, "cannot read %s in the format '%s': %s",
              profile->source->name, profile->format, buf_text(&reason));
    error_advise(profile->err, "Mend or export it again. If it has another format, name that with "
                               "--input-format.");
    buf_destroy(&reason);
}

struct bytes profile_load(struct profile *profile)
{
    struct source *source = profile->source;
    for (size_t size = (size_t)MIB; !source->ended && source_fill(source, size + 1, profile->err);
         size *= 2) {
        if (source_bytes(source).size > MAX_LOADED_SIZE) {
            profile_refuse(profile, "it is larger than %s", size_label(GIB).text);
            break;
        }
    }
    return error_is_set(profile->err) ? bytes_of_text("") : source_bytes(source);
}

uint32_t profile_metric(struct profile *profile, struct bytes name, struct bytes unit)
{
    const char *text = context_text(profile->context, name);
    uint32_t id = intern_add_text(&profile->metric_names, text, profile->err);
    if (id == MAX_METRICS)
        profile_refuse(profile, "it has more than %d kinds of samples", MAX_METRICS);
    if (id == profile->metrics.next_id)
        ROWS_ADD(&profile->metrics, cell_text(text),
                 cell_text(context_text(profile->context, unit)));
    return id;
}

uint32_t profile_sample_metric(struct profile *profile)
{
    return profile_metric(profile, bytes_of_text("samples"), bytes_of_text("count"));
}

uint32_t profile_time_metric(struct profile *profile)
{
    return profile_metric(profile, bytes_of_text("time"), bytes_of_text("microseconds"));
}

uint32_t profile_frame(struct profile *profile, struct function function)
{
    struct context *context = profile->context;
    struct frame_row frame = {
        .mapping = stacks_add_named_mapping(profile->stacks,
                                            context_text(context, function.library), NONE),
        .rel_pc = function.name.size ? 0 : (int64_t)function.address,
        .name = context_text(context, function.name),
        .has_source = function.file.size > 0,
        .source_file = context_text(context, function.file),
        .line = cell_if(function.line > 0, function.line),
    };
    return stacks_add_frame(profile->stacks, &frame);
}

uint32_t profile_script_frame(struct profile *profile, struct bytes name, struct bytes file,
                              int64_t line)
{
    struct context *context = profile->context;
    if (!name.size && file.size && line > 0)
        name = bytes_of_text(context_format(context, "(anonymous) %s:%lld",
                                            text_base_name(context_text(context, file)),
                                            (long long)line));
    else if (!name.size)
        name = bytes_of_text("(anonymous)");
    return profile_frame(profile, (struct function){name, file, file, line});
}

struct profile_call profile_call(struct profile *profile, struct profile_call caller,
                                 uint32_t frame)
{
    return (struct profile_call){
        stacks_add_callsite(profile->stacks, caller.callsite, frame, caller.depth),
        caller.depth + 1};
}

struct profile_call profile_call_inward(struct profile *profile, const u32_vec *frames)
{
    struct profile_call call = NO_CALL;
    for (size_t i = frames->count; i-- > 0;)
        call = profile_call(profile, call, frames->at[i]);
    return call;
}

uint32_t profile_thread(struct profile *profile, int32_t pid, int32_t tid)
{
    return processes_get_thread(profile->processes, tid, pid);
}

void profile_name_thread(struct profile *profile, uint32_t thread, struct bytes name)
{
    profile->processes->threads.at[thread].name = context_text(profile->context, name);
}

void profile_name_process(struct profile *profile, int32_t pid, struct bytes name)
{
    processes_describe(profile->processes, pid, context_text(profile->context, name), CELL_NULL);
}

void profile_add(struct profile *profile, uint32_t metric, int64_t ts, uint32_t thread,
                 struct profile_call call, int64_t weight)
{
    if (weight == 0)
        return;
    ROWS_ADD(&profile->samples, metric, ts, cell_index(0, thread), cell_index(0, call.callsite),
             MAX_OF(weight, -INT64_MAX));
    if (ts != NO_TIME)
        time_range_add(&profile->context->bounds, ts);
}

int64_t profile_number(double value)
{
    return isnan(value) ? 0 : llround(fmax(-0x1p61, fmin(value, 0x1p61)));
}
