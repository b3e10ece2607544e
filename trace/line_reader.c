#include "trace/line_reader.h"

#include "base/text.h"
#include "base/units.h"

enum { CHUNK_SIZE = 256 * 1024 };

/* Up to the last line end. A CR at the very end may be half of one. */
static size_t whole_lines_size(struct bytes text)
{
    size_t size = text.size - (text.size && text.data[text.size - 1] == '\r');
    while (size && text.data[size - 1] != '\n' && text.data[size - 1] != '\r')
        size--;
    return size;
}

static bool read_chunk(struct line_reader *reader, struct error *err)
{
    struct source *source = reader->source;
    size_t size = 0;
    for (size_t wanted = CHUNK_SIZE; size == 0; wanted *= 2) {
        if (!source_fill(source, wanted + 1, err))
            return false;
        struct bytes ahead = source_bytes(source);
        bool is_utf16 = source->offset == 0 && text_is_utf16(ahead);
        size_t limit = is_utf16 ? (size_t)GIB : MAX_LINE_SIZE;
        size = source->ended ? ahead.size : is_utf16 ? 0 : whole_lines_size(ahead);
        if (ahead.size == 0)
            return false;
        if (size == 0 && ahead.size > limit) {
            error_set(err, ERROR_INPUT, "%s: %s longer than %s", source->name,
                      is_utf16 ? "as UTF-16 it is" : "a line is", size_label((int64_t)limit).text);
            return error_advise(err, "Check that it is the file you meant, and save it as UTF-8.");
        }
    }
    reader->text.size = 0;
    if (!text_decode(&reader->text, bytes_of(source_bytes(source).data, size), err))
        return error_prefix(err, "%s", source->name);
    source_skip(source, size);
    reader->rest = buf_bytes(&reader->text);
    return true;
}

bool line_reader_next(struct line_reader *reader, struct bytes *line, struct error *err)
{
    while (!reader->rest.size)
        if (!read_chunk(reader, err))
            return false;
    reader->number++;
    *line = bytes_cut(&reader->rest, '\n');
    return true;
}

void line_reader_destroy(struct line_reader *reader)
{
    buf_destroy(&reader->text);
}
