/* What the monitor makes of traced_probes's packets. */
#include "base/wire.h"
#include "check.h"
#include "record/monitor/roster.h"

enum { PID = 1, NAME = 3, RSS = 3, SWAP = 7 };

struct rig {
    struct process_list list;
    struct roster roster;
    struct error err;
};

/* Adds a message to `out`, and empties it. */
static void nest(struct buf *out, uint32_t field, struct buf *message)
{
    wire_add_bytes(out, field, buf_bytes(message));
    buf_destroy(message);
    *message = (struct buf){0};
}

static void deliver(struct rig *rig, enum packet_kind kind, struct buf *payload)
{
    struct packet packet = {.kind = kind, .payload = buf_bytes(payload)};
    assert_ok(process_list_add_packet(&rig->list, &packet, &rig->err), &rig->err);
    buf_destroy(payload);
}

static void name_process(struct rig *rig, uint32_t pid, const char *name)
{
    struct buf tree = {0}, entry = {0};
    wire_add_number(&entry, PID, pid);
    wire_add_bytes(&entry, NAME, bytes_of_text(name));
    nest(&tree, 1, &entry);
    deliver(rig, PACKET_PROCESS_TREE, &tree);
}

/* A poll that tells one counter of one process. */
static void poll_once(struct rig *rig, uint32_t pid, uint32_t counter, uint64_t kib)
{
    struct buf stats = {0}, entry = {0};
    wire_add_number(&entry, PID, pid);
    wire_add_number(&entry, counter, kib);
    nest(&stats, 1, &entry);
    deliver(rig, PACKET_PROCESS_STATS, &stats);
    assert_ok(roster_update(&rig->roster, &rig->list, NULL, "user", &rig->err), &rig->err);
}

static void rig_destroy(struct rig *rig)
{
    process_list_destroy(&rig->list);
    roster_destroy(&rig->roster);
}

static void test_a_counter_that_is_left_out_keeps_its_value(void **state)
{
    (void)state;
    struct rig rig = {0};
    name_process(&rig, 70, "app");
    poll_once(&rig, 70, RSS, 500);
    assert_false(rig.roster.members.at[0].process.swap.given);
    poll_once(&rig, 70, SWAP, 8);
    const struct member *app = &rig.roster.members.at[0];
    assert_int_equal(app->process.rss.value, 500 * KIB);
    assert_int_equal(app->process.swap.value, 8 * KIB);
    assert_int_equal(app->history_count, 2);
    assert_int_equal(app->history_kib[1], 500);
    rig_destroy(&rig);
}

static void test_a_process_ends_when_it_misses_two_polls(void **state)
{
    (void)state;
    struct rig rig = {0};
    name_process(&rig, 70, "app");
    name_process(&rig, 80, "other");
    poll_once(&rig, 70, RSS, 500);
    poll_once(&rig, 80, RSS, 900);
    assert_int_equal(rig.roster.members.count, 2);
    poll_once(&rig, 80, RSS, 900);
    assert_int_equal(rig.roster.members.count, 1);
    assert_string_equal(rig.roster.members.at[0].process.name, "other");
    rig_destroy(&rig);
}

static void test_a_pid_with_a_new_name_has_a_new_history(void **state)
{
    (void)state;
    struct rig rig = {0};
    name_process(&rig, 70, "usap64");
    poll_once(&rig, 70, RSS, 500);
    name_process(&rig, 70, "com.example.app");
    poll_once(&rig, 70, RSS, 900);
    assert_string_equal(rig.roster.members.at[0].process.name, "com.example.app");
    assert_int_equal(member_change(&rig.roster.members.at[0]), 0);
    rig_destroy(&rig);
}

static void test_histories_keep_only_the_latest(void **state)
{
    (void)state;
    struct rig rig = {0};
    name_process(&rig, 70, "app");
    for (uint32_t i = 1; i <= 1000; i++) {
        poll_once(&rig, 70, RSS, i);
        assert_true(roster_add_system(&rig.roster, (struct system_sample){.time = i}, &rig.err));
    }
    assert_int_equal(member_change(&rig.roster.members.at[0]), (MEMBER_HISTORY - 1) * KIB);
    assert_int_equal(rig.roster.members.at[0].history_kib[MEMBER_HISTORY - 1], 1000);
    assert_int_equal(rig.roster.system.count, SYSTEM_HISTORY);
    assert_int_equal(rig.roster.system.at[0].time, 1001 - SYSTEM_HISTORY);
    rig_destroy(&rig);
}

static struct amount stall_rate_after(struct system_meter *meter, uint64_t ts, uint64_t total)
{
    enum { PSI = 14, MEMORY_SOME = 5 };
    struct buf stats = {0}, entry = {0};
    struct error err = {0};
    wire_add_number(&entry, 1, MEMORY_SOME);
    wire_add_number(&entry, 2, total);
    nest(&stats, PSI, &entry);
    struct packet packet = {
        .kind = PACKET_SYS_STATS, .payload = buf_bytes(&stats), .timestamp = ts};
    assert_ok(system_meter_add_packet(meter, &packet, &err), &err);
    buf_destroy(&stats);
    return meter->latest.stall_rate;
}

static void test_pressure_is_the_growth_of_a_total(void **state)
{
    (void)state;
    struct system_meter meter = {0};
    assert_false(stall_rate_after(&meter, 10 * SECOND, 7 * SECOND).given);
    assert_int_equal(stall_rate_after(&meter, 14 * SECOND, 8 * SECOND).value, SECOND / 4);
    assert_false(stall_rate_after(&meter, 15 * SECOND, 0).given);
    assert_false(meter.latest.available.given);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_counter_that_is_left_out_keeps_its_value),
        cmocka_unit_test(test_a_process_ends_when_it_misses_two_polls),
        cmocka_unit_test(test_a_pid_with_a_new_name_has_a_new_history),
        cmocka_unit_test(test_histories_keep_only_the_latest),
        cmocka_unit_test(test_pressure_is_the_growth_of_a_total),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
