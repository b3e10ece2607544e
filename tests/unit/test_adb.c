#include "check.h"

#include "adb/listing.h"
#include "adb/read_ahead.h"
#include "base/socket.h"

#include <sys/socket.h>

static const char listing[] =
    "R5CT10                 device usb:1-2.3 product:oriole model:Pixel_6 device:o transport_id:1\n"
    "(no serial number)     unauthorized usb:1-4 transport_id:2\n"
    "ZY22                   no permissions (user in plugdev group; are your udev rules wrong?); "
    "see [http://developer.android.com/tools/device.html] usb:2-1 transport_id:3\n"
    "[fe80::1]:5555         offline transport_id:4\n"
    "adb-R5CT10-a (2)._adb-tls-connect._tcp device model:Tab transport_id:5\n"
    "twin                   device 3-1 model:Twin transport_id:6\n"
    "twin                   device usb:3-2 model:Twin transport_id:7\n"
    "phone.lan:5555         napping transport_id:18446744073709551615\n";

static device_vec listing_of(const char *text)
{
    struct error err = {0};
    device_vec devices = {0};
    assert_ok(listing_parse(bytes_of_text(text), &devices, &err), &err);
    return devices;
}

static void serials_and_states_may_hold_spaces_and_colons(void **state)
{
    (void)state;
    static const struct device_info expected[] = {
        {"R5CT10", "device", "oriole", "Pixel_6", "o", "1-2.3", 1},
        {"(no serial number)", "unauthorized", .usb = "1-4", 2},
        {"ZY22", "no permissions", .usb = "2-1", 3},
        {"[fe80::1]:5555", "offline", .transport_id = 4},
        {"adb-R5CT10-a (2)._adb-tls-connect._tcp", "device", .model = "Tab", .transport_id = 5},
        {"twin", "device", .model = "Twin", .usb = "3-1", 6},
        {"twin", "device", .model = "Twin", .usb = "3-2", 7},
        {"phone.lan:5555", "napping", .transport_id = UINT64_MAX},
    };
    device_vec devices = listing_of(listing);
    assert_int_equal(devices.count, COUNT_OF(expected));
    assert_memory_equal(devices.at, expected, sizeof expected);
    vec_free(&devices);
}

static void a_selector_finds_one_device_and_is_then_pinned_to_it(void **state)
{
    (void)state;
    static const struct {
        const char *selector, *pinned_or_cause;
        enum error_kind kind;
    } cases[] = {
        {"R5CT10", "R5CT10"},
        {"model:Pixel_6", "R5CT10"},
        {"product:oriole", "R5CT10"},
        {"device:o", "R5CT10"},
        {"usb:1-4", "usb:1-4"},
        {"usb:3-2", "usb:3-2"},
        {"[fe80::1]", "[fe80::1]:5555"},
        {"tcp:phone.lan", "phone.lan:5555"},
        {"phone.lan:5556", "the device 'phone.lan:5556' is not attached", ERROR_GONE},
        {"model:", "the device 'model:' is not attached", ERROR_GONE},
        {"twin", "more than one device matches 'twin'", ERROR_DEVICE},
        {"", "more than one device is attached", ERROR_DEVICE},
    };
    device_vec devices = listing_of(listing);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err = {0};
        struct route route = {0};
        FIELD_SET(route.serial, bytes_of_text(cases[i].selector));
        bool found = listing_choose(&devices, &route, &err);
        assert_int_equal(err.kind, cases[i].kind);
        assert_string_equal(found ? route.serial : err.cause, cases[i].pinned_or_cause);
        if (!found)
            assert_contains(err.remedy, "R5CT10 (Pixel_6), usb:1-4 (unauthorized), ZY22 (no perm");
    }
    vec_free(&devices);
}

static void a_forbidden_device_is_chosen_only_for_want_of_another(void **state)
{
    (void)state;
    struct error err = {0};
    device_vec devices = listing_of("a no permissions; see [x]\nb device\n");
    assert_ptr_equal(listing_choose(&devices, &(struct route){0}, &err), &devices.at[1]);
    devices.count = 1;
    assert_false(device_check_ready(listing_choose(&devices, &(struct route){0}, &err), &err));
    assert_int_equal(err.kind, ERROR_DENIED);
    assert_contains(err.remedy, "udev");
    vec_free(&devices);
}

static void mangled_descriptions_leave_terminated_texts(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        struct error err = {0};
        size_t size = random_below(&seed, sizeof listing);
        char *text = mem_resize(NULL, size + !size, 1, &err); /* no NUL, so that overruns show */
        memcpy(text, listing, size);
        for (char *end; round % 2 && (end = memchr(text, '\n', size));)
            *end = '_';
        for (int i = 0; size && i < 20; i++)
            text[random_below(&seed, size)] = " \n\0:;=\xff"[random_below(&seed, 7)];

        device_vec devices = {0};
        struct connection connection = {0};
        assert_ok(listing_parse(bytes_of(text, size), &devices, &err), &err);
        banner_parse(bytes_of(text, size), &connection);
        assert_ok(vec_push(&devices, connection.info, &err), &err);
        for (size_t i = 0; i < devices.count; i++) {
            assert_non_null(memchr(devices.at[i].serial, 0, sizeof devices.at[i].serial));
            assert_non_null(memchr(devices.at[i].state, 0, sizeof devices.at[i].state));
        }
        vec_free(&devices);
        free(text);
    }
}

static void variable_set(const char *name, const char *value)
{
    assert_int_equal(setenv(name, value ? value : "", true), 0);
}

static void routes_read_back_as_they_are_typed(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"usb", "usb"},
        {"tcp:phone", "tcp:phone:5555"},
        {"tcp:[::1]:65535", "tcp:[::1]:65535"},
        {"ws://localhost/adb", "ws://localhost:8037/adb"},
        {"ws://[::1]:1/traced", "ws://[::1]:1/traced"},
        {"unix:@a b:c", "unix:@a b:c"},
        {"", "--via : there is no such route"},
        {"wss://host/adb", "--via wss://host/adb: there is no such route"},
        {"tcp:", "--via tcp:: the host is missing or malformed"},
        {"tcp:a:", "--via tcp:a:: the port must be a number from 1 to 65535"},
        {"tcp:a:65536", "--via tcp:a:65536: the port must be a number from 1 to 65535"},
        {"tcp:[::1]80", "--via tcp:[::1]80: the port must be a number from 1 to 65535"},
        {"ws://a\r\nb/adb", "--via ws://a\r\nb/adb: the host is missing or malformed"},
        {"ws://a:1/adb/", "--via ws://a:1/adb/: the path must be /adb or /traced"},
        {"unix:", "--via unix:: the socket's path is missing"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err = {0};
        struct route route;
        bool ok = route_parse(&route, cases[i][0], NULL, &err);
        struct route_label label = route_label(&route);
        assert_string_equal(ok ? label.text : err.cause, cases[i][1]);
    }
}

static void adbs_variables_locate_the_server(void **state)
{
    (void)state;
    static const struct {
        const char *socket, *address, *port, *expected;
    } cases[] = {
        {NULL, NULL, NULL, "127.0.0.1:5037"},
        {NULL, "::1", "9", "[::1]:9"},
        {"tcp:7", "ignored", "9", "127.0.0.1:7"},
        {"tcp:lab", NULL, NULL, "lab:5037"},
        {"tcp:lab:7", NULL, "nonsense", "lab:7"},
        {"localfilesystem:/run/adb", NULL, NULL, "/run/adb"},
        {"localabstract:adb", NULL, NULL, "@adb"},
        {"vsock:1:2", NULL, NULL, "ADB_SERVER_SOCKET=vsock:1:2: this kind of socket is not"},
        {NULL, NULL, "0", "ANDROID_ADB_SERVER_PORT=0: the port must be"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err = {0};
        struct route route;
        variable_set("ADB_SERVER_SOCKET", cases[i].socket);
        variable_set("ANDROID_ADB_SERVER_ADDRESS", cases[i].address);
        variable_set("ANDROID_ADB_SERVER_PORT", cases[i].port);
        if (route_parse(&route, NULL, NULL, &err))
            assert_string_equal(address_label(&route.address).text, cases[i].expected);
        else
            assert_contains(err.cause, cases[i].expected);
    }
}

static void a_serial_applies_where_there_is_a_choice(void **state)
{
    (void)state;
    struct error err = {0};
    struct route route;
    variable_set("ANDROID_SERIAL", "from-variable");
    assert_ok(route_parse(&route, "usb", NULL, &err), &err);
    assert_string_equal(route.serial, "from-variable");
    assert_ok(route_parse(&route, "usb", "from-flag", &err), &err);
    assert_string_equal(route.serial, "from-flag");
    assert_ok(route_parse(&route, "tcp:a:1", NULL, &err), &err);
    assert_ok(route_parse(&route, "tcp:a:1", "a:1", &err), &err);
    assert_false(route_parse(&route, "tcp:a:1", "b:1", &err));
    assert_int_equal(err.kind, ERROR_USAGE);
}

static void reading_ahead_gives_up_on_the_reader_but_never_blocks_the_sender(void **state)
{
    (void)state;
    static uint8_t data[4 * MIB];
    struct error err = {0};
    struct wait wait = wait_for(MINUTE, NULL);
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    struct stream *sender = socket_adopt(ends[0], &err);
    struct stream *reader = read_ahead_start(socket_adopt(ends[1], &err), MIB, &err);
    assert_ok(stream_write(sender, bytes_of(data, sizeof data), wait, &err), &err);

    assert_in_range(stream_read(reader, data, sizeof data, wait, &err), MIB / 2, MIB);
    assert_int_equal(stream_read(reader, data, sizeof data, wait, &err), -1);
    assert_contains(err.cause, "were left unread");
    stream_close(reader);
    stream_close(sender);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(serials_and_states_may_hold_spaces_and_colons),
        cmocka_unit_test(a_selector_finds_one_device_and_is_then_pinned_to_it),
        cmocka_unit_test(a_forbidden_device_is_chosen_only_for_want_of_another),
        cmocka_unit_test(mangled_descriptions_leave_terminated_texts),
        cmocka_unit_test(routes_read_back_as_they_are_typed),
        cmocka_unit_test(adbs_variables_locate_the_server),
        cmocka_unit_test(a_serial_applies_where_there_is_a_choice),
        cmocka_unit_test(reading_ahead_gives_up_on_the_reader_but_never_blocks_the_sender),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
