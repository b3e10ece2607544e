#include "ingest/notes.h"

#include "protos/note.pb-c.h"
#include "protos/trace.pb-c.h"

void notes_start(struct notes *notes)
{
    notes->marks = context_rows(notes->context, "mark", "#tn");
    notes->memory = context_rows(notes->context, "_memory", "nnnnnnnnnnnnn");
}

static void read_memory(struct notes *notes, const struct packet *packet,
                        const Note__Memory *memory)
{
#define FIGURE(field) cell_if(memory->has_##field, (int64_t)MIN_OF(memory->field, INT64_MAX))
    ROWS_ADD(&notes->memory, processes_get(notes->processes, memory->pid),
             clocks_from_boot(notes->clocks, packet, memory->ts), FIGURE(java), FIGURE(native),
             FIGURE(graphics), FIGURE(code), FIGURE(stack), FIGURE(other), FIGURE(system),
             FIGURE(pss), FIGURE(swap), FIGURE(threads), FIGURE(descriptors));
}

void notes_read(struct notes *notes, const struct packet *packet)
{
    Note__Note *note = context_unpack(notes->context, &note__note__descriptor, packet->payload);
    if (!note)
        return;
    for (size_t i = 0; i < note->n_facts; i++) {
        const Note__Fact *fact = note->facts[i];
        if (fact->name)
            facts_set(notes->facts,
                      (struct fact){context_text(notes->context, bytes_of_text(fact->name)),
                                    CONTEXT_FIELD(notes->context, fact, text), fact->number});
    }
    if (note->gap)
        context_add_gap(notes->context,
                        clocks_from_boot(notes->clocks, packet, note->gap->start_ts),
                        clocks_from_boot(notes->clocks, packet, note->gap->end_ts), "link");
    if (note->memory)
        read_memory(notes, packet, note->memory);
    const Note__Exit *exit = note->exit;
    if (exit)
        processes_end(
            notes->processes, exit->pid, clocks_from_boot(notes->clocks, packet, exit->ts),
            context_text(notes->context, bytes_of_text(exit->reason ? exit->reason : "unknown")),
            CONTEXT_FIELD(notes->context, exit, detail));
    proto_free(note);
}

void notes_read_trigger(struct notes *notes, const struct packet *packet)
{
    Trace__Trigger *trigger =
        context_unpack(notes->context, &trace__trigger__descriptor, packet->payload);
    if (!trigger)
        return;
    const char *name = context_text(notes->context, proto_bytes(trigger->name));
    if (notes->marks.next_id == 0 || packet->kind == PACKET_CLONE_TRIGGER)
        metadata_set_text(notes->metadata, "trace_trigger", name);
    ROWS_ADD(&notes->marks, cell_text(name), notes->context->ts);
    time_range_add(&notes->context->bounds, notes->context->ts);
    proto_free(trigger);
}

static void write_bounds(struct notes *notes)
{
    struct time_range bounds = notes->context->bounds, *span = &notes->context->span;
    struct rows rows = context_rows(notes->context, "trace_bounds", "nn");
    ROWS_ADD(&rows, bounds.start, bounds.end + (bounds.is_set && bounds.start == bounds.end));
    rows_close(&rows);

    /* heapprofd's times can lie before the recording, so the data's start counts only alone. */
    if (bounds.is_set)
        time_range_add(span, bounds.end);
    if (bounds.is_set && !notes->metadata->saw_start)
        time_range_add(span, bounds.start);
    facts_set(notes->facts, (struct fact){"start_ts", .number = span->start});
    facts_set(notes->facts, (struct fact){"end_ts", .number = span->end});
}

void notes_finish(struct notes *notes)
{
    write_bounds(notes);
    rows_close(&notes->marks);
    rows_close(&notes->memory);
    struct rows rows = context_rows(notes->context, "gap", "#nnt");
    gaps_write(&notes->context->gaps, &rows);
    rows_close(&rows);
}
