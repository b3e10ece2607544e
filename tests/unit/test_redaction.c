/* What a self-test's file keeps of a device's replies, and what it must not. */
#include "check.h"
#include "cli/doctor/redaction.h"

static int set_up(void **state)
{
    static struct redaction redaction;
    struct package packages[] = {{"android"}, {"my.app"}, {"java.lang.quiz"}, {"notes.db"}};
    struct process processes[] = {{7, 1, 10001, "my.app:sync"}, {8, 1, 10002, "torrentd"}};
    redaction = (struct redaction){0};
    redaction_keep_app(&redaction, "my.app:sync");
    redaction_learn_processes(&redaction, &(struct process_list){{processes, COUNT_OF(processes)},
                                                                 {packages, COUNT_OF(packages)}});
    const char *secrets[] = {"R5CT10", "R5CT10:5555", "1", ""};
    for (size_t i = 0; i < COUNT_OF(secrets); i++)
        redaction_hide(&redaction, bytes_of_text(secrets[i]));
    *state = &redaction;
    return 0;
}

static int tear_down(void **state)
{
    redaction_destroy(*state);
    return 0;
}

/* NULL for `expected` means that all of it stays. */
static void assert_reply(void **state, const char *command, const char *reply, const char *expected)
{
    struct buf out = {0};
    redact_reply(*state, command, bytes_of_text(reply), "", &out);
    assert_string_equal(buf_text(&out), expected ? expected : reply);
    buf_destroy(&out);
}

static void test_names_that_may_be_of_other_apps_are_hidden(void **state)
{
    const char *cases[][2] = {
        {"stop my.app due to com.bank.\n", "stop my.app due to <hidden>.\n"},
        {"[my.app.pro, my.apple, x.my.app]\n", "[<hidden>, <hidden>, <hidden>]\n"},
        {"cmp=com.bank/.Loans$Late p=a.b:vault\n", "cmp=<hidden> p=<hidden>\n"},
        {"/data/app/com.bank-Zq==/x\n", "/data/app/<hidden>==/x\n"},
        {"java.lang.quiz notes.db torrentd:x\n", "<hidden> <hidden> <hidden>\n"},
        {"heapprofd.enable.com.bank com.bank.db\n", "<hidden> <hidden>\n"},
        {"\xff\033com.bank\r\n", "\xef\xbf\xbd\\x1b<hidden>\\x0d\n"},
        {"my.app/.Main my.app:sync java.lang.Error android producer.cc:9 v49.0 12.5\n", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_reply(state, "dumpsys", cases[i][0], cases[i][1]);
}

static void test_serials_are_hidden_in_any_case_and_inside_words(void **state)
{
    assert_reply(state, "cat", "adb-r5ct10x R5CT10:5555 12 21 -s 1",
                 "adb-<hidden>x <hidden> 12 21 -s <hidden>\n");
}

static void test_only_listed_properties_stay(void **state)
{
    assert_reply(state, "getprop",
                 "[ro.build.fingerprint]: [a/b:14/V14.0.TKX/R5CT10:user]\n"
                 "[gsm.imei]: [35693803]\n[two.lines]: [Dana\nSmith]\n[ro.zygote.x]: [y]\n\n"
                 "[libc.debug.malloc.program]: [com.bank]\n",
                 "[ro.build.fingerprint]: [a/b:14/V14.0.TKX/<hidden>:user]\n"
                 "[libc.debug.malloc.program]: [<hidden>]\n<5 more lines>\n");
}

static void test_other_processes_keep_only_their_numbers(void **state)
{
    assert_reply(state, "ps -A", "  PID PPID NAME\n 5 2 zygote64\n 9 5 my.app:new\n", NULL);
    assert_reply(state, "ps -A",
                 " 6 5 ssh 10.0.0.2 dana\n 6 5 4chan\n 6 5 initiator\nu0_a7 6 bank\n",
                 " 6 5 <hidden>\n 6 5 <hidden>\n 6 5 <hidden>\n<hidden>\n");
}

static void test_the_log_keeps_the_words_of_the_app_and_the_profilers(void **state)
{
    assert_reply(state, "ps -A", " 9 5 my.app\n", NULL);
    assert_reply(state, "logcat -d",
                 "--------- beginning of main\n 12.500 7 7 E libc: a\n 12.500 9 9 E libc: b\n"
                 " 12.500 44 44 E perfetto: c\n 12.500 3 3 I lmkd: Kill 'my.app' (9)\n",
                 NULL);
    assert_reply(state, "logcat -d",
                 " 12.500 8 8 E AndroidRuntime: Dana's PIN\n 12.500 8 8 E perfettos: Dana\n"
                 "02-03 04:05:06.700 8 8 E AndroidRuntime: Dana\nDana\n",
                 " 12.500 8 8 <hidden>\n 12.500 8 8 <hidden>\n"
                 "02-03 04:05:06.700 8 8 <hidden>\n<hidden>\n");
}

/* Each copy has its exact size, so that a sanitizer sees any read beyond it. */
static void test_no_surroundings_let_a_name_or_a_serial_through(void **state)
{
    static const char *const pieces[] = {"com.bank", "r5Ct10", "my.app", " ",    "\n",
                                         ".",        ":",      "/",      "7",    "x",
                                         "[",        "]",      "-",      "\xff", "PID "};
    static const char *const commands[] = {"getprop", "ps -A", "logcat -d", "dumpsys"};
    uint64_t seed = 1;
    for (size_t round = 0; round < 20000; round++) {
        struct buf text = {0}, out = {0};
        for (size_t i = 1 + random_below(&seed, 8); i > 0; i--)
            buf_add_text(&text, pieces[random_below(&seed, COUNT_OF(pieces))]);
        uint8_t *copy = malloc(MAX_OF(text.size, 1));
        assert_non_null(copy);
        memcpy(copy, buf_text(&text), text.size);
        redact_reply(*state, commands[round % 4], bytes_of(copy, text.size), "", &out);
        if (strstr(buf_text(&out), "bank") || strstr(buf_text(&out), "r5Ct10"))
            fail_msg("%s became %s", buf_text(&text), buf_text(&out));
        free(copy);
        buf_destroy(&text);
        buf_destroy(&out);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_names_that_may_be_of_other_apps_are_hidden),
        TEST(test_serials_are_hidden_in_any_case_and_inside_words),
        TEST(test_only_listed_properties_stay),
        TEST(test_other_processes_keep_only_their_numbers),
        TEST(test_the_log_keeps_the_words_of_the_app_and_the_profilers),
        TEST(test_no_surroundings_let_a_name_or_a_serial_through),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
