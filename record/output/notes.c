#include "record/output/notes.h"

#include "base/proto.h"
#include "base/wire.h"
#include "protos/note.pb-c.h"
#include "protos/trace.pb-c.h"

static ProtobufCBinaryData borrow_text(const char *text)
{
    return proto_borrow(bytes_of_text(text ? text : ""));
}

/* Closes a packet into a record, and destroys it. */
static void add_record(struct buf *out, struct buf *packet)
{
    wire_add_bytes(out, FIELD_PACKET, buf_bytes(packet));
    out->failed |= packet->failed;
    buf_destroy(packet);
}

void note_add_packet(struct buf *out, enum packet_kind kind, const ProtobufCMessage *payload,
                     int64_t ts)
{
    struct buf packet = {0};
    if (ts > 0)
        wire_add_number(&packet, FIELD_TIMESTAMP, (uint64_t)ts);
    proto_pack_field(&packet, kind, payload);
    add_record(out, &packet);
}

static void add_fact(struct buf *out, const char *name, Note__Fact *fact)
{
    Note__Note note = NOTE__NOTE__INIT;
    fact->name = (char *)name;
    note.n_facts = 1;
    note.facts = &fact;
    note_add_packet(out, PACKET_NOTE, &note.base, 0);
}

void note_add_text_fact(struct buf *out, const char *name, const char *text)
{
    Note__Fact fact = NOTE__FACT__INIT;
    PROTO_SET(&fact, text, borrow_text(text));
    if (fact.text.len)
        add_fact(out, name, &fact);
}

void note_add_number_fact(struct buf *out, const char *name, int64_t number)
{
    Note__Fact fact = NOTE__FACT__INIT;
    PROTO_SET(&fact, number, number);
    add_fact(out, name, &fact);
}

void note_add_request(struct buf *out, const char *heap, int64_t expected_dumps)
{
    Note__Request request = NOTE__REQUEST__INIT, *requests = &request;
    request.heap = (char *)heap;
    request.has_expected_dumps = expected_dumps > 0;
    request.expected_dumps = (uint32_t)MIN_OF(expected_dumps, UINT32_MAX);
    Note__Note note = NOTE__NOTE__INIT;
    note.n_requests = 1;
    note.requests = &requests;
    note_add_packet(out, PACKET_NOTE, &note.base, 0);
}

void note_add_exit(struct buf *out, int32_t pid, int64_t ts, const char *reason, const char *detail)
{
    Note__Exit exit = NOTE__EXIT__INIT;
    PROTO_SET(&exit, pid, pid);
    PROTO_SET(&exit, ts, (uint64_t)ts);
    exit.reason = (char *)reason;
    exit.detail = borrow_text(detail);
    exit.has_detail = exit.detail.len > 0;
    Note__Note note = NOTE__NOTE__INIT;
    note.exit = &exit;
    note_add_packet(out, PACKET_NOTE, &note.base, 0);
}

void note_add_survivor(struct buf *out, int32_t pid)
{
    Note__Note note = NOTE__NOTE__INIT;
    note.n_survivors = 1;
    note.survivors = &pid;
    note_add_packet(out, PACKET_NOTE, &note.base, 0);
}

void note_add_gap(struct buf *out, int64_t start_ts, int64_t end_ts)
{
    Note__Gap gap = NOTE__GAP__INIT;
    PROTO_SET(&gap, start_ts, (uint64_t)start_ts);
    PROTO_SET(&gap, end_ts, (uint64_t)end_ts);
    Note__Note note = NOTE__NOTE__INIT;
    note.gap = &gap;
    note_add_packet(out, PACKET_NOTE, &note.base, 0);
}

void note_add_problem(struct buf *out, const struct problem *problem)
{
    Note__Problem body = NOTE__PROBLEM__INIT;
    PROTO_SET(&body, severity, problem->severity);
    PROTO_SET(&body, cause, borrow_text(problem->cause));
    body.code = (char *)problem->code;
    body.heap = (char *)problem->heap;
    body.pid = problem->pid;
    body.has_pid = problem->pid != 0;
    body.remedy = borrow_text(problem->remedy);
    body.has_remedy = body.remedy.len > 0;
    Note__Note note = NOTE__NOTE__INIT;
    note.problem = &body;
    note_add_packet(out, PACKET_NOTE, &note.base, 0);
}

void note_add_mark(struct buf *out, const char *name, int64_t ts)
{
    Trace__Trigger trigger = TRACE__TRIGGER__INIT;
    PROTO_SET(&trigger, name, borrow_text(name));
    note_add_packet(out, PACKET_TRIGGER, &trigger.base, ts);
}

void note_add_stats(struct buf *out, struct bytes trace_stats, bool is_final)
{
    struct buf packet = {0};
    wire_add_bytes(&packet, PACKET_TRACE_STATS, trace_stats);
    if (!is_final)
        wire_add_number(&packet, FIELD_SEQUENCE, SERVICE_SEQUENCE);
    add_record(out, &packet);
}
