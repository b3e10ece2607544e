"""heaplapse against the real traced, traced_probes, heapprofd, bridge and trace processor."""
import json
import os
import shutil
import signal
import subprocess
import sys
import unittest

from harness import HEAPLAPSE, PERFETTO, TIMEOUT, Case, needs_perfetto, sql
from linux_phone import LinuxPhone
from perfetto_daemons import (PRELOAD, Daemons, enter_private_network, error_statistics,
                              trace_processor)
from phone import APP, Phone, wait_until
from traced_client import find, inflated
from traced_contract import TracedContract
from tracegen import SECOND

needs_daemons = needs_perfetto("traced", "traced_probes", "trace_processor_shell")
needs_bridge = needs_perfetto("websocket_bridge")
needs_heapprofd = needs_perfetto(PRELOAD)

COUNTERS_ONLY = ("--no-native", "--no-java", "--counter-interval", "100ms")
PROGRAM = "interop-app"
BLOCK = 3000017  # above the sampling interval, so each counts exactly
# Leaks a block for each line of its input, and says so.
LEAKER = f"""
import ctypes, sys
print(flush=True)
for line in sys.stdin:
    ctypes.CDLL(None).malloc({BLOCK})
    print(flush=True)
"""


@needs_perfetto("traced", "traced_probes")
class Contract(TracedContract, Case):
    def setUp(self):
        super().setUp()
        self.connect = Daemons(self).connect


class WithProgram(Case):
    def setUp(self):
        super().setUp()
        self.daemons = Daemons(self)
        self.via = ("--via", f"unix:{self.daemons.socket}")
        self.trace, self.database = self.dir / "run.pftrace", self.dir / "run.db"
        (self.dir / PROGRAM).symlink_to(os.path.realpath(sys.executable))
        self.leaker = (self.dir / PROGRAM, "-c", LEAKER)

    def start_program(self, **env):
        self.program = self.start(*self.leaker, env=env, stdin=subprocess.PIPE,
                                  stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0)
        self.program.stdout.readline()

    def leak(self):
        self.program.stdin.write(b"\n")
        self.program.stdout.readline()


@needs_daemons
class RealTraced(WithProgram):
    def start_recording(self, *args):
        self.recorder = self.start(
            HEAPLAPSE, "record", PROGRAM, *self.via, *args, "-o", self.trace, "--poll", "100ms",
            "--format", "json", stdout=subprocess.PIPE)
        self.wait_for_line(lambda line: line["type"] == "progress")

    def wait_for_line(self, is_wanted):
        for line in map(json.loads, self.recorder.stdout):
            if is_wanted(line):
                return line
        self.fail("the recorder ended early")

    def stop_recording(self, exit=0):
        self.recorder.send_signal(signal.SIGINT)
        verdict = self.wait_for_line(lambda line: line["type"] == "verdict")
        self.assertEqual(self.recorder.wait(TIMEOUT), exit, verdict)
        self.assert_left_nothing_running()

    def assert_left_nothing_running(self):
        wait_until(lambda: self.daemons.recording_count() == 0, "traced to free the recording")

    def assert_agrees_with_trace_processor(self, statement):
        rows = [list(map(str, row)) for row in sql(self.database, statement)]
        self.assertEqual(trace_processor(self.trace, statement), rows)
        return rows

    def record_counters(self, *args):
        self.start_program()
        self.heaplapse("record", PROGRAM, *args, *COUNTERS_ONLY, "--system-memory",
                       "--duration", "1s", "-o", self.trace)
        self.assert_left_nothing_running()
        self.assertEqual(error_statistics(self.trace), [])
        (count, _), = self.assert_agrees_with_trace_processor(f"""
            SELECT count(*), CAST(max(value) AS INT) FROM counter
            JOIN process_counter_track track ON track.id = track_id JOIN process USING (upid)
            WHERE pid = {self.program.pid} AND track.name = 'mem.rss'""")
        self.assertGreater(int(count), 0)

    def test_counters_over_the_unix_socket(self):
        self.record_counters(*self.via)

    @needs_bridge
    def test_counters_through_the_bridge(self):
        self.record_counters("--via", self.daemons.start_bridge() + "/traced")

    def test_ps_lists_this_machines_processes(self):
        self.start_program()
        self.assertRegex(self.heaplapse("ps", *self.via).stdout,
                         rf"\b{self.program.pid}\b.*{PROGRAM}")

    def test_a_refusal_is_passed_on(self):
        self.start_program()
        self.daemons.connect().enable({1: {1: 4}, 22: "taken"})
        self.write("taken.pbtxt", 'buffers { size_kb: 64 } unique_session_name: "taken" '
                                  'data_sources { config { name: "linux.process_stats" } }')
        run = self.heaplapse("record", *self.via, "--config", "taken.pbtxt", "-o", self.trace,
                             exit=4)
        self.assertIn("(taken) already exists", run.stderr)

    def test_marks_show_in_trace_processor(self):
        self.start_program()
        self.start_recording(*COUNTERS_ONLY)
        for name in ("first", "second"):
            self.heaplapse("mark", name)
            self.wait_for_line(lambda line: line["type"] == "progress")
        self.stop_recording()
        self.assertEqual(error_statistics(self.trace), [])
        self.assertEqual(trace_processor(self.trace, """
            SELECT name FROM slice WHERE name IN ('first', 'second') AND ts BETWEEN
                (SELECT int_value FROM metadata WHERE name = 'tracing_started_ns') AND
                (SELECT int_value FROM metadata WHERE name = 'tracing_disabled_ns')
            ORDER BY ts"""), [["first"], ["second"]])

    def test_a_program_with_no_profiler_is_inconclusive(self):
        self.start_program()
        self.start_recording()
        self.stop_recording(exit=5)

    def leaked_blocks(self):
        (size,), = self.assert_agrees_with_trace_processor(
            f"SELECT sum(size) FROM heap_profile_allocation WHERE size % {BLOCK} = 0")
        return int(size) / BLOCK

    def record_leaks(self, *args):
        """The last blocks are leaked just before the stop, so only the final dump has them."""
        def has_a_dump(line):
            self.leak()
            return line["type"] == "progress" and any(heap["dumps"] for heap in line["heaps"])

        self.start_program(LD_PRELOAD=str(PERFETTO / PRELOAD))
        self.daemons.wait_for_data_source("android.heapprofd")
        self.start_recording("--dump-interval", "500ms", *args)
        self.wait_for_line(has_a_dump)
        self.heaplapse("mark", "attached")
        for _ in range(100):
            self.leak()
        self.stop_recording()
        self.assertEqual(error_statistics(self.trace), [])
        self.assertGreater(self.leaked_blocks(), 100)
        self.assert_agrees_with_trace_processor(
            "SELECT count(*), sum(size), sum(count) FROM heap_profile_allocation")

    @needs_heapprofd
    def test_a_native_heap_over_the_unix_socket(self):
        self.record_leaks()

    @needs_heapprofd
    def test_a_wrapped_command_is_profiled_from_its_start(self):
        self.heaplapse("record", PROGRAM, *self.via, "-o", self.trace, "--", "env",
                       f"LD_PRELOAD={PERFETTO / PRELOAD}", "PERFETTO_HEAPPROFD_BLOCKING_INIT=1",
                       *self.leaker, stdin="\n" * 10)
        self.assertEqual(error_statistics(self.trace), [])
        self.assertEqual(self.leaked_blocks(), 10)

    @needs_heapprofd
    @needs_bridge
    def test_a_native_heap_in_zstd_through_the_bridge(self):
        self.via = ("--via", self.daemons.start_bridge() + "/traced")
        self.record_leaks("--compression", "zstd")


@needs_perfetto("traced", "traced_probes", "perfetto", PRELOAD)
@unittest.skipUnless(shutil.which("toybox"), "no toybox")
class DetachedSession(WithProgram):
    def setUp(self):
        super().setUp()
        self.phone = LinuxPhone(self, self.daemons)
        self.start_program(LD_PRELOAD=str(PERFETTO / PRELOAD))
        self.daemons.wait_for_data_source("android.heapprofd")

    def detach(self, *args):
        self.heaplapse("record", PROGRAM, "--no-java", "--detach", *args)

    def leak_until(self, condition):
        wait_until(lambda: self.leak()
                   or condition(self.json("collect", "--list")["recordings"][0]),
                   "the recording")

    def collect(self, exit=0):
        """The times of the whole dumps since the start, and the live blocks in each."""
        self.heaplapse("collect", "-o", self.trace, exit=exit)
        self.assertEqual((self.daemons.recording_count(), self.phone.files()), (0, []))
        packets = inflated(find(self.trace.read_bytes(), 1))
        start, = (find(packet, 8)[0] for packet in packets if find(packet, 69, 2))
        return sql(self.database, f"SELECT ts - {start}, live_bytes / {BLOCK} FROM heap_dump "
                                  "WHERE whole ORDER BY ts")

    def test_it_is_bounded_and_collect_stops_it_with_a_final_dump(self):
        self.detach("--dump-interval", "0")
        self.assertEqual(self.daemons.state(6, 6), [7 * 24 * 3600 * 1000])
        self.leak_until(lambda found: found["state"] == "recording" and found["size_bytes"])
        for _ in range(20):
            self.leak()
        (_, blocks), = self.collect()
        self.assertGreaterEqual(blocks, 20)

    def test_its_last_dump_falls_between_its_duration_and_its_bound(self):
        for interval in ("2s", "0"):
            self.detach("--dump-interval", interval, "--duration", "3s")
            bound, = self.daemons.state(6, 6)
            self.leak_until(lambda found: found["state"] == "finished")
            last, blocks = self.collect()[-1]
            self.assertTrue(2.9 * SECOND <= last < bound * SECOND / 1000, (last, bound))
            self.assertGreater(blocks, 0)

    def test_one_that_traced_stopped_at_its_size_is_freed_and_keeps_its_dumps(self):
        self.detach("--dump-interval", "100ms", "--counter-interval", "0", "--compression", "none",
                    "--max-size", "64KiB")
        self.leak_until(lambda found: found["state"] == "finished")
        self.assertEqual(self.daemons.recording_count(), 1)
        self.assertGreater(len(self.collect(exit=5)), 0)
        self.assertIn(("max_size",), sql(self.database, "SELECT code FROM problem"))


@needs_daemons
class ReplayedPhone(Case):
    """What only a phone has, with the real bridge on the way or the trace processor at the end."""

    def record(self, *args, exit=0):
        self.heaplapse("record", APP, "-o", "run.pftrace", *args, exit=exit)
        self.trace = self.dir / "run.pftrace"
        self.assertEqual(error_statistics(self.trace), [])

    def dump_counts(self):
        (native, java), = trace_processor(self.trace, """
            SELECT (SELECT count(*) FROM heap_profile), (SELECT count(*) FROM heap_graph)""")
        return int(native), int(java)

    @needs_bridge
    def test_through_the_real_bridge_and_adb_server(self):
        enter_private_network()
        Phone(self, speed=50, patient=True).attach()
        self.record("--via", Daemons(self).start_bridge() + "/adb", "--duration", "41s")
        self.assertEqual(
            trace_processor(self.trace, "SELECT sum(size) FROM heap_profile_allocation"),
            [["35247472"]])

    def test_each_android_version(self):
        for android in (10, 11, 12, 14, 16):
            with self.subTest(android=android):
                phone = Phone(self, android=android, speed=50, patient=True)
                self.record(*phone.via("tcp"), "--duration", "15s", "--trace-only")
                native, java = self.dump_counts()
                self.assertGreaterEqual(native, 2)
                self.assertEqual(java > 0, android > 10)

    def test_a_late_process_of_the_package(self):
        phone = Phone(self, patient=True)
        phone.at("2s", "launch", f"{APP}:remote")
        self.record("--package", APP, *phone.via("tcp"), "--java-allocations", "--duration", "30s",
                    "--trace-only")
        self.assertEqual(trace_processor(self.trace, """
            SELECT DISTINCT name FROM heap_profile JOIN process USING (upid) ORDER BY name"""),
                         [[APP], [f"{APP}:remote"]])

    def test_a_link_that_comes_back(self):
        phone = Phone(self, patient=True, back_after="50ms")
        phone.at("5s", "unplug")
        self.record(*phone.via("tcp"), "--reconnect", "--duration", "40s", "--native-interval",
                    "2s", "--trace-only")
        (first, last), = trace_processor(self.trace, "SELECT min(ts), max(ts) FROM heap_profile")
        self.assertLess(int(first), phone.wait_for("unplugged")["ts"])
        self.assertGreater(int(last), phone.wait_for("plugged")["ts"])

    def test_a_file_pulled_from_the_phone(self):
        phone = Phone(self, speed=50, socket_refused=True)
        self.record(*phone.via("tcp"), "--duration", "25s", "--trace-only")
        self.assertEqual(self.dump_counts(), tuple(len(phone.events("dump", heap=heap))
                                                   for heap in ("native", "java")))

    def test_marks_dumps_on_demand_restarts_and_sleep(self):
        phone = Phone(self, speed=10, patient=True)
        phone.at("1s", "log", "heaplapse", "from the device")
        phone.at("2s", "suspend", "1m")
        phone.at("3s", "kill", APP, "crash")
        phone.at("3s", "launch", APP)
        recorder = self.start(HEAPLAPSE, "record", APP, *phone.via("tcp"), "-o", "run.pftrace",
                              "--java-interval", "1h", stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL)
        restarted = phone.wait_for("launched", count=2)["pid"]
        phone.wait_for("dump", heap="native", pid=restarted)
        self.heaplapse("mark", "from the host", "--dump")
        recorder.send_signal(signal.SIGINT)
        self.assertEqual(recorder.wait(TIMEOUT), 0)
        self.trace = self.dir / "run.pftrace"
        self.assertEqual(error_statistics(self.trace), [])
        self.assertEqual(self.dump_counts()[1], len(phone.events("dump", heap="java")))
        self.assertEqual(
            trace_processor(self.trace, "SELECT name FROM slice WHERE name GLOB 'from*'"),
            [["from the device"], ["from the host"]])
