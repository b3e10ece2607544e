"""`record` from start to verdict, against the replay device."""
import os
import pty
import re
import signal
import subprocess

from harness import HEAPLAPSE, needs_perfetto, sql
from perfetto_daemons import error_statistics
from phone import APP, ROUTES, Phone, wait_until
from recording import TRACE, RecordingCase
from traced_client import fields, find

QUICK = ("--duration", "5s", "--dump-interval", "2s", "--no-java")


class WholeRecordings(RecordingCase):
    def test_a_recording_gives_a_trace_a_database_and_a_report(self):
        phone = Phone(self, speed=100, patient=1)
        run = self.heaplapse("record", APP, *phone.via("adb"), "-o", TRACE, "--duration", "45s",
                             "--java-interval", "20s", "--poll", "50ms")
        self.assertRegex(run.stdout, r"nothing was lost\n.*\n +native +5 +5 +0\n +java +4 +4 +0\n")
        self.assertRegex(run.stderr, r"recording \d+ s of 45 s, .* buffers: process_stats \d+%")
        self.assertNotIn("\033", run.stderr)
        self.assertTrue((self.dir / "run.html").read_text().startswith("<!doctype html>"))
        self.assertEqual(
            sql(self.dir / "run.db", "SELECT process, live_bytes FROM heap_dump "
                "WHERE heap = 'native' ORDER BY dump DESC LIMIT 1"), [(APP, 35247472)])
        question = "SELECT count(DISTINCT graph_sample_ts) AS dumps FROM heap_graph_object"
        self.assertEqual(sql(self.dir / "run.db", question), [(1,)])
        self.assertEqual(self.json("query", "run.db", question), [{"dumps": 4}])
        facts = dict(sql(self.dir / "run.db", "SELECT * FROM fact"))
        self.assertEqual(facts["device_serial"], phone.serial)
        self.assertEqual((phone.state()["recordings"], phone.events("violation")), ([], []))

    def test_every_route_records_the_same_dumps(self):
        for seed, route in enumerate(ROUTES):
            with self.subTest(route):
                phone = Phone(self, speed=50, seed=seed, slice="100B")
                verdict = self.record(phone, *QUICK, via=route)
                self.assertEqual((verdict.dumps(), verdict["problems"]), ({"native": 3}, []))
                phone.detach()

    def test_the_config_sent_is_the_one_that_config_prints(self):
        phone = Phone(self, speed=50)
        self.record(phone, *QUICK)
        printed = self.heaplapse("config", APP, *QUICK, "--format", "binary", binary=True).stdout
        self.assertIn(printed, phone.configs())

    def test_a_users_config_is_sent_as_it_is_and_names_the_app(self):
        self.heaplapse("config", APP, *QUICK, "--format", "binary", "-o", "own.pb")
        phone = Phone(self, speed=50)
        verdict = self.record(phone, "--config", "own.pb", app=())
        self.assertIn((self.dir / "own.pb").read_bytes(), phone.configs())
        self.assertEqual(verdict.dumps(), verdict.dumps("expected_dumps"))

    def test_each_android_keeps_its_final_dumps_when_stopped(self):
        for android in (10, 11, 12, 16):
            with self.subTest(android):
                run = self.begin(Phone(self, android=android), "--dump-interval", "0")
                run.wait_for("state", state="recording")
                dumps = run.finish(signal.SIGINT).dumps()
                self.assertEqual(dumps, {"native": 1, "java": 2} if android > 10 else {"native": 1})

    def test_a_route_with_no_shell_takes_java_dumps_only_when_asked(self):
        phone = Phone(self, speed=50)
        self.assertEqual(self.record(phone, "--duration", "2s", via="unix").dumps(), {"native": 1})
        self.assertEqual(self.record(phone, "--duration", "2s", "--java", via="unix").dumps(),
                         {"native": 1, "java": 2})

    def test_counters_alone_are_a_whole_recording(self):
        self.record(Phone(self, speed=50), "--no-native", "--no-java", "--duration", "3s", app=())
        self.assertGreater(sql(self.database(), "SELECT count(*) FROM counter")[0][0], 0)

    def test_a_custom_heap_may_have_the_name_of_one_of_ours(self):
        for name in ("java", "native"):
            with self.subTest(name):
                verdict = self.record(Phone(self, speed=50, custom_heap=name), *QUICK,
                                      "--no-native", "--no-java", "--custom-heap", name)
                self.assertEqual(list(verdict.dumps()), [f"heapprofd.{name}"])

    def test_cpu_samples_come_beside_the_heaps_and_a_dump_selects_its_own(self):
        self.assertEqual(self.record(Phone(self, speed=50), *QUICK, "--cpu")["problems"], [])
        database = self.database()
        [(count,)] = sql(database, "SELECT count(*) FROM stack_sample")
        [(before,)] = sql(database, "SELECT count(*) FROM stack_sample s, heap_dump a, heap_dump b "
                          "WHERE (a.dump, b.dump) = (1, 2) AND s.ts >= a.ts AND s.ts < b.ts")
        self.assertTrue(0 < before < count)
        graph = ("flame", database, "--metric", "samples")
        self.assertEqual(self.json(*graph)["total_count"], count)
        self.assertAlmostEqual(self.json(*graph, "--range", "1..2")["total_count"], before, delta=1)

    def test_budgets_decide_the_exit_code(self):
        phone = Phone(self, speed=50)
        verdict = self.record(phone, *QUICK, "--max", "native=1KiB", full=True, exit=1)
        self.assertIsNotNone(verdict["budgets"])
        self.record(phone, *QUICK, "--max", "native=1GiB", full=True)

    def test_budgets_are_judged_even_if_the_report_cannot_be_written(self):
        verdict = self.record(Phone(self, speed=50), "--max", "java=1KiB", "--",
                              "mkdir", "run.html", full=True, exit=3)
        self.assertIn("run.html", verdict["error"]["cause"])
        self.assertEqual((verdict["database"], verdict["report"]), ("run.db", None))
        self.assertIsNotNone(verdict["budgets"])

    def test_the_host_compresses_what_traced_does_not(self):
        for options, compressed in (((), True), (("--compression", "none"), False)):
            self.record(Phone(self, android=13, speed=50), *QUICK, *options)
            stored = [fields(packet) for packet in self.stored_packets()]
            self.assertEqual(any(37 in packet for packet in stored), not compressed)
            self.assertEqual(any(50 in packet for packet in stored), compressed)

    def test_a_zstd_trace_gets_no_deflated_packet(self):
        verdict = self.record(Phone(self, perfetto=58, speed=50), "--duration", "2s",
                              "--compression", "zstd")
        self.assertEqual(verdict.dumps(), {"native": 1, "java": 2})
        kinds = {number for packet in self.stored_packets() for number in fields(packet)}
        self.assertEqual(kinds & {50, 133, 56}, {133})

    def test_the_end_follows_the_devices_clock_through_a_suspend(self):
        phone = Phone(self, speed=100, patient=1)
        phone.at("3s", "suspend", "10m")
        verdict = self.record(phone, "--duration", "25s", "--no-java")
        self.assertEqual(verdict.dumps(), {"native": 3})
        self.assertEqual(verdict.codes(), {"device_suspended"})
        self.assertIn("10m", verdict.problem("device_suspended"))

    @needs_perfetto("trace_processor_shell")
    def test_perfetto_loads_marks_late_dumps_and_flushes_with_no_error(self):
        run = self.begin(Phone(self), "--dump-interval", "5s")
        run.wait_for("dump", count=3, heap="native")
        self.heaplapse("mark", "middle", "--dump")
        run.finish(signal.SIGINT)
        self.assertEqual(error_statistics(self.dir / TRACE), [])


class Draining(RecordingCase):
    def test_ten_times_a_buffer_passes_through_it(self):
        phone = Phone(self, speed=50, flood="12MiB")
        verdict = self.record(phone, *QUICK, "--native-buffer", "1MiB")
        written, = find(self.packets(35)[-1:], 35, 1, 1)[-1:]
        self.assertGreater(written, 10 * 2**20)
        self.assertTrue(verdict["whole"])

    def test_occupancy_is_what_waits_and_not_what_was_written(self):
        run = self.begin(Phone(self, speed=50, flood="4MiB"), "--no-java",
                         "--native-buffer", "1MiB", "--poll", "20ms", "--compression", "none")

        def drained():
            return [line for line in run.seen("progress")
                    if line["trace_bytes"] > 4 * 2**20 and line["buffers"][1]["used_bytes"] == 0]
        self.assertEqual(wait_until(drained, "an empty buffer")[0]["buffers"][1], {
            "label": "heapprofd", "size_bytes": 2**20, "used_bytes": 0, "lost_chunks": 0})
        run.finish(signal.SIGINT)

    def test_a_buffer_that_loses_data_is_shown_and_remembered(self):
        verdict = self.record(Phone(self, speed=50), "--duration", "2s", "--no-native",
                              "--java-buffer", "256KiB", exit=5)
        self.assertIn("java_hprof buffer is losing data", self.last.warnings())
        self.assertIn("--java-buffer", verdict.problem("buffer_full"))
        later = self.json("info", TRACE, exit=5)
        self.assertEqual({problem["code"] for problem in later["problems"]}, verdict.codes())

    def test_a_terminal_that_takes_nothing_stalls_nothing(self):
        phone = Phone(self, speed=50, flood="8MiB")
        reader, writer = os.pipe()
        os.set_blocking(writer, False)
        while self.can_write(writer):
            pass
        os.set_blocking(writer, True)
        process = self.start(HEAPLAPSE, "record", APP, *phone.via("tcp"), "-o", TRACE,
                             "--trace-only", "--duration", "5s", "--native-buffer", "1MiB",
                             stdout=writer, stderr=writer)
        os.close(writer)
        phone.wait_for("dump", count=2, heap="java")
        wait_until(lambda: not phone.state()["recordings"], "the recording to end")
        self.assertIsNone(process.poll())
        with os.fdopen(reader, "rb") as output:
            self.assertIn(b"nothing was lost", output.read())
        self.assertEqual((process.wait(), phone.events("stalled")), (0, []))

    @staticmethod
    def can_write(fd):
        try:
            return os.write(fd, b"\n")
        except BlockingIOError:
            return False

    def test_a_closed_pipe_and_ctrl_z_do_not_end_the_recording(self):
        phone = Phone(self)
        process = self.start(HEAPLAPSE, "record", APP, *phone.via("tcp"), "-o", TRACE, "--no-java",
                             "--trace-only", "--poll", "10ms", stdout=subprocess.DEVNULL,
                             stderr=subprocess.PIPE)
        process.stderr.readline()
        process.stderr.close()
        process.send_signal(signal.SIGTSTP)
        phone.wait_for("dump", heap="native")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(60), 0)

    def test_a_terminal_gets_a_gauge_for_each_buffer(self):
        phone = Phone(self)
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        process = self.start(HEAPLAPSE, "record", APP, *phone.via("tcp"), "--trace-only",
                             "--no-java", stdout=subprocess.DEVNULL, stderr=theirs)
        os.close(theirs)
        screen = b""
        while b"Ctrl-C stops" not in screen:
            screen += os.read(ours, 4096)
        self.assertRegex(screen.decode(errors="replace"), r"heapprofd +[█░]{20} +\d+% of +128 MiB")
        process.send_signal(signal.SIGINT)
        while process.poll() is None and self.can_read(ours):
            pass
        self.assertEqual(process.wait(), 0)

    @staticmethod
    def can_read(fd):
        try:
            return os.read(fd, 4096)
        except OSError:
            return False


class Refusals(RecordingCase):
    def test_a_refused_config_is_explained_and_spares_an_older_trace(self):
        for android, words in ((16, "no room at all"), (10, "gave no reason")):
            self.write(TRACE, "older")
            phone = Phone(self, android=android, refuse="no room at all")
            self.assertIn(words, self.record(phone, exit=4)["error"]["cause"])
            self.assertEqual((self.dir / TRACE).read_text(), "older")
            self.assertEqual(list(self.dir.glob("*.part")), [])

    def test_wrong_requests_are_refused_before_any_device_is_asked(self):
        for args, code, words in (
                (("--sampling", "0"), 2, "--sampling"),
                (("-o", "no/such/run.pftrace"), 3, "cannot write"),
                (("-o", "run.db"), 2, "run.pftrace"),
                (("--restart", "--via", "unix:none"), 2, "needs a shell"),
                (("--on-device", "--via", "unix:none"), 2, "needs a shell"),
                (("--detach", "--", "true"), 2, "cannot wrap"),
                (("--trace-only", "--no-leaks"), 2, "--trace-only"),
                (("--max", "nonsense"), 2, "--max"),
                (("--poll", "0"), 2, "--poll"),
                ((), 4, "adb server")):
            with self.subTest(args):
                self.assertIn(words, self.heaplapse("record", APP, *args, exit=code).stderr)

    def test_an_output_never_replaces_the_config(self):
        self.write("own.pb", b"")
        self.assertIn("replace the input",
                      self.heaplapse("record", "--config", "own.pb", "-o", "own.pb", exit=2).stderr)

    def test_a_hostile_name_stays_text(self):
        name = "org.a b;touch $(x)'\033[2J..y"
        phone = Phone(self, app=name, speed=50)
        run = self.heaplapse("record", name, *phone.via("tcp"), "--restart", "--trace-only", *QUICK)
        self.assertNotIn("\033", run.stdout + run.stderr)
        self.assertIn(["am", "force-stop", name], [event["argv"] for event in phone.events("run")])
        self.assertEqual(phone.events("violation"), [])
        trace, = self.dir.glob("*.pftrace")
        self.assertTrue(re.fullmatch(r"[\w.-]+", trace.name), trace.name)
