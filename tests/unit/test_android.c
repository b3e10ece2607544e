/* The parsers of what Android's shell prints, and what is made of a list of processes. */
#include "check.h"
#include "record/android/android.h"
#include "record/android/targets.h"

#define assert_bytes(bytes, text) assert_true(bytes_is(bytes, text))

static const char processes[] = "  PID  PPID   UID    RSS NAME\n"
                                "    1     0     0  11672 init\n"
                                "    2     0     0      0 [kthreadd]\n"
                                "   91     2     0      0 [kswapd0]\n"
                                "  742     1     0 161792 zygote64\n"
                                "  815     1  1041  33076 /vendor/bin/hw/sensors@2.1-service\r\n"
                                " 4207   742 10198  32668 com.example.app\n"
                                " 4300   742 10198  12000 com.example.app:sync\n"
                                " 4301  4207 10198  32668 com.example.app\n"
                                " 4302     1 10198  32668 com.example.app\n"
                                " 4400   742 10199  12000 com.example.application\n"
                                "ps: a warning\n";

static const char exits[] =
    "ACTIVITY MANAGER PROCESS EXIT INFO (dumpsys activity exit-info)\n"
    "  package: com.example.app\n"
    "    Historical Process Exit for uid=10198\n"
    "        ApplicationExitInfo #0:\n"
    "          timestamp=2024-02-29 16:26:06.076 pid=4540 realUid=10198 packageUid=10198 user=0\n"
    "          process=com.example.app reason=4 (APP CRASH(EXCEPTION)) subreason=0 (UNKNOWN)\n"
    "          importance=100 pss=0.00 rss=0.00 description=it broke state=empty trace=null\n"
    "        ApplicationExitInfo #1:\n"
    "          timestamp=1970-01-01 00:00:01.500\n"
    "          pid=77\n"
    "          realUid=10198\n"
    "          process=com.example.app:sync\n"
    "          reason=3 (LOW_MEMORY)\n"
    "          status=9\n"
    "          description=null\n";

static const char log_lines[] = "--------- beginning of main\n"
                                "         1766658306.456  4242  4250 I heaplapse: lap: 1\r\n"
                                "1766658307.001   905   905 E libc    : not enabling heapprofd\n";

static void test_exits_are_read_in_both_layouts(void **state)
{
    (void)state;
    struct bytes rest = bytes_of_text(exits);
    struct android_exit exit;
    assert_true(android_next_exit(&rest, &exit));
    assert_int_equal(exit.local_time, 1709223966076 * MILLISECOND);
    assert_int_equal(exit.pid, 4540);
    assert_string_equal(exit.reason, "crash");
    assert_bytes(exit.label, "APP CRASH(EXCEPTION)");
    assert_bytes(exit.description, "it broke");

    assert_true(android_next_exit(&rest, &exit));
    assert_int_equal(exit.local_time, 1500 * MILLISECOND);
    assert_bytes(exit.process, "com.example.app:sync");
    assert_string_equal(exit.reason, "low_memory");
    assert_bytes(exit.description, "");
    assert_false(android_next_exit(&rest, &exit));
}

static void test_an_exit_is_read_whatever_the_calendar_and_digits(void **state)
{
    (void)state;
    struct bytes rest = bytes_of_text(
        "ApplicationExitInfo #0:\n timestamp=2569-01-02 03:04:05.678 pid=7 realUid=10001\n"
        " process=a.b reason=3 (LOW_MEMORY)\n"
        "ApplicationExitInfo #1:\n timestamp=۱۴۰۴-۱۰-۱۲ ۰۳:۰۴:۰۵.۶۷۸ pid=8 realUid=10001\n"
        " process=a.b reason=3 (LOW_MEMORY)\n");
    struct android_exit exit;
    for (int pid = 7; pid <= 8; pid++) {
        assert_true(android_next_exit(&rest, &exit));
        assert_int_equal(exit.pid, pid);
        assert_int_equal(exit.local_time, 0);
    }
}

static void test_log_lines_keep_their_colons(void **state)
{
    (void)state;
    struct bytes rest = bytes_of_text(log_lines);
    struct log_line line;
    assert_true(android_next_log_line(&rest, &line));
    assert_int_equal(line.wall, 1766658306456 * MILLISECOND);
    assert_int_equal(line.pid, 4242);
    assert_bytes(line.text, "lap: 1");
    assert_true(android_next_log_line(&rest, &line));
    assert_bytes(line.tag, "libc");
    assert_false(android_next_log_line(&rest, &line));
}

static void test_clocks_and_properties(void **state)
{
    (void)state;
    struct android_clock clock;
    assert_true(android_parse_clock(&clock, bytes_of_text("12.34 99.00\r\n100.000000005-0330\n")));
    assert_int_equal(clock.zone, -3 * HOUR - 30 * MINUTE);
    assert_int_equal(android_boot_time(&clock, 101 * SECOND + 5), 13340 * MILLISECOND);
    assert_false(android_parse_clock(&clock, bytes_of_text("12.34 99.00\ndate: no\n")));

    struct bytes properties = bytes_of_text("[a.b.c]: [1]\r\n[a.b]: [x]: [y]\n[empty]: []\n");
    assert_bytes(android_property(properties, "a.b"), "x]: [y");
    assert_bytes(android_property(properties, "empty"), "");
    assert_bytes(android_property(properties, "a"), "");
    assert_string_equal(android_release_label(32).text, "Android 12");
    assert_string_equal(android_release_label(33).text, "Android 13");
}

static void test_dump_writers_and_kernel_threads_are_not_listed(void **state)
{
    (void)state;
    struct process_list list = {0};
    struct error err = {0};
    struct buf listed = {0};
    assert_ok(process_list_add_ps(&list, bytes_of_text(processes), &err), &err);
    for (size_t i = 0; i < list.processes.count; i++)
        if (process_is_listed(&list, &list.processes.at[i]))
            buf_printf(&listed, "%d ", list.processes.at[i].pid);
    assert_string_equal(buf_text(&listed), "1 742 815 4207 4300 4400 ");
    assert_string_equal(process_list_find(&list, 815)->name, "sensors");

    const char *app = "com.example.app";
    struct targets package = {.packages = {&app, 1}}, name = {.names = {&app, 1}};
    assert_true(targets_include(&package, process_list_find(&list, 4300)));
    assert_false(targets_include(&package, process_list_find(&list, 4400)));
    assert_true(targets_leave_out(&name, process_list_find(&list, 4300)));
    assert_false(targets_leave_out(&name, process_list_find(&list, 4207)));
    buf_destroy(&listed);
    process_list_destroy(&list);
}

static void test_eligibility_goes_by_uid(void **state)
{
    (void)state;
    struct package packages[] = {{"a", 10001}, {"b", 10001, .profileable = true}, {"c", 10002}};
    struct process_list list = {.packages = {packages, COUNT_OF(packages)}};
    assert_int_equal(process_eligibility(&list, 1010001, "user"), ELIGIBLE_PROFILEABLE);
    assert_int_equal(process_eligibility(&list, 20001, "user"), ELIGIBLE_PROFILEABLE);
    assert_int_equal(process_eligibility(&list, 10002, "user"), INELIGIBLE_APP);
    assert_int_equal(process_eligibility(&list, 10003, "user"), ELIGIBILITY_UNKNOWN);
    assert_int_equal(process_eligibility(&list, 99001, "user"), INELIGIBLE_SYSTEM);
    assert_int_equal(process_eligibility(&list, 10002, "userdebug"), ELIGIBLE_BUILD);
}

/* Each copy has its exact size, so that a sanitizer sees any read beyond it. */
static void test_damaged_output_yields_only_what_lies_inside_it(void **state)
{
    (void)state;
    const char *samples[] = {processes, exits, log_lines};
    uint64_t seed = 1;
    for (size_t round = 0; round < 3000; round++) {
        const char *sample = samples[round % COUNT_OF(samples)];
        size_t size = 1 + random_below(&seed, strlen(sample));
        uint8_t *copy = malloc(size);
        assert_non_null(copy);
        memcpy(copy, sample, size);
        for (int i = 0; i < 6; i++)
            copy[random_below(&seed, size)] = (uint8_t) "999 \n:.-(\xff"[random_below(&seed, 11)];

        struct android_exit exit;
        struct log_line line;
        for (struct bytes rest = bytes_of(copy, size); android_next_exit(&rest, &exit);)
            assert_true(exit.pid >= 0 && exit.process.size + exit.description.size < size);
        for (struct bytes rest = bytes_of(copy, size); android_next_log_line(&rest, &line);)
            assert_true(line.wall >= 0 && line.tag.size + line.text.size < size);
        struct process_list list = {0};
        struct error err = {0};
        assert_ok(process_list_add_ps(&list, bytes_of(copy, size), &err), &err);
        process_list_destroy(&list);
        free(copy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_exits_are_read_in_both_layouts),
        cmocka_unit_test(test_an_exit_is_read_whatever_the_calendar_and_digits),
        cmocka_unit_test(test_log_lines_keep_their_colons),
        cmocka_unit_test(test_clocks_and_properties),
        cmocka_unit_test(test_dump_writers_and_kernel_threads_are_not_listed),
        cmocka_unit_test(test_eligibility_goes_by_uid),
        cmocka_unit_test(test_damaged_output_yields_only_what_lies_inside_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
