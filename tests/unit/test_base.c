#include "check.h"

#include "base/fault.h"
#include "base/file.h"
#include "base/intern.h"
#include "base/out_file.h"
#include "base/socket.h"
#include "base/table.h"
#include "base/text.h"
#include "base/units.h"
#include "base/wire.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

static void the_first_error_and_its_remedy_stay(void **state)
{
    (void)state;
    struct error err = {0};
    error_set(&err, ERROR_INPUT, "first");
    error_set(&err, ERROR_OUTPUT, "second");
    error_advise(&err, "For the second.");
    error_prefix(&err, "file");
    assert_int_equal(err.kind, ERROR_INPUT);
    assert_string_equal(err.cause, "file: first");
    assert_string_equal(err.remedy, "");
}

static void maps_and_pools_keep_every_key(void **state)
{
    (void)state;
    struct error err = {0};
    struct map map = {0};
    struct intern pool = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < 20000; i++) {
            uint64_t key = (uint64_t)i << 40;
            assert_int_equal(map_get_or_add(&map, key, pass ? 7 : i, &err), i);
            assert_int_equal(intern_add(&pool, bytes_of(&key, sizeof key), &err), i);
        }
    }
    assert_int_equal(map_get(&map, 1), NONE);
    assert_int_equal(intern_find(&pool, bytes_of_text("absent")), NONE);
    map_destroy(&map);
    intern_destroy(&pool);
}

static void amounts_need_their_units(void **state)
{
    (void)state;
    struct error err = {0};
    int64_t value;
    assert_true(size_parse("1.5MiB", &value, &err) && value == 1572864);
    assert_true(size_parse("64MB", &value, &err) && value == 64000000);
    assert_true(duration_parse("1.5m", &value, &err) && value == 90 * SECOND);
    assert_true(duration_parse("0", &value, &err) && value == 0);
    const char *bad[] = {"", "30", "-1s", "1e3s", "0x10s", "nans", "1,5s", "99999999999999h"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(duration_parse(bad[i], &value, &err));
}

static void labels_round_at_their_edges(void **state)
{
    (void)state;
    assert_string_equal(size_label(1023).text, "1023 B");
    assert_string_equal(size_label(MIB - 1).text, "1.00 MiB");
    assert_string_equal(size_change_label(-35247472).text, "-33.6 MiB");
    assert_string_equal(count_label(-123456).text, "-123,456");
    assert_string_equal(duration_label(7500 * MILLISECOND).text, "7.5 s");
    assert_string_equal(duration_label(MINUTE - 1).text, "1m 00s");
}

static void assert_converts(void (*convert)(struct buf *, struct bytes), struct bytes text,
                            const char *expected)
{
    struct buf out = {0};
    convert(&out, text);
    assert_string_equal(buf_text(&out), expected);
    buf_destroy(&out);
}

static void hostile_text_stays_text(void **state)
{
    (void)state;
    struct bytes text = bytes_of_text("<é&\"\x1b\n\xff\xed\xa0\x80");
    assert_converts(text_add_markup, text, "&lt;é&amp;&quot;�\n����");
    assert_converts(text_add_printable, text, "<é&\"\\x1b\\n����");

    struct buf out = {0};
    text_add_shell_word(&out, "a'; rm $x");
    assert_string_equal(buf_text(&out), "'a'\\''; rm $x'");
    buf_destroy(&out);
}

static void decode(struct buf *out, struct bytes text)
{
    struct error err = {0};
    assert_ok(text_decode(out, text, &err), &err);
}

static void saved_text_reads_like_clean_text(void **state)
{
    (void)state;
    assert_converts(decode, bytes_of_text("\xef\xbb\xbfx\r\ny\rz\r"), "x\ny\nz\n");
    assert_converts(decode, bytes_of("\xff\xfex\0\r\0\n\0\x3d\xd8\x00\xde", 12), "x\n😀");
    assert_converts(decode, bytes_of("\xfe\xff\0x\x65\xe5", 6), "x日");
}

static void text_is_neither_guessed_at_nor_repaired(void **state)
{
    (void)state;
    const struct bytes texts[] = {bytes_of("\0x\0y", 4), bytes_of("\xff\xfex\0y", 5),
                                  bytes_of("\xff\xfe\x3d\xd8x\0", 6)};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct buf out = {0};
        struct error err = {0};
        assert_false(text_decode(&out, texts[i], &err));
        assert_contains(err.cause, "UTF-16");
        buf_destroy(&out);
    }
}

static void only_a_star_is_special_in_a_pattern(void **state)
{
    (void)state;
    assert_true(text_matches_glob("int[][]", "int[][]"));
    assert_true(text_matches_glob("a.B[][]", "*[][]"));
    assert_true(text_matches_glob(".a/b?\\c", "*b?\\*"));
    assert_false(text_matches_glob("ab", "*a?"));
    assert_false(text_matches_glob("a", "[a]*"));
}

static void tables_align_by_columns(void **state)
{
    (void)state;
    struct table table = {0};
    table_add_column(&table, "NAME", ALIGN_LEFT);
    table_add_column(&table, "N", ALIGN_RIGHT);
    table_add_cell(&table, "日本語");
    table_printf(&table, "%d", 100);
    struct buf out = {0};
    table_write(&table, " ", &out);
    assert_string_equal(buf_text(&out), " NAME      N\n 日本語  100\n");
    buf_destroy(&out);
    table_destroy(&table);
}

static void wire_takes_padded_lengths_and_refuses_short_ones(void **state)
{
    (void)state;
    const char message[] = "\x0a\x82\x80\x80\x00hi";
    struct wire_field field = {0};
    for (size_t size = 1; size < sizeof message; size++) {
        struct wire in = wire_open(bytes_of(message, size));
        assert_int_equal(wire_next(&in, &field), size == sizeof message - 1);
        assert_int_equal(in.failed, size != sizeof message - 1);
    }
    assert_true(bytes_is(field.bytes, "hi"));
}

static bool write_file(const char *path, struct error *err)
{
    struct out_file out;
    bool ok = out_file_open(&out, path, err);
    for (int i = 0; ok && i < 3; i++)
        buf_add_repeated(&out.buf, 'x', 100000);
    ok = ok && out_file_commit(&out, err);
    out_file_destroy(&out);
    return ok;
}

static void an_output_appears_whole_or_not_at_all(void **state)
{
    (void)state;
    const char *path = scratch_path("out");
    struct error err = {0};
    for (long step = 1; step <= 3; step++) {
        error_clear(&err);
        fault_arm(FAULT_WRITE, step);
        assert_false(write_file(path, &err));
        assert_int_equal(err.kind, ERROR_OUTPUT);
        assert_int_not_equal(access(path, F_OK), 0);
    }
    error_clear(&err);
    struct buf content = {0};
    assert_ok(write_file(path, &err) && file_load(path, MIB, &content, &err), &err);
    assert_int_equal(content.size, 300000);
    buf_destroy(&content);
}

/* A listener that accepts nobody stops answering once its queue is full. */
static void a_connection_that_times_out_can_be_given_a_remedy(void **state)
{
    (void)state;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_true(listener >= 0 && bind(listener, (struct sockaddr *)&address, size) == 0 &&
                listen(listener, 1) == 0 &&
                getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    struct error err = {0};
    for (int i = 0; i < 16 && !error_is_set(&err); i++)
        stream_close(socket_connect_tcp("127.0.0.1", ntohs(address.sin_port),
                                        wait_for(50 * MILLISECOND, NULL), &err));
    close(listener);
    assert_int_equal(err.kind, ERROR_TIMEOUT);
    error_advise(&err, "Check the address.");
    assert_string_equal(err.remedy, "Check the address.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_error_and_its_remedy_stay),
        cmocka_unit_test(maps_and_pools_keep_every_key),
        cmocka_unit_test(amounts_need_their_units),
        cmocka_unit_test(labels_round_at_their_edges),
        cmocka_unit_test(hostile_text_stays_text),
        cmocka_unit_test(saved_text_reads_like_clean_text),
        cmocka_unit_test(text_is_neither_guessed_at_nor_repaired),
        cmocka_unit_test(only_a_star_is_special_in_a_pattern),
        cmocka_unit_test(tables_align_by_columns),
        cmocka_unit_test(wire_takes_padded_lengths_and_refuses_short_ones),
        cmocka_unit_test(an_output_appears_whole_or_not_at_all),
        cmocka_unit_test(a_connection_that_times_out_can_be_given_a_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
