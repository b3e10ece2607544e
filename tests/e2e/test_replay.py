"""The replay device itself: other tests are only as good as it is."""
import hashlib
import socket

from harness import DATA, Case
from phone import APP, AdbServer, Phone
from traced_client import Traced, fields, find, inflated
from traced_contract import COUNTERS, TracedContract
from tracegen import SECOND, message

TRACES = "/data/misc/perfetto-traces/"


def heapprofd(options=None, every_ms=2000):
    return {1: {1: "android.heapprofd",
                105: {1: 4096, 2: APP, 6: {5: every_ms, 6: every_ms}, **(options or {})}}}


def java(options=None):
    return {1: {1: "android.java_hprof", 110: {1: APP, **(options or {})}}}


def config(*sources, more=None):
    return {1: {1: 65536}, 2: list(sources), 23: 100000, **(more or {})}


def dumps(packets):
    return [fields(dump) for dump in find(packets, 37, 5)]


def live_bytes(dump):
    return sum(find(dump[2], 2)) - sum(find(dump[2], 3))


def java_dump_pids(packets):
    return [find(graph, 1)[0] for graph in find(packets, 56) if not any(find(graph, 5))]


def payload_of(frames):
    """Of short binary frames, which may be cut anywhere."""
    if not frames:
        return b""
    assert frames[0] == 0x82
    return frames[2:2 + frames[1]] + payload_of(frames[2 + frames[1]:])


class Contract(TracedContract, Case):
    def setUp(self):
        super().setUp()
        self.phone = Phone(self, DATA / "gallery-leak.pftrace", speed=10, perfetto=58)

    def connect(self):
        return Traced(self, self.phone.socket)


class Playing(Case):
    """Device time moves only when a test says so."""

    def begin(self, settings, **phone):
        self.phone = Phone(self, speed=0, stop_time="1ms", **phone)
        self.traced = Traced(self, self.phone.socket)
        self.traced.enable(settings)

    def advance(self, time):
        self.phone.do("advance", time)
        self.phone.state()

    def finish(self, after):
        self.advance(after)
        self.traced.stop()
        return self.traced.read()

    def test_the_last_dump_is_the_tapes_at_any_interval(self):
        for every_ms, count in ((2000, 21), (15000, 3)):
            self.begin(config(heapprofd(every_ms=every_ms)))
            played = dumps(self.finish("41s"))
            self.assertEqual((len(played), live_bytes(played[-1])), (count, 35247472))

    def test_a_looping_tape_never_counts_backwards(self):
        self.begin(config(heapprofd(every_ms=1800000)), loop=True)
        totals = [sum(find(dump[2], 2)) for dump in dumps(self.finish("8h"))]
        self.assertEqual((len(totals), totals), (16, sorted(set(totals))))

    def test_android_10_dumps_on_flush_and_later_ones_on_the_stop(self):
        for android, on_flush, on_stop in ((10, 1, 0), (11, 0, 1)):
            self.begin(config(heapprofd(every_ms=0)), android=android)
            self.advance("3s")
            self.traced.call("Flush")
            self.assertEqual(len(dumps(self.traced.read())), on_flush)
            self.traced.call("DisableTracing")
            self.traced.wait(self.traced.enabling)
            self.assertEqual(len(dumps(self.traced.read())), on_stop)

    def test_the_final_dump_comes_after_the_reply_to_disable_tracing(self):
        self.begin(config(heapprofd(every_ms=0)))
        self.phone.set(stop_time="1h")
        self.advance("3s")
        self.traced.call("DisableTracing")
        self.assertEqual(dumps(self.traced.read()), [])

    def test_traced_compresses_from_android_15(self):
        for android, expected in ((14, False), (15, True)):
            self.begin({**COUNTERS, 24: 1}, android=android)
            self.assertEqual(bool(find(self.finish("1s"), 50)), expected)

    def test_buffer_names_count_only_from_v54(self):
        source = {1: {1: "android.packages_list", 11: "second"}}
        for version, written in ((50, [True, False]), (54, [False, True])):
            self.begin({1: [{1: 64}, {1: 64, 7: "second"}], 2: source}, perfetto=version)
            self.assertEqual([1 in stats for stats in self.traced.buffer_stats()], written)

    def test_java_dumps_twice_with_no_phase_and_never_at_the_stop(self):
        self.begin(config(java({3: {2: 10000}})))
        self.assertEqual(java_dump_pids(self.finish("15s")), [self.phone.pid()] * 3)

    def test_two_java_sessions_double_a_dump_or_lose_it_by_android(self):
        for android, counts in ((11, [2, 1]), (13, [1, 1]), (14, [1, 0])):
            self.begin(config(java()), android=android)
            second = Traced(self, self.phone.socket)
            second.enable(config(java()))
            self.assertEqual([len(java_dump_pids(packets))
                              for packets in (self.finish("1s"), second.read())], counts)
            self.assertEqual(len(self.phone.events("violation")), 1)

    def test_a_pid_alone_gives_a_java_dump_from_android_12(self):
        for android, count in ((11, 0), (12, 1)):
            self.phone = Phone(self, speed=0, android=android)
            self.traced = Traced(self, self.phone.socket)
            self.traced.enable(config(java({1: [], 2: self.phone.pid()})))
            self.assertEqual(len(java_dump_pids(self.finish("1s"))), count)

    def test_only_names_follow_a_restart_and_java_only_from_android_13(self):
        for android, follows in ((12, False), (13, True)):
            self.begin(config(heapprofd(), java({3: {1: 4000, 2: 4000}})), android=android)
            old = self.phone.pid()
            self.advance("1s")
            self.phone.do("kill", APP, "lmk")
            new = self.phone.do("launch", APP)
            packets = self.finish("3.5s")
            self.assertEqual([(dump[1], dump[3], dump[6]) for dump in dumps(packets)],
                             [([old], [0], [1])] + [([new], [1], [])] * 3)
            self.assertEqual(java_dump_pids(packets), [old, new] if follows else [old])

    def test_an_out_of_memory_error_fires_the_trigger(self):
        trigger = {1: 1, 2: {1: "com.android.telemetry.art-outofmemory", 3: 500}, 3: 60000}
        self.begin(config({1: {1: "android.java_hprof.oom", 110: {1: "*"}}}, more={17: trigger}))
        pid = self.phone.pid()
        self.phone.do("kill", APP, "oom")
        self.advance("1s")
        self.traced.wait(self.traced.enabling)
        self.assertEqual(java_dump_pids(self.traced.read()), [pid])

    def test_causes_of_an_empty_profile(self):
        for settings in ({"profileable": False}, {"running": False}, {"fault": "frozen"}):
            self.begin(config(heapprofd(), java()), **settings)
            packets = self.finish("3s")
            self.assertEqual(find(packets, 37) + find(packets, 56), [], settings)

    def test_a_fault_ends_the_profile_with_its_flag(self):
        for fault, flag in (("overrun", 7), ("corrupt", 8), ("guardrail", 10), ("timeout", 14)):
            self.begin(config(heapprofd()), fault=fault)
            self.assertEqual([dump[flag] for dump in dumps(self.finish("9s"))], [[], [1]])

    def test_a_rival_keeps_the_process(self):
        phone = self.phone = Phone(self, speed=0)
        phone.do("rival", APP)
        phone.wait_for("attached")
        self.traced = Traced(self, phone.socket)
        self.traced.enable(config(heapprofd()))
        self.assertEqual([dump[4] for dump in dumps(self.finish("5s"))], [[1]])

    def test_a_sampling_interval_of_zero_crashes_an_old_app(self):
        self.begin(config(heapprofd({1: 0})), android=11)
        self.advance("1s")
        self.assertEqual(len(self.phone.events("killed", reason="native_crash")), 1)
        self.assertEqual(len(self.phone.events("violation")), 1)

    def test_sleep_moves_boottime_alone(self):
        self.begin({**COUNTERS, 3: 5000})
        self.phone.do("suspend", "1m")
        self.advance("4s")
        self.assertEqual(self.phone.state()["recordings"][0]["state"], "started")
        before, after = [dict(zip(find(clocks, 1, 1), find(clocks, 1, 2)))
                         for clocks in find(self.traced.read(), 6)]
        self.assertEqual((after[6] - before[6], after[4] - before[4]), (60 * SECOND, 0))

    def test_a_flood_passes_through_a_small_buffer_whole(self):
        self.begin({1: {1: 2048}, 2: java()}, flood="20MiB")
        size = 0
        while size < 20 * 2**20:
            size += sum(map(len, self.traced.read()))
        self.assertEqual(self.phone.state()["recordings"][0]["buffers"][0]["lost_chunks"], 0)

    def test_a_reader_that_stalls_is_dropped(self):
        self.begin(config(java()), stall="50ms")
        self.traced.send("ReadBuffers")
        self.phone.wait_for("stalled")
        self.phone.wait_for("freed")

    def test_a_cut_ends_the_connection_in_mid_frame(self):
        self.begin(COUNTERS)
        self.phone.set(cut_at=self.phone.state()["steps"] + 2, back_after="1ms")
        self.assertRaises(EOFError, self.traced.read)
        self.phone.wait_for("plugged")
        self.assertEqual(self.phone.state()["recordings"], [])


class WithRealAdb(Case):
    def test_a_key_needs_the_dialog_once_and_then_signs(self):
        phone = Phone(self, auth="rsa", dialog="never")
        phone.attach("unauthorized")
        phone.wait_for("dialog")
        phone.do("accept")
        phone.wait_for("authorized", by="dialog")
        phone.do("unplug")
        phone.plug()
        self.assertEqual(phone.adb("shell", "getprop ro.build.version.sdk").stdout, b"36\n")
        self.assertEqual(len(phone.events("dialog")), 1)
        self.assertTrue(phone.events("authorized", by="signature"))
        self.assertEqual(phone.events("violation"), [])

    def test_the_shell_and_file_transfer(self):
        phone = Phone(self, max_payload=4096)
        run = phone.adb("shell", "echo 'a; b' \"c\"; pidof nothing || nothing")
        self.assertEqual((run.stdout, run.returncode), (b"a; b c\n", 127))
        self.assertIn(b"not found", run.stderr)
        self.assertEqual(phone.adb("exec-out", "pidof", APP).stdout, b"%d\n" % phone.pid())

        sent, remote = DATA / "gallery.debug", "/data/local/tmp/file"
        phone.adb("push", sent, remote, check=True)
        phone.adb("pull", remote, "pulled", check=True)
        self.assertEqual((self.dir / "pulled").read_bytes(), sent.read_bytes())
        self.assertEqual(phone.adb("shell", "sha256sum /data/local/tmp/f*").stdout.decode(),
                         f"{hashlib.sha256(sent.read_bytes()).hexdigest()}  {remote}\n")

        self.assertEqual(phone.events("violation"), [])
        self.assertEqual(phone.adb("shell", "echo $(reboot)").returncode, 2)
        self.assertEqual(len(phone.events("violation")), 1)

    def test_the_perfetto_command_records_to_a_file(self):
        phone = Phone(self, speed=0, socket_refused=True)
        pid = phone.adb("shell", f"perfetto -c - -o {TRACES}run -d", check=True,
                        input=message(config(heapprofd(), more={8: True, 24: 1}))).stdout.strip()
        phone.do("advance", "5s")
        self.assertIn(pid + b" perfetto -c -", phone.adb("shell", "ps -A -o PID,ARGS").stdout)
        phone.adb("shell", "kill", "-TERM", pid, check=True)
        phone.wait_for("freed")
        self.assertEqual(len(dumps(inflated(find(phone.file(TRACES + "run"), 1)))), 3)

    def test_a_pulled_cable_ends_the_perfetto_command_but_no_detached_session(self):
        phone = Phone(self, speed=0)
        for how in ("-d", "--detach=kept"):
            phone.adb("shell", f"perfetto -c - -o {TRACES}run{how} {how}", check=True,
                      input=message({**COUNTERS, 3: 60000, 8: True}))
        phone.do("unplug")
        self.assertEqual([left["owner"] for left in phone.state()["recordings"]], ["detached"])


class Bridge(Case):
    def test_it_answers_as_the_real_bridge_did(self):
        # Byte for byte, but for the headers that only a browser reads.
        phone = Phone(self, adb_server=AdbServer.of(self).port)
        talks = {}
        for line in (DATA / "bridge-wire.tsv").read_text().splitlines():
            name, _, data = line.split("\t")
            talks.setdefault(name, []).append(b"".join(
                part for part in bytes.fromhex(data).splitlines(keepends=True)
                if not part.startswith((b"Access-Control-", b"Vary:"))))
        del talks["traced-bind"][2:]  # our method ids differ on purpose
        for name, talk in talks.items():
            with socket.create_connection(("127.0.0.1", phone.bridge_port), 60) as bridge, \
                    bridge.makefile("rb") as replies:
                bridge.sendall(talk[0])
                self.assertEqual(replies.read(len(talk[1])), talk[1], name)
                if talk[2:]:
                    bridge.sendall(talk[2])
                    self.assertEqual(payload_of(replies.read()), payload_of(talk[3]), name)
