/* What `perf script` prints. A sample is a header, and then a frame a line, innermost first:
 *
 *     Render Thread  812/845 [003]  5076.100000:  250000 cpu-clock:u:
 *             7fa4b39f24f8 draw+0x18 (/usr/lib/libapp.so)
 *
 * All after the tid may be missing, and so may the pid. The processor's mode ("U") and the time of
 * day may come before the time. Recorded without -g, a sample has its one frame at the end of the
 * header. */
#include "base/text.h"
#include "base/units.h"
#include "ingest/foreign/formats.h"
#include "ingest/foreign/lines.h"

#include <ctype.h>

struct header {
    struct bytes command, event, rest;
    int64_t pid, tid, ts, period;
    bool has_event;
};

struct perf_script_reader {
    struct profile *profile;
    u32_vec frames; /* of the open sample */
    bool is_open;
    uint32_t thread, event_metric;
    int64_t ts, period;
    uint32_t header_frame; /* stands in if no frames follow */
};

/* perf writes -1 for a task that has gone. */
static bool parse_id(struct bytes word, int64_t *id)
{
    return word_to_number(bytes_is(word, "-1") ? bytes_of_text("0") : word, 1, id) &&
           !memchr(word.data, '.', word.size);
}

static bool drop_colon(struct bytes *word)
{
    bool has_colon = word->size > 1 && word->data[word->size - 1] == ':';
    word->size -= has_colon;
    return has_colon;
}

static bool consists_of(struct bytes word, const char *characters)
{
    for (size_t i = 0; i < word.size; i++)
        if (!word.data[i] || !strchr(characters, word.data[i]))
            return false;
    return word.size > 0;
}

/* Takes the next word if it has only these characters, and `needed` among them. */
static bool take_column(struct bytes *rest, const char *characters, char needed)
{
    struct bytes after = *rest, word = line_take_word(&after);
    bool is_there =
        consists_of(word, characters) && (!needed || memchr(word.data, needed, word.size));
    *rest = is_there ? after : *rest;
    return is_there;
}

/* What follows the command. */
static bool parse_fields(struct bytes rest, struct header *header)
{
    struct bytes tid = line_take_word(&rest), pid = bytes_cut(&tid, '/');
    if (!parse_id(pid, &header->pid) || !parse_id(tid.size ? tid : pid, &header->tid))
        return false;
    bool id_is_sure = take_column(&rest, "[-0123456789]", '[') || tid.size;
    take_column(&rest, "KUHGgMESp", '\0');
    if (take_column(&rest, "-0123456789", '-'))
        take_column(&rest, ":.0123456789", ':');

    struct bytes word = line_take_word(&rest), time = word;
    if (drop_colon(&time) && text_contains(time, ".") && word_to_number(time, SECOND, &header->ts))
        word = line_take_word(&rest);
    else
        header->ts = NO_TIME;
    if (word_to_number(word, 1, &header->period))
        word = line_take_word(&rest);
    else
        header->period = 0;

    header->has_event = drop_colon(&word) || bytes_start_with(word, "PERF_RECORD_");
    header->event = header->has_event ? word : bytes_of_text(header->period ? "period" : "samples");
    header->rest = header->has_event ? rest : bytes_of_text("");
    /* In "Thread 2 812", the last number is the id. */
    return header->has_event || header->ts != NO_TIME ||
           (!word.size && (id_is_sure || !header->period));
}

/* A command can hold spaces and numbers, so each word in turn is tried as its last. Without a time,
 * the pid could pass for a period; a reading with one is the better. */
static bool parse_header(struct bytes line, struct header *header)
{
    enum { MAX_COMMAND_WORDS = 16 };
    bool found = false, is_indented = isblank(line.data[0]);
    struct bytes rest = line = text_trim(line);
    for (int i = 0; i < MAX_COMMAND_WORDS && line_take_word(&rest).size; i++) {
        struct header candidate = {.command = bytes_of(line.data, line.size - rest.size)};
        if (parse_fields(rest, &candidate) &&
            (candidate.ts != NO_TIME || (!found && (candidate.has_event || !is_indented)))) {
            *header = candidate;
            found = true;
        }
        if (found && header->ts != NO_TIME)
            break;
    }
    return found;
}

static bool parse_hex(struct bytes word, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < word.size; i++) {
        int digit = word.data[i];
        if (!isxdigit(digit))
            return false;
        *value = *value << 4 | (uint64_t)(digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10);
    }
    return word.size > 0 && word.size <= 16;
}

/* The library is the last thing in parentheses. It can hold more: "(/lib/a.so (deleted))". */
static struct bytes take_library(struct bytes *text)
{
    if (!text->size || text->data[text->size - 1] != ')')
        return bytes_of_text("");
    size_t open = text->size;
    for (int depth = 0; open > 0;) {
        open--;
        depth += (text->data[open] == ')') - (text->data[open] == '(');
        if (depth == 0)
            break;
    }
    if (text->data[open] != '(' || (open > 0 && text->data[open - 1] != ' '))
        return bytes_of_text(""); /* they are a function's own */
    struct bytes library = bytes_of(text->data + open + 1, text->size - open - 2);
    *text = text_trim(bytes_of(text->data, open));
    return library;
}

static bool parse_frame(struct bytes line, struct function *function)
{
    *function = (struct function){0};
    if (!parse_hex(line_take_word(&line), &function->address))
        return false;
    line = text_trim(line);
    function->library = take_library(&line);

    struct bytes name = line, offset = line_take_last(&name, '+');
    function->name = name.size && bytes_start_with(offset, "0x") ? name : line;
    if (bytes_is(function->library, "[unknown]"))
        function->library.size = 0;
    if (bytes_is(function->name, "[unknown]") && function->library.size)
        function->name.size = 0;
    return true;
}

/* Without an indent, only its library tells a frame from other text. */
static bool has_frame_form(struct bytes line)
{
    return isblank(line.data[0]) || line.data[line.size - 1] == ')';
}

enum perf_line perf_script_classify(struct bytes line)
{
    struct header header;
    struct function function;
    if (line.data[0] == '\t' || !parse_header(line, &header))
        return has_frame_form(line) && parse_frame(line, &function) ? PERF_FRAME : PERF_OTHER;
    bool has_frame = text_contains(header.rest, " (") && parse_frame(header.rest, &function);
    return has_frame || (header.ts != NO_TIME && header.has_event) ? PERF_TELLING_HEADER
                                                                   : PERF_HEADER;
}

static void end_sample(struct perf_script_reader *reader)
{
    struct profile *profile = reader->profile;
    if (reader->is_open) {
        struct profile_call call = reader->frames.count || reader->header_frame == NONE
                                       ? profile_call_inward(profile, &reader->frames)
                                       : profile_call(profile, NO_CALL, reader->header_frame);
        profile_add(profile, profile_sample_metric(profile), reader->ts, reader->thread, call, 1);
        if (reader->event_metric != profile_sample_metric(profile))
            profile_add(profile, reader->event_metric, reader->ts, reader->thread, call,
                        reader->period);
    }
    reader->frames.count = 0;
    reader->is_open = false;
}

static void begin_sample(struct perf_script_reader *reader, const struct header *header)
{
    struct profile *profile = reader->profile;
    end_sample(reader);
    if (bytes_start_with(header->event, "PERF_RECORD_"))
        return;
    int32_t pid = (int32_t)header->pid, tid = (int32_t)header->tid;
    reader->thread = profile_thread(profile, pid, tid);
    profile_name_thread(profile, reader->thread, header->command);
    if (pid == tid)
        profile_name_process(profile, pid, header->command);

    struct function function;
    struct bytes modifiers = header->event, name = bytes_cut(&modifiers, ':');
    bool is_clock = bytes_is(name, "cpu-clock") || bytes_is(name, "task-clock");
    reader->is_open = true;
    reader->ts = header->ts;
    reader->period = MAX_OF(header->period, 1);
    reader->header_frame =
        parse_frame(header->rest, &function) ? profile_frame(profile, function) : NONE;
    reader->event_metric =
        profile_metric(profile, is_clock ? name : header->event,
                       bytes_of_text(is_clock && header->period ? "nanoseconds" : "count"));
}

/* With -F +srcline, each frame is followed by "  file.c:12" or "  libc.so[1a2b]". */
static bool is_source_line(struct bytes line)
{
    uint8_t last = line.data[line.size - 1];
    return bytes_start_with(line, "  ") && !isblank(line.data[2]) &&
           (last == ']' || last == ')' || (isdigit(last) && memchr(line.data, ':', line.size)));
}

void perf_script_read(struct profile *profile)
{
    profile_sample_metric(profile);
    struct perf_script_reader reader = {.profile = profile};
    struct intern seen = {0}; /* frame lines: nearly all of them come again and again */
    u32_vec seen_frames = {0};
    struct lines lines = lines_open(profile);
    for (struct bytes line; lines_next(&lines, &line);) {
        struct header header;
        struct function function;
        uint32_t known = isblank(line.data[0]) ? intern_find(&seen, line) : NONE;
        if (known < seen_frames.count) {
            (void)vec_push(&reader.frames, seen_frames.at[known], profile->err);
        } else if (line.data[0] != '\t' && parse_header(line, &header)) {
            begin_sample(&reader, &header);
        } else if (has_frame_form(line) && (isblank(line.data[0]) || reader.is_open) &&
                   parse_frame(line, &function)) {
            uint32_t frame = profile_frame(profile, function);
            if (vec_push(&reader.frames, frame, profile->err) &&
                intern_add(&seen, line, profile->err) == seen_frames.count)
                (void)vec_push(&seen_frames, frame, profile->err);
        } else if (!reader.frames.count || !is_source_line(line)) {
            lines_refuse(&lines, line, "a sample's header or a frame");
        }
    }
    end_sample(&reader);
    lines_close(&lines);
    intern_destroy(&seen);
    vec_free(&seen_frames);
    vec_free(&reader.frames);
}
