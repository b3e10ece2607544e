#include "ingest/import.h"
#include "protos/note.pb-c.h"
#include "protos/trace.pb-c.h"

enum { MAX_FACTS = 256 };

void notes_start(struct import *import)
{
    import->notes.marks = import_rows(import, "mark", "#tn");
    import->notes.gaps = import_rows(import, "gap", "#nnt");
}

static void set_fact(struct import *import, struct fact fact, bool replace)
{
    struct notes *notes = &import->notes;
    for (size_t i = 0; i < notes->facts.count; i++) {
        if (strcmp(notes->facts.at[i].name, fact.name) == 0) {
            if (replace)
                notes->facts.at[i] = fact;
            return;
        }
    }
    if (notes->facts.count < MAX_FACTS)
        (void)vec_push(&notes->facts, fact, import->err);
}

void notes_add_fact(struct import *import, struct fact fact)
{
    set_fact(import, fact, false);
}

void notes_add_gap(struct import *import, int64_t start, int64_t end, const char *reason)
{
    if (start >= 0 && start < end)
        ROWS_ADD(&import->notes.gaps, start, end - start, cell_text(reason));
}

void notes_read(struct import *import, const struct packet *packet)
{
    Note__Note *note = import_unpack(import, &note__note__descriptor, packet->payload);
    if (!note)
        return;
    for (size_t i = 0; i < note->n_facts; i++) {
        const Note__Fact *fact = note->facts[i];
        if (fact->name)
            set_fact(import,
                     (struct fact){import_text(import, bytes_of_text(fact->name)),
                                   IMPORT_FIELD(import, fact, text), fact->number},
                     true);
    }
    if (note->gap)
        notes_add_gap(import, clocks_from_boot(import, packet, note->gap->start_ts),
                      clocks_from_boot(import, packet, note->gap->end_ts), "link");
    const Note__Exit *exit = note->exit;
    if (exit)
        processes_end(import, exit->pid, clocks_from_boot(import, packet, exit->ts),
                      import_text(import, bytes_of_text(exit->reason ? exit->reason : "unknown")),
                      IMPORT_FIELD(import, exit, detail));
    proto_free(note);
}

void notes_read_trigger(struct import *import, const struct packet *packet)
{
    Trace__Trigger *trigger = import_unpack(import, &trace__trigger__descriptor, packet->payload);
    if (!trigger)
        return;
    const char *name = import_text(import, proto_bytes(trigger->name));
    if (import->notes.marks.next_id == 0 || packet->kind == PACKET_CLONE_TRIGGER)
        metadata_set_text(import, "trace_trigger", name);
    ROWS_ADD(&import->notes.marks, cell_text(name), import->ts);
    time_range_add(&import->bounds, import->ts);
    proto_free(trigger);
}

static void write_bounds(struct import *import)
{
    struct time_range bounds = import->bounds, *span = &import->notes.span;
    struct rows rows = import_rows(import, "trace_bounds", "nn");
    ROWS_ADD(&rows, bounds.start, bounds.end + (bounds.is_set && bounds.start == bounds.end));
    rows_close(&rows);

    /* heapprofd's times can lie before the recording, so the data's start counts only alone. */
    if (bounds.is_set)
        time_range_add(span, bounds.end);
    if (bounds.is_set && !import->metadata.saw_start)
        time_range_add(span, bounds.start);
    set_fact(import, (struct fact){"start_ts", .number = span->start}, true);
    set_fact(import, (struct fact){"end_ts", .number = span->end}, true);
}

void notes_finish(struct import *import)
{
    struct notes *notes = &import->notes;
    write_bounds(import);
    notes_add_fact(import, (struct fact){"input_format", "perfetto"});
    notes_add_fact(import, (struct fact){"heaplapse_version", HEAPLAPSE_VERSION});

    struct rows texts = import_rows(import, "fact", "tt");
    struct rows numbers = import_rows(import, "fact", "tn");
    for (size_t i = 0; i < notes->facts.count; i++) {
        const struct fact *fact = &notes->facts.at[i];
        ROWS_ADD(fact->text ? &texts : &numbers, cell_text(fact->name),
                 fact->text ? cell_text(fact->text) : fact->number);
    }
    rows_close(&texts);
    rows_close(&numbers);
    rows_close(&notes->marks);
    rows_close(&notes->gaps);
    vec_free(&notes->facts);
}
