"""`check`: each budget, the three outcomes, the formats, and the history."""
import subprocess
import xml.etree.ElementTree as ElementTree

from apps import APP, KIB, MIB, java, native, ramp, start
from harness import DATA, HEAPLAPSE, Case, sql
from tracegen import SECOND, mark, memory, packet, process

LEAK, FIXED = DATA / "app-leak.pftrace", DATA / "app-fixed.pftrace"


class Check(Case):
    def budget(self, trace, *args, exit=0):
        """The last result."""
        if isinstance(trace, bytes):
            trace = self.write("run.pftrace", start() + trace)
        verdict = self.json("check", trace, *args, exit=exit)
        self.assertEqual(verdict["outcome"], {0: "pass", 1: "fail", 5: "inconclusive"}[exit])
        return verdict["budgets"][-1]


class Budgets(Check):
    def test_no_leaks_names_the_causes_and_lists_what_is_allowed(self):
        self.budget(FIXED, "--no-leaks")
        first, second = self.budget(LEAK, "--no-leaks", exit=1)["causes"]
        self.assertIn("on_scroll > gallery::Analytics::record_event", first)
        self.assertIn("Inbox$ThreadScreen held by Inbox$EventBus.listeners", second)
        self.assertIn(" in the Java heap, through ", second)
        allow = ["--allow", "Analytics::record_event"]
        self.assertEqual(self.budget(LEAK, "--no-leaks", *allow, exit=1)["causes"], [second])
        text = self.heaplapse("check", LEAK, "--no-leaks", *allow, "--allow", "*Screen").stdout
        self.assertRegex(
            text, r"Left out by --allow:\n  gallery::Analytics::record_event: .*\n  Inbox\$Thr")

    def test_a_word_that_is_on_every_path_allows_nothing(self):
        words = [f"--allow={word}" for word in ("Loader", "ArrayList", "elementData", "alloc")]
        self.assertEqual(self.budget(LEAK, "--no-leaks", *words, exit=1)["measured_count"], 2)
        self.budget(LEAK, "--no-leaks", "--allow", "on_scroll", "--allow", "this$0")

    def test_max_takes_the_peak_unless_a_dump_is_named(self):
        peak = self.budget(LEAK, "--max", "native=40MiB", exit=1)
        self.assertIn(peak["dump"], (9, 10, 11))
        self.assertIn("gallery::Exporter::render_album", peak["causes"][0])
        last = self.budget(LEAK, "--max", "native=35247472B", "--dump", "last")
        self.assertEqual(last["measured_bytes"], 35247472)
        self.budget(LEAK, "--max", "native=40MiB", "--range", "13..")
        last = self.budget(FIXED, "--max", "java=1MiB", "--dump", "last", exit=1)
        self.assertEqual(last["measured_bytes"], 4327929)

    def test_counters_have_peaks_and_rates(self):
        trace = native({("main",): [MIB] * 6}) + b"".join(
            memory(100, n * SECOND, anon_kb=7000 - 1000 * n, file_kb=500, swap_kb=2000 * n)
            for n in range(1, 7))
        for what, kb in ("rss", 6500), ("anon+swap", 13000):
            result = self.budget(trace, "--max", f"{what}=1MiB", exit=1)
            self.assertEqual(result["measured_bytes"], kb * KIB)
        result = self.budget(trace, "--max", "rss=9MiB", "--dump", "3")
        self.assertEqual(result["measured_bytes"], 4500 * KIB)
        result = self.budget(trace, "--max-growth", "anon+swap=1MiB/s")
        self.assertEqual(result["measured_bytes_per_second"], 1000 * KIB)

    def test_the_worst_lifetime_counts_and_a_running_app_undercounts(self):
        trace = (native({("main",): [MIB] * 5}) + process(200, APP)
                 + native({("main",): [3 * MIB]}, pid=200, sequence=4, header={}))
        result = self.budget(trace, "--max", "native=2MiB", exit=1)
        self.assertEqual(result["pid"], 200)
        self.assertIn("undercounts", result["notes"][0])
        result = self.budget(trace, "--max", "native=2MiB", "--process", "100")
        self.assertEqual(result["notes"], [])
        self.budget(trace, "--no-leaks")

    def test_growth_per_time_and_per_repetition(self):
        marks = b"".join(mark("round", n * 2 * SECOND - 1000) for n in range(1, 6))
        trace = marks + native({("main", "leak"): ramp(100 * KIB)})
        result = self.budget(trace, "--max-growth", "native=5MiB/min", exit=1)
        self.assertEqual(result["measured_bytes_per_second"], 100 * KIB)
        self.assertTrue(result["causes"][0].startswith("leak: "))
        self.budget(trace, "--max-growth", "native=6MiB/min")
        self.budget(trace, "--max-growth", "native=1KiB/min", "--allow", "leak")
        result = self.budget(trace, "--max-growth", "native=199KiB/round", exit=1)
        self.assertEqual(result["measured_bytes_per_repetition"], 200 * KIB)
        self.budget(trace, "--max-growth", "native=200KiB/repetition", "--per", "round")
        self.budget(trace, "--max-growth", "native=1MiB/unmarked", exit=5)

    def test_growth_is_measured_in_its_own_heap_whichever_is_searched_for_leaks(self):
        alone = self.budget(LEAK, "--max-growth", "java=1KiB/s", exit=1)
        verdict = self.json("check", LEAK, "--no-leaks", "--heap", "native",
                            "--max-growth", "java=1KiB/s", exit=1)
        results = {result["kind"]: result for result in verdict["budgets"]}
        self.assertEqual(results["max-growth"], alone)
        self.assertEqual(results["no-leaks"]["measured_count"], 1)

    def test_a_warmup_is_skipped(self):
        trace = native({("main",): [9 * MIB] * 3 + [MIB] * 5})
        self.budget(trace, "--max", "native=2MiB", exit=1)
        self.budget(trace, "--max", "native=2MiB", "--warmup", "3.5s")

    def test_instances_count_per_class(self):
        def fill(heap, n):
            heap.static("app.Stack.all", heap.array_list(
                [heap.thing("app.AActivity")] + [heap.thing("app.BActivity") for _ in range(n)]))
            heap.thing("app.AActivity")
            heap.static("app.Unused.field", None)
        trace = java(fill, count=3)
        self.budget(trace, "--max-instances", "app.*Activity=3")
        self.budget(trace, "--max-instances", "app.*Activity=1", "--dump", "first")
        result = self.budget(trace, "--max-instances", "app.*Activity=1", exit=1)
        self.assertIn("3 instances of app.BActivity", result["summary"])
        self.assertIn("3 held by app.Stack.all > ", result["causes"][0])
        self.budget(trace, "--max-instances", "app.Unused=0")
        self.budget(trace, "--max-instances", "app.*Fragment=1", exit=5)

    def test_stacks_that_match_a_pattern(self):
        self.budget(LEAK, "--max-stack", "ThumbnailCache::insert=9MiB")
        result = self.budget(LEAK, "--max-stack", "on_scroll=9MiB", exit=1)
        self.assertIn("record_event", result["causes"][0])
        self.assertNotIn("FontStore", str(result["causes"]))
        self.budget(LEAK, "--max-stack", "no_such_function=9MiB", exit=5)

    def test_refuses_budgets_that_it_cannot_understand(self):
        for args in ([], ["--max", "native"], ["--max", "native=64"], ["--max", "heap=1MiB"],
                     ["--max-growth", "java=1MiB"], ["--max-growth", "java=1MiB/repetition"],
                     ["--max-instances", "A=-1"], ["--no-leaks", "--max-increase", "5%"],
                     ["--baseline", LEAK, "--max-increase", "5"], ["--no-leaks", "--label", "a"],
                     ["--max", "java=1MiB", "--dump", "99"], ["--no-leaks", "--junit", LEAK]):
            self.assertEqual(self.heaplapse("check", LEAK, *args, exit=2).stdout, "", args)


class Outcomes(Check):
    def test_what_was_not_recorded_never_passes(self):
        self.budget(DATA / "gallery-fixed.pftrace", "--max", "java=1GiB", exit=5)
        self.budget(native({("main",): [MIB] * 4}), "--no-leaks", exit=5)
        brief = process(200, APP + ":sync") + native({("main",): [MIB]}, pid=200, sequence=4)
        self.budget(native({("main",): [MIB] * 5}) + brief, "--max-growth", "native=1GiB/s", exit=5)
        self.budget(native({("main",): [MIB] * 5}), "--max", "rss=1GiB", exit=5)
        self.budget(DATA / "clang-wrapped.pftrace", "--max", "native=1GiB", exit=5)

    def test_growth_of_rss_does_not_pass_while_a_process_is_unmeasured(self):
        steady = native({("main",): [MIB] * 5}) + memory(100, SECOND, 1000)
        self.budget(steady, "--max-growth", "rss=1GiB/s")
        brief = process(200, APP + ":sync") + native({("main",): [MIB]}, pid=200, sequence=4)
        result = self.budget(steady + brief, "--max-growth", "rss=1GiB/s", exit=5)
        self.assertIn(":sync (pid 200) has too few dumps", result["summary"])

    def test_a_process_or_heap_that_is_not_there_is_named_and_never_passes(self):
        result = self.budget(FIXED, "--history", "h.db", "--process", "com.typo", exit=5)
        self.assertEqual(result["summary"], "it has no heap dumps of 'com.typo'")
        result = self.budget(native({("main",): [MIB] * 5}), "--no-leaks", "--heap", "java", exit=5)
        self.assertEqual(result["summary"], "no such heap was recorded")
        self.assertEqual(result["notes"], [])

    def test_lost_data_can_fail_but_not_pass(self):
        cut = native({("main",): [MIB] * 7})[:-30]
        result = self.budget(cut, "--max", "native=2MiB", exit=5)
        self.assertEqual(result["outcome"], "inconclusive")
        self.budget(cut, "--max", "native=1KiB", exit=1)

    def test_running_out_of_memory_fails(self):
        oom = packet({131: {1: 100, 3: APP, 5: 4096}}, SECOND, sequence=100001)
        trace = self.write("oom.pftrace", start() + oom + java(lambda heap, n: heap.thing("B"), 1))
        run = self.heaplapse("check", trace, "--max", "java=1GiB", exit=1)
        self.assertIn("threw an OutOfMemoryError", run.stdout)

    def test_a_low_memory_kill_fails_and_a_requested_stop_does_not(self):
        database = self.ingest(start() + native({("main",): [MIB] * 5}))
        for reason, code in ("stopped", 0), ("low_memory", 1):
            subprocess.run(["sqlite3", database, "UPDATE _process SET end_ts = 6e9,"
                            f" exit_reason = '{reason}' WHERE pid = 100"], check=True)
            self.budget(database, "--no-leaks", exit=code)


class Baseline(Check):
    def compare(self, before, after, *args, exit=0, extra=b"", **options):
        def run(size, **options):
            return native({("main", "same"): [before], ("main", "new"): [size - before]}, **options)
        base = self.write("base.pftrace", start() + run(before, interval=options.pop("both", 4096)))
        return self.budget(extra + run(after, **options), "--baseline", base, *args, exit=exit)

    def test_fails_only_beyond_the_share_the_floor_and_the_sampling_error(self):
        result = self.compare(100 * MIB, 106 * MIB, "--max-increase", "5%", exit=1)
        self.assertEqual(result["causes"], ["+6.00 MiB allocated by new"])
        self.compare(100 * MIB, 106 * MIB, "--max-increase", "7%")
        self.compare(100 * MIB, 106 * MIB, "--min-increase", "7MiB")
        result = self.compare(100 * MIB, 106 * MIB, both=64 * KIB, interval=64 * KIB)
        self.assertIn("sampling error", result["notes"][0])

    def test_runs_of_another_kind_are_not_compared(self):
        self.assertIn("sampling", self.compare(MIB, 9 * MIB, interval=KIB, exit=5)["summary"])
        android = packet({45: {5: 34}}, sequence=1)
        self.assertIn("API level", self.compare(MIB, 9 * MIB, extra=android, exit=5)["summary"])
        result = self.budget(DATA / "gallery-fixed.pftrace", "--baseline", FIXED, exit=5)
        self.assertEqual(result["name"], "--baseline: java")
        self.heaplapse("check", LEAK, "--baseline", "missing.db", exit=3)

    def test_names_the_class_that_grew(self):
        result = self.budget(LEAK, "--baseline", FIXED, "--heap", "java", exit=1)
        self.assertIn("Inbox$ThreadScreen", str(result["causes"]))


class Formats(Check):
    NAME = 'a|b</failure>&"`*[x](y)@z'

    def setUp(self):
        super().setUp()
        self.trace = self.write("run.pftrace", start() + native({("main", self.NAME): ramp(MIB)}))
        self.args = ["check", self.trace, "--no-leaks", "--max", "java=1MiB"]

    def test_junit_has_failures_and_errors(self):
        printed = self.heaplapse(*self.args, "--format", "junit", "--junit", "a.xml", exit=1).stdout
        self.assertEqual(printed, (self.dir / "a.xml").read_text())
        suite = ElementTree.fromstring(printed).find("testsuite")
        self.assertEqual(list(map(suite.get, ("tests", "failures", "errors"))), ["3", "1", "1"])
        self.assertIn(self.NAME, suite.find("testcase[@name='--no-leaks']/failure").text)

    def test_markdown_is_appended_and_keeps_names_as_text(self):
        summary = self.write("summary.md", "before\n")
        self.heaplapse(*self.args, "--markdown", summary, exit=1)
        text = summary.read_text()
        self.assertTrue(text.startswith("before\n### Memory: Over budget"))
        self.assertIn("| **FAIL** | --no-leaks | 1 suspect |", text)
        self.assertIn('- a\\|b&#60;/failure>&#38;"\\`\\*\\[x\\](y)&#64;z: +10.0 MiB', text)

    def test_the_verdict_is_printed_when_a_file_cannot_be_written(self):
        run = self.heaplapse(*self.args, "--junit", "missing/a.xml", exit=3)
        self.assertIn("Over budget", run.stdout)


class History(Check):
    def test_shows_drift_over_runs_of_one_kind(self):
        for label, size, interval in ("a", 10, 4096), ("odd", 50, 1024), ("b", 11, 4096):
            trace = self.write(f"{label}.pftrace",
                               start() + native({("main",): [size * MIB]}, interval=interval))
            run = self.heaplapse("check", trace, "--history", "h.db", "--label", label)
        self.assertIn("native ▁█ 11.0 MiB, +1.00 MiB (+10.0%) over 2 runs since a", run.stdout)
        peaks = "SELECT label, value FROM history WHERE name = 'native' ORDER BY run_id"
        self.assertEqual(sql(self.dir / "h.db", peaks),
                         [("a", 10 * MIB), ("odd", 50 * MIB), ("b", 11 * MIB)])

    def test_parallel_jobs_all_get_in(self):
        database = self.ingest(start() + native({("main",): [MIB]}))
        jobs = [self.start(HEAPLAPSE, "check", database, "--max", "native=1GiB", "--label", str(n),
                           "--history", "h.db", stdout=subprocess.DEVNULL) for n in range(12)]
        self.assertEqual([job.wait() for job in jobs], [0] * 12)
        counts = sql(self.dir / "h.db", "SELECT count(DISTINCT label), count(*) FROM history")
        self.assertEqual(counts, [(12, 36)])

    def test_leaves_other_files_alone(self):
        database = self.ingest(start() + native({("main",): [MIB]}))
        self.heaplapse("check", database, "--history", "newer.db")
        sql(self.dir / "newer.db", "PRAGMA user_version = 99")
        for other in database, self.write("notes.txt", "text " * 200), self.dir / "newer.db":
            before = other.read_bytes()
            self.heaplapse("check", database, "--history", other, exit=3)
            self.assertEqual(other.read_bytes(), before)
