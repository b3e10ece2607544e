"""What the budgets on sizes and instances measure.

data/history-1.db.gz is what version 0.1.0 made of `bitmaps([MIB])` and an RSS of 1 MiB.
"""
import gzip

from apps import APP, KIB, MIB, java, native, start
from harness import DATA, SHARED, needs_shared, sql
from phone import Phone
from recording import TRACE, RecordingCase
from test_check import Check
from tracegen import SECOND, Heapprofd, mark, memory, process

TRACES = SHARED / "traces"
ACTIVITY = "android.app.Activity"


def bitmaps(sizes):
    """32 bytes of objects, and in each dump so many of pixels."""
    return java(lambda heap, n: heap.static("app.Covers.last", heap.bitmap(sizes[n - 1])),
                len(sizes))


def screens(heap, _):
    heap.extend("app.Base", ACTIVITY)
    for name in "app.Inbox", "app.Detail", "app.Unused":
        heap.extend(name, "app.Base")
    heap.extend("app.NoActivity", "java.lang.Object")
    heap.static("app.Stack.all", heap.array_list(
        [heap.thing(f"app.{name}") for name in ("Inbox", "Detail", "Detail", "NoActivity")]))


class Subclasses(Check):
    def test_an_exact_name_counts_them_and_a_pattern_does_not(self):
        trace = java(screens, 1)
        for name in ACTIVITY, "Activity", "app.Base":
            result = self.budget(trace, "--max-instances", f"{name}=2", exit=1)
            self.assertEqual(result["measured_count"], 3)
            self.assertIn(" and its subclasses", result["summary"])
            self.assertIn("2 app.Detail held by app.Stack.all", result["causes"][0])
        self.budget(trace, "--max-instances", f"{ACTIVITY}=3")
        self.budget(trace, "--max-instances", "app.B*=0")
        self.budget(trace, "--max-instances", "app.*=2")
        self.budget(trace, "--max-instances", "app.Unused=0")

    def test_why_shows_them(self):
        trace = self.write("run.pftrace", start() + java(screens, 1))
        found = self.json("why", trace, ACTIVITY)
        self.assertEqual([(each["class"], each["count"]) for each in found["classes"]],
                         [("app.Detail", 2), ("app.Inbox", 1), (ACTIVITY, 0)])
        self.assertEqual([path["class"] for path in found["paths"]], ["app.Detail", "app.Inbox"])
        self.assertIn(f"{ACTIVITY} and its subclasses: 3 reachable instances",
                      self.heaplapse("why", trace, ACTIVITY).stdout)
        self.assertEqual(self.json("why", trace, "android.app.Activ*")["paths"], [])

    def test_brackets_are_part_of_a_name(self):
        trace = self.write("run.pftrace", start() + java(
            lambda heap, _: heap.add("int[][]", elements=[heap.add("int[]")], root=1), 1))
        for name in "int[][]", "*[][]":
            self.assertEqual([each["class"] for each in self.json("why", trace, name)["classes"]],
                             ["int[][]"])

    def test_classes_that_extend_each_other_are_counted_once(self):
        def circle(heap, _):
            heap.extend("app.A", "app.B")
            heap.extend("app.B", "app.A")
            heap.add("app.B", root=1)
        for name in "app.A", "app.B":
            self.assertEqual(
                self.budget(java(circle, 1), "--max-instances", f"{name}=1")["measured_count"], 1)

    def test_dumps_that_name_no_superclasses_cannot_pass_for_a_framework_class(self):
        trace = java(lambda heap, _: heap.static(f"{ACTIVITY}.x", heap.thing("app.Inbox")), 1)
        result = self.budget(trace, "--max-instances", f"{ACTIVITY}=0", exit=5)
        self.assertIn("which classes extend", result["summary"])

    @needs_shared
    def test_the_recorded_screens(self):
        result = self.budget(TRACES / "recorded/screens-leak.pftrace",
                             "--max-instances", f"{ACTIVITY}=1", exit=1)
        fixed = self.budget(TRACES / "recorded/screens-fixed.pftrace",
                            "--max-instances", f"{ACTIVITY}=9")
        self.assertEqual(result["measured_count"] - fixed["measured_count"], 2)


class RegisteredNativeBytes(Check):
    def test_max_counts_them_and_shows_both_parts(self):
        trace = bitmaps([MIB, 3 * MIB, 2 * MIB])
        for args in [], ["--dump", "peak"]:
            result = self.budget(trace, "--max", "java=3MiB", *args, exit=1)
            self.assertEqual((result["measured_bytes"], result["registered_native_bytes"]),
                             (3 * MIB + 32, 3 * MIB))
            self.assertIn("32 B of objects and 3.00 MiB of registered native", result["summary"])
            self.assertIn("3.00 MiB retained by ", result["causes"][0])

    def test_max_growth_counts_them(self):
        result = self.budget(bitmaps([n * MIB for n in range(1, 7)]),
                             "--max-growth", "java=1KiB/s", exit=1)
        self.assertEqual(result["measured_bytes_per_second"], MIB)
        self.assertEqual(result["registered_native_bytes_per_second"], MIB)

    def test_a_baseline_counts_them(self):
        base = self.write("base.pftrace", start() + bitmaps([MIB] * 3))
        result = self.budget(bitmaps([2 * MIB] * 3), "--baseline", base, exit=1)
        self.assertEqual(result["registered_native_bytes"], 2 * MIB)
        self.assertRegex(result["summary"], "2.00 MiB of registered .* against .* 1.00 MiB of reg")

    def test_an_old_history_is_kept_and_its_java_sizes_are_not_compared(self):
        history = self.write("h.db", gzip.decompress((DATA / "history-1.db.gz").read_bytes()))
        trace = self.write("run.pftrace", start() + bitmaps([MIB]) + memory(100, SECOND, 1024))
        drift = self.json("check", trace, "--history", history, "--label", "new")["history"]
        self.assertEqual({each["name"]: each["sizes_bytes"] for each in drift},
                         {"java": [MIB + 32], "rss": [MIB, MIB], "anon+swap": [MIB, MIB]})
        self.assertEqual(sql(history, "SELECT label, value, definition, registered_native"
                                      " FROM history WHERE name = 'java' ORDER BY run_id"),
                         [("old", 32, 1, None), ("new", MIB + 32, 2, MIB)])
        text = self.heaplapse("check", trace, "--history", history).stdout
        self.assertRegex(text, r"java .*1.00 MiB of it registered native.* over 2 runs since new")

    @needs_shared
    def test_the_size_is_the_one_that_flame_draws(self):
        trace = TRACES / "perfetto-suite/heap_graph_native_size.pftrace"
        result = self.budget(trace, "--max", "java=20KiB", exit=1)
        self.assertEqual(result["measured_bytes"], self.json("flame", trace)["total_bytes"])
        self.assertEqual(result["measured_bytes"] - result["registered_native_bytes"], 443)


class OldDatabase(Check):
    def test_version_1_is_measured_and_serves_as_a_baseline(self):
        old = self.write("old.db", gzip.decompress((DATA / "schema-1.db.gz").read_bytes()))
        self.assertEqual(self.budget(old, "--max", "java=1KiB")["measured_bytes"], 136)
        self.assertEqual(self.budget(old, "--max-instances", "Image=3")["measured_count"], 3)
        self.budget(bitmaps([MIB] * 3), "--baseline", old, "--heap", "java", exit=1)


class LastingSize(Check):
    def compare(self, before, after, exit=0):
        """Each run maps its seconds to its MiB."""
        base, run = (native({("main",): [int(size * MIB) for size in each.values()]},
                            times=list(each)) for each in (before, after))
        return self.budget(run, "--baseline", self.write("base.pftrace", start() + base), exit=exit)

    def test_a_spike_that_one_run_caught_is_shown_and_fails_nothing(self):
        missed = {12: 40, 24: 40, 36: 40, 40: 40}
        result = self.compare(missed, {10: 40, 20: 100, 30: 40, 40: 40})
        self.assertEqual(result["measured_bytes"], 40 * MIB)
        self.assertIn("The peaks are 100 MiB, and 40.0 MiB in the baseline", result["notes"][-1])
        self.compare({12: 40, 24: 40, 30: 40}, {10: 40, 20: 100, 30: 40})
        self.compare({10: 40, 20: 40, 30: 40}, {12: 40, 24: 100, 30: 40})

    def test_a_spike_in_the_baseline_hides_no_increase(self):
        self.compare({10: 40, 20: 100, 30: 40, 40: 40}, {12: 44, 24: 44, 36: 44, 40: 44}, exit=1)

    def test_growth_measures_the_same_however_the_dumps_fall(self):
        runs = [{time: time for time in range(step, 121, step)} for step in (10, 12)]
        for before, after in runs, runs[::-1]:
            self.assertEqual(self.compare(before, after)["measured_bytes"], 84 * MIB)

    def test_an_increase_counts_if_it_comes_late_or_is_freed_at_the_end(self):
        level = dict.fromkeys(range(1, 21), 40)
        self.compare(level, {**level, **dict.fromkeys(range(14, 21), 50)}, exit=1)
        self.compare(level, {**level, **dict.fromkeys(range(3, 19), 50)}, exit=1)

    def test_large_blocks_have_no_sampling_error(self):
        def run(size, count):
            totals = {("main",): (size * MIB, 0, count, 0)}
            return Heapprofd().dump(100, SECOND, totals, interval=32 * KIB)
        for count, code in (20, 1), (700, 0):
            base = self.write(f"{count}.pftrace", start() + run(20, count))
            result = self.budget(run(22, count), "--baseline", base, exit=code)
        self.assertIn("smaller --sampling", result["notes"][0])

    def test_two_dumps_are_judged_by_the_last(self):
        result = self.compare({1: 1, 9: 40}, {1: 1, 9: 44}, exit=1)
        self.assertIn("takes three dumps", result["notes"][-1])


class RecordedTwice(RecordingCase):
    def test_one_build_passes_against_itself_whichever_run_caught_the_spike(self):
        for interval in "10s", "12s":
            self.record(Phone(self, trace=DATA / "app-fixed.pftrace", speed=50), "--no-java",
                        "--duration", "40s", "--dump-interval", interval)
            (self.dir / TRACE).rename(self.dir / interval)
        for run, base in ("10s", "12s"), ("12s", "10s"):
            result = self.json("check", run, "--baseline", base)["budgets"][-1]
            self.assertAlmostEqual(result["measured_bytes"] / MIB, 21.1, delta=0.2)


class CountersAlone(Check):
    APP = b"".join(memory(100, n * SECOND, kb) for n, kb in enumerate((9000, 2000, 3000, 1000), 1))

    def test_the_only_process_is_measured(self):
        self.assertEqual(self.budget(self.APP, "--max", "rss=9MiB")["measured_bytes"], 9000 * KIB)
        self.budget(self.APP, "--max", "rss=8MiB", exit=1)
        for args in ["--warmup", "warm"], ["--range", "warm.."]:
            result = self.budget(self.APP + mark("warm", 2 * SECOND), "--max", "rss=8MiB", *args)
            self.assertEqual(result["measured_bytes"], 3000 * KIB)
        self.budget(self.APP, "--max", "rss=9MiB", "--max", "native=1GiB", exit=5)
        result = self.budget(self.APP, "--max-growth", "rss=1GiB/s", exit=5)
        self.assertIn("is read at heap dumps", result["summary"])

    def test_of_several_one_must_be_named(self):
        trace = self.APP + process(200, "other") + memory(200, SECOND, 50000)
        self.assertIn("give --process", self.budget(trace, "--max", "rss=9MiB", exit=5)["summary"])
        self.budget(trace, "--max", "rss=9MiB", "--process", APP)
        self.budget(trace, "--max", "rss=9MiB", "--process", "other", exit=1)
        self.budget(trace + native({("main",): [MIB] * 4}), "--max", "rss=9MiB")


class JavaAllocations(Check):
    def assert_has_no_size(self, trace):
        for args in (["--max", "heap:com.android.art=1GiB"],
                     ["--max-growth", "heap:com.android.art=1GiB/s"],
                     ["--max-stack", "main=1GiB", "--heap", "com.android.art"]):
            self.assertIn("records allocations and no frees",
                          self.budget(trace, *args, exit=5)["summary"])

    def test_they_have_no_size(self):
        self.assert_has_no_size(native({("main",): [MIB] * 6}, heap="com.android.art"))

    @needs_shared
    def test_those_of_android_13(self):
        self.assert_has_no_size(TRACES / "android/android13-java-allocations.trace")
