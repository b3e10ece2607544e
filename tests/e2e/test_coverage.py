"""The gate's rule: a budget passes only if what it measures was observed over the whole run."""
import signal
import sys
import xml.etree.ElementTree as ElementTree

import apps
from apps import KIB, MIB, native, ramp, start
from harness import DATA, SHARED, Case, needs_shared, sql
from phone import APP, Phone
from recording import TRACE, RecordingCase
from tracegen import SECOND, clocks, mark, memory, packet, process

FIXED = DATA / "app-fixed.pftrace"
ROOMY = ("--max", "java=1GiB", "--max", "native=1GiB")
SLEEP = ("--", sys.executable, "-c", "import time; print('up', flush=True); time.sleep(600)")
MAIN = apps.APP


def fact(name, value):
    return packet({7212: {1: {1: name, 2 if isinstance(value, str) else 3: value}}})


def ended(pid, seconds, reason):
    return packet({7212: {3: {1: pid, 2: int(seconds * SECOND), 3: reason}}})


def opening(seconds=0, interval=10):
    """How our recorder begins a trace."""
    return (clocks(seconds * SECOND) + packet({69: {2: 1}}, seconds * SECOND, sequence=1)
            + fact("device_serial", "x") + fact("app", MAIN) + fact("android_sdk", 34)
            + fact("native_interval_ns", interval * SECOND) + process(100, MAIN))


def closing(seconds):
    return packet({69: {5: 1}}, seconds * SECOND, sequence=1) + packet({35: {}})


def dumps(first, last, step=0, pid=100, sequence=None):
    """One every 10 s, of a heap that grows by `step`."""
    times = list(range(first, last + 1, 10))
    return native({("main",): [MIB] * len(times), ("main", "leak"): ramp(step, len(times))},
                  pid=pid, times=times, sequence=sequence or pid, churn={("main",): MIB})


def scores(pid, first, last, score):
    return b"".join(packet({9: {1: {1: pid, 3: 1000, 10: score}}}, n * SECOND, sequence=3)
                    for n in range(first, last + 1))


class Judged(Case):
    def check(self, trace, *args, exit=0):
        """All that the verdict says."""
        if isinstance(trace, bytes):
            trace = self.write("made.pftrace", trace)
        return self.heaplapse("check", trace, *(args or ["--no-leaks"]), exit=exit).stdout

    def run_of(self, *parts, length=120):
        return opening() + b"".join(parts) + closing(length)


class Rule(Judged):
    def test_two_intervals_may_pass_before_a_stop_and_no_more(self):
        self.check(self.run_of(dumps(10, 100)))
        self.check(self.run_of(dumps(10, 50), ended(100, 70, "stopped")))
        self.check(self.run_of(dumps(10, 50), ended(100, 55, "exited")))
        self.assertIn("not observed from 50 s to 2m 00s",
                      self.check(self.run_of(dumps(10, 50)), exit=5))
        self.check(self.run_of(dumps(10, 50), ended(100, 80, "stopped")), exit=5)

    def test_an_exit_that_nobody_explains_is_no_orderly_end(self):
        left = dumps(10, 50) + scores(100, 0, 55, 0) + scores(7, 0, 120, 0)
        self.assertIn("unknown reason", self.check(self.run_of(left), exit=5))
        self.check(self.run_of(left, ended(100, 55, "unknown")), exit=5)
        self.check(self.run_of(left, ended(100, 55, "unknown"), fact("android_sdk", 0)))

    def test_a_hole_in_the_middle_counts_unless_the_device_slept(self):
        times = [10, 20, 30, 90, 100, 110, 120]
        heap = native({("main",): [MIB] * 7}, times=times, header={9: 0})
        self.assertIn("from 30 s to 1m 30s", self.check(self.run_of(heap), exit=5))
        self.check(self.run_of(heap, clocks(30 * SECOND), clocks(85 * SECOND, 35 * SECOND)))

    def test_the_reason_is_in_every_format_and_the_history_is_not_whole(self):
        trace = self.write("a.pftrace", self.run_of(dumps(10, 60), ended(100, 62, "crash")))
        reason = "com.example.app (pid 100) crashed at 1m 02s"
        text = self.check(trace, "--no-leaks", "--junit", "a.xml", "--markdown", "a.md",
                          "--history", "h.db", exit=5)
        self.assertIn(reason, text)
        self.assertIn(reason, (self.dir / "a.md").read_text())
        errors = ElementTree.parse(self.dir / "a.xml").findall(".//error")
        self.assertEqual([reason in error.get("message") for error in errors], [True, True])
        result = self.json("check", self.ingest(trace), "--no-leaks", exit=5)["budgets"][-1]
        self.assertEqual(result["summary"], f"no suspects; but {reason}")
        self.check(self.run_of(dumps(10, 120)), "--no-leaks", "--history", "h.db")
        self.assertEqual(sql(self.dir / "h.db", "SELECT outcome, whole FROM run"),
                         [("inconclusive", 0), ("pass", 1)])

    def test_a_failure_on_what_was_seen_wins(self):
        self.assertIn("crashed", self.check(
            self.run_of(dumps(10, 60, MIB), ended(100, 62, "crash")), exit=1))

    def test_only_what_a_budget_measures_must_be_observed(self):
        trace = self.write("a.pftrace", self.run_of(dumps(10, 30), scores(100, 0, 120, 900)))
        result = self.json("check", trace, "--max", "native=1GiB", exit=5)["budgets"][-1]
        self.assertIn("frozen", result["summary"])
        self.assertEqual(result["covered_share"], 0.25)
        self.assertIn("Not held against", self.check(trace, "--max", "rss=1GiB", "--history", "h"))
        self.assertEqual(sql(self.dir / "h", "SELECT whole FROM run"), [(0,)])
        silent = fact("counter_interval_ns", SECOND) + memory(100, SECOND, 1000)
        self.assertIn("the RSS of", self.check(
            self.run_of(dumps(10, 120), silent), "--max", "rss=1GiB", exit=5))

    def test_a_scope_asks_only_for_its_part(self):
        crashed = self.run_of(dumps(10, 80), ended(100, 85, "crash"), mark("done", 55 * SECOND))
        for scope, code in (("--range=..60s", 0), ("--range=1..6", 0), ("--range=..done", 0),
                            ("--dump=3", 0), ("--dump=done", 0), ("--dump=last", 5),
                            ("--dump=peak", 5), ("--range=20s..", 5), ("--range=2..last", 5),
                            ("--warmup=20s", 5)):
            with self.subTest(scope):
                self.check(crashed, "--max", "native=1GiB", scope, exit=code)
        self.check(crashed, "--no-leaks", "--dump=3", exit=5)
        late = self.run_of(native({("main",): [MIB] * 7}, times=[10, 70, 80, 90, 100, 110, 120]))
        for scope, code in (("--warmup=75s", 0), ("--warmup=2", 0), ("--range=2..", 0),
                            ("--dump=last", 0), ("--dump=30s", 5), ("--warmup=20s", 5)):
            with self.subTest(scope):
                self.check(late, "--max", "native=1GiB", scope, exit=code)

    def test_a_baseline_that_was_not_observed_is_not_compared(self):
        whole = self.write("whole.pftrace", self.run_of(dumps(10, 120)))
        short = self.write("short.pftrace", self.run_of(dumps(10, 60), ended(100, 62, "crash")))
        self.check(whole, "--baseline", whole)
        self.check(short, "--baseline", whole, exit=5)
        self.assertIn("in the baseline, ", self.check(whole, "--baseline", short, exit=5))

    def test_what_android_does_to_a_secondary_process_is_a_note(self):
        def run(score, last, *more, uid=10001):
            return self.run_of(dumps(10, 120), process(200, MAIN + ":sync", uid), *more,
                               dumps(10, 30, MIB, pid=200), scores(200, 0, last, score))
        for trace in (run(900, 120), run(0, 120, uid=99001), run(0, 35, ended(200, 35, "killed")),
                      run(900, 35, ended(200, 35, "low_memory"))):
            self.assertIn("Not held against the budgets: ", self.check(trace))
            self.check(trace, "--max", "native=1GiB", "--process", MAIN)
        self.check(run(900, 120), "--max", "native=1GiB", "--process", MAIN + ":sync", exit=5)
        self.check(run(200, 120), "--max", "native=1GiB", exit=5)
        self.check(run(900, 35, ended(200, 35, "crash")), exit=5)
        self.check(run(200, 35, ended(200, 35, "low_memory")), exit=1)

    def test_an_app_that_lay_frozen_until_the_tests_stopped_it_has_not_run(self):
        def run(score):
            return self.run_of(scores(100, 0, 50, score), ended(100, 50, "stopped"),
                               process(200, MAIN), dumps(60, 120, pid=200))
        self.check(run(900))
        self.check(run(0), exit=5)


class Growth(Judged):
    def test_a_quiet_lifetime_does_not_excuse_another(self):
        def run(last, step):
            return self.run_of(dumps(10, last, step), ended(100, last + 1, "stopped"),
                               process(200, MAIN), dumps(60, 120, pid=200))
        for budget in ["--no-leaks"], ["--max-growth", "native=1MiB/min"]:
            self.assertIn("too few dumps", self.check(run(40, MIB), *budget, exit=5))
            self.check(run(50, MIB), *budget, exit=1)
            self.check(run(40, 0), *budget)
            self.check(run(20, MIB), *budget)

    def test_each_stretch_around_a_dropped_link_is_judged(self):
        def run(step):
            gap = packet({7212: {4: {1: 52 * SECOND, 2: 54 * SECOND}}})
            return self.run_of(dumps(10, 50, step), gap, dumps(60, 120, sequence=7))
        self.check(run(MIB), exit=1)
        self.check(run(MIB), "--max-growth", "native=1MiB/min", exit=1)
        self.assertIn("the link was down", self.check(run(0), exit=5))
        self.assertEqual(sql(self.ingest(run(0)), "SELECT reason FROM gap"), [("link",)])

    def test_a_restart_of_the_profiler_is_no_memory_freed(self):
        def run(step):
            return self.run_of(dumps(10, 60, step), dumps(70, 120, step, sequence=7))
        self.check(run(MIB), exit=1)
        self.assertIn("started again", self.check(run(0), exit=5))

    def test_joined_recordings_are_judged_each_and_the_time_between_is_not_asked_for(self):
        def joined(step, second):
            return b"".join(packet({89: {1: at + 1, 2: n}}, sequence=1) + opening(at)
                            + dumps(at + 10, at + 60, step) + closing(at + 60)
                            for n, at in enumerate((0, second)))
        for second in 0, 62, 600:
            with self.subTest(second):
                self.check(joined(300 * KIB, second), exit=1)
                self.check(joined(0, second))
        self.check((DATA / "app-leak.pftrace").read_bytes() * 2, "--no-leaks", "--heap=native",
                   exit=1)


class OtherRecorders(Judged):
    def test_a_process_is_taken_to_have_ended_with_the_last_sign_of_it(self):
        heap = start() + dumps(10, 50)
        self.check(heap + memory(100, 52 * SECOND, 1) + memory(7, 500 * SECOND, 1))
        self.check(heap + memory(100, 500 * SECOND, 1), exit=5)

    def test_the_interval_is_that_of_the_config(self):
        def run(milliseconds):
            source = {1: "android.heapprofd", 105: {1: 4096, 2: MAIN, 6: {6: milliseconds}}}
            return (start() + packet({33: {1: {1: 1024}, 2: {1: source}}}, sequence=1)
                    + dumps(10, 10) + memory(100, 100 * SECOND, 1))
        self.check(run(60000), "--max", "native=1GiB")
        self.check(run(10000), "--max", "native=1GiB", exit=5)

    @needs_shared
    def test_healthy_traces_pass(self):
        for name, heap in (("recorded/gallery-peak.pftrace", "native"),
                           ("recorded/gallery-fixed-plain.pftrace", "native"),
                           ("recorded/screens-fixed.pftrace", "java"),
                           ("android/android16-native-leak.pftrace", "native"),
                           ("android/android10-unity.heapprofd", "native")):
            with self.subTest(name):
                self.check(SHARED / "traces" / name, "--max", f"{heap}=9GiB")


class Recorded(RecordingCase):
    def gate(self, phone, *args, exit, stop=None, **options):
        """Record with roomy budgets. `check` must agree later. Returns what it says."""
        run = self.begin(phone, *ROOMY, *args, full=True, **options)
        if stop:
            run.wait_for("dump", heap="native")
        run.finish(stop, exit=exit)
        return self.heaplapse("check", "run.db", *ROOMY, exit=exit).stdout

    def phone(self, *plan, **settings):
        phone = Phone(self, FIXED, **{"speed": 40, **settings})
        for step in plan:
            phone.at(*step)
        return phone

    def test_a_signal_is_a_normal_end_only_if_nothing_else_was_to_end_it(self):
        self.gate(self.phone(), stop=signal.SIGINT, exit=0)
        self.assertIn("the command was interrupted",
                      self.gate(self.phone(), *SLEEP, stop=signal.SIGTERM, exit=5))
        self.assertIn("of its 10m", self.gate(self.phone(), "--duration", "10m", "--dump-interval",
                                              "10s", stop=signal.SIGINT, exit=5))

    def test_tests_that_are_killed_after_the_recording_have_not_passed(self):
        run = self.begin(self.phone(), *ROOMY, "--duration", "12s", *SLEEP, full=True)
        run.wait_for("note", message="the recording has ended; waiting for the command")
        run.finish(signal.SIGTERM, exit=5)

    def test_max_size_is_an_early_end(self):
        self.assertIn("--max-size", self.gate(self.phone(), "--max-size", "300KiB", *SLEEP[:3],
                                              "import time; time.sleep(2)", exit=5))

    def test_each_way_to_end(self):
        for how, android, code, words in (
                ("stop", 16, 0, ""), ("test_end", 16, 0, ""), ("stop", 10, 0, ""),
                ("exit", 10, 0, ""), ("crash", 16, 5, "crashed"), ("anr", 16, 5, "ANR"),
                ("native_crash", 10, 5, "crashed"), ("signal", 16, 5, "was killed"),
                ("cpu", 16, 5, "excessive cpu"), ("reap", 16, 5, "empty #17"),
                ("freezer", 16, 5, "FREEZER"), ("signal", 10, 5, "unknown reason"),
                ("lmk", 10, 1, "low memory"), ("lmk_as_signal", 16, 1, "low memory")):
            with self.subTest(how=how, android=android):
                phone = self.phone(("12s", "kill", APP, how), android=android, speed=80)
                run = self.begin(phone, "--max", "native=1GiB", "--no-java", "--duration", "30s",
                                 full=True)
                self.assertIn(words, str(run.finish(exit=code)["budgets"]))

    def test_an_uninstall_hides_neither_a_kill_nor_a_stop(self):
        for how, code in ("lmk", 1), ("stop", 0):
            phone = self.phone(("12s", "kill", APP, how), ("12.2s", "uninstall", APP))
            self.gate(phone, "--duration", "25s", exit=code)

    def test_a_frozen_app(self):
        phone = self.phone(("12s", "set", "fault=frozen"), speed=80)
        self.assertIn("may have been frozen", self.gate(phone, "--duration", "60s", exit=5))

    def test_a_lifetime_that_gives_no_dump_at_all(self):
        phone = self.phone(("12s", "kill", APP), ("13s", "set", "fault=frozen"),
                           ("14s", "launch", APP), speed=80)
        self.assertIn("not observed", self.gate(phone, "--duration", "60s", exit=5))

    def test_an_app_that_starts_late_restarts_and_loses_a_cached_process_passes(self):
        phone = self.phone(("30s", "launch", APP), ("32s", "launch", APP + ":cached"),
                           ("45s", "kill", APP + ":cached", "lmk"), ("50s", "kill", APP),
                           ("52s", "launch", APP), running=0)
        said = self.gate(phone, "--wait", "--duration", "70s", app=("--package", APP), exit=0)
        self.assertIn(":cached", said)

    def test_with_no_budget_the_exit_code_stays(self):
        self.record(self.phone(("12s", "kill", APP, "crash")), "--duration", "25s")

    def test_a_detached_recording_that_ends_by_itself(self):
        for limit, code in ("100MiB", 0), ("700KiB", 5):
            phone = self.phone()
            self.heaplapse("record", APP, *phone.via("tcp"), "--detach", "--duration", "60s",
                           "--max-size", limit)
            phone.wait_for("stopped", heaps=True)
            run = self.heaplapse("collect", *phone.via("tcp"), "-o", TRACE, *ROOMY, exit=code)
            self.assertEqual("the recording stopped after" in run.stdout, code == 5)

    def test_a_failed_command_is_seen_though_sigchld_was_ignored(self):
        run = self.begin(self.phone(), "--", "false",
                         preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
        self.assertEqual(run.finish(exit=6)["command_status"], 1)

    def test_eight_native_heaps_do_not_hide_the_java_dumps(self):
        heaps = [f"--custom-heap={name}" for name in "abcdefg"]
        self.record(self.phone(), *heaps, "--duration", "30s", exit=5)
        self.assertNotIn("overdue", self.last.warnings())
