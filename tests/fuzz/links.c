/* What traced, an adb server, adbd and the bridge may send. The input is all that they say. */
#include "fuzz.h"
#include "peer.h"

#include "adb/shell.h"
#include "adb/sync.h"
#include "adb/websocket.h"
#include "record/android/processes.h"
#include "record/traced/session.h"

#include <assert.h>

static struct route route_of(enum route_kind kind)
{
    return (struct route){kind, {"peer.invalid", 1}};
}

/* No wait lasts, since the peer hangs up when it has said everything. */
static struct wait patiently(void)
{
    return wait_for(MINUTE, NULL);
}

static size_t some_piece_size(struct bytes input)
{
    return 1 + input.size % 61;
}

static bool take_packet(void *list, struct bytes bytes, struct error *err)
{
    struct packet packet;
    return !packet_parse(&packet, bytes) || process_list_add_packet(list, &packet, err);
}

static void take_arming(void *list)
{
    (void)list;
}

bool fuzz_ipc(struct bytes input, struct error *err)
{
    static struct tracecfg config;
    if (!config.message)
        tracecfg_build_scan(&config, &(struct tracecfg_device){0}, err);

    peer_play(input, PEER_ONE_TURN, some_piece_size(input));
    struct route route = route_of(ROUTE_UNIX);
    struct process_list list = {0};
    struct session_plan plan = {&config, .read_period = HOUR, .patience = HOUR};
    struct session_listener listener = {&list, .armed = take_arming, .packet = take_packet};
    struct session_result result;
    struct device *device = device_open(&route, patiently(), err);
    bool ok = device && session_run(device, &plan, &listener, &result, err);
    device_close(device);
    process_list_destroy(&list);
    return ok;
}

/* Each service gets its try, whatever became of the others. */
static void use_services(struct device *device, struct error *err)
{
    struct error failures[3] = {0};
    struct shell_result result;
    struct sync_status status;
    struct buf file = {0};
    shell_run(device, "id", bytes_of_text(""), patiently(), &result, &failures[0]);
    sync_stat(device, "/file", patiently(), &status, &failures[1]);
    sync_pull(device, "/file", &file, NULL, &failures[2]);
    for (size_t i = 0; i < COUNT_OF(failures); i++)
        if (error_is_set(&failures[i]))
            error_copy(err, &failures[i]);
    shell_result_destroy(&result);
    buf_destroy(&file);
}

static bool use_device(enum route_kind kind, struct error *err)
{
    struct route route = route_of(kind);
    /* With under a second to go, nobody waits for a device that is still "connecting". */
    struct wait wait = kind == ROUTE_SERVER ? wait_for(SECOND, NULL) : patiently();
    struct device *device = device_open(&route, wait, err);
    if (device)
        use_services(device, err);
    device_close(device);
    return !error_is_set(err);
}

bool fuzz_adb_server(struct bytes input, struct error *err)
{
    peer_play(input, PEER_TURN_PER_CONNECTION, some_piece_size(input));
    return use_device(ROUTE_SERVER, err);
}

/* Its threads race the peer, so how far the services get can differ from run to run. */
bool fuzz_adbd(struct bytes input, struct error *err)
{
    peer_play(input, PEER_TURN_PER_OPEN, some_piece_size(input));
    return use_device(ROUTE_TCP, err);
}

static bool read_frames(struct bytes input, size_t piece_size, struct buf *out, struct error *err)
{
    static const uint8_t nonce[16];
    struct route route = route_of(ROUTE_BRIDGE_TRACED);
    peer_play(input, PEER_ONE_TURN, piece_size);
    struct stream *stream = peer_connect();
    if (websocket_upgrade(stream, &route, nonce, patiently(), err) &&
        (stream = websocket_frames(stream, err))) {
        char data[100];
        for (ssize_t size; (size = stream_read(stream, data, sizeof data, patiently(), err)) > 0;)
            buf_add(out, data, (size_t)size);
    }
    stream_close(stream);
    return !error_is_set(err);
}

/* How the bytes are cut must change nothing. */
bool fuzz_websocket(struct bytes input, struct error *err)
{
    struct buf at_once = {0}, in_pieces = {0};
    bool ok = read_frames(input, SIZE_MAX, &at_once, err);
    bool ok_in_pieces = read_frames(input, some_piece_size(input), &in_pieces, &(struct error){0});
    assert(ok == ok_in_pieces && bytes_equal(buf_bytes(&at_once), buf_bytes(&in_pieces)));
    buf_destroy(&at_once);
    buf_destroy(&in_pieces);
    return ok;
}
