"""What `flame` draws: which heap, dump, range and metric."""
import contextlib
import random
import sqlite3

import tracegen
from graphs import GraphCase
from harness import DATA, SHARED, needs_shared, sql
from tracegen import SECOND, Heapprofd, JavaHeap

A, B = ("main", "a"), ("main", "b")


def recording(*dumps, marks=()):
    """One process, with a dump every ten seconds from 10 s on."""
    heap = Heapprofd()
    return b"".join([
        tracegen.clocks(), tracegen.process(7, "com.example.app"), tracegen.memory(7, 0, 1),
        *(heap.dump(7, 10 * SECOND * (i + 1), totals) for i, totals in enumerate(dumps)),
        *(tracegen.mark(name, seconds * SECOND) for name, seconds in marks)])


def alter(database, script):
    with contextlib.closing(sqlite3.connect(database)) as db:
        db.executescript(script)


class RealTraces(GraphCase):
    def test_native_totals(self):
        trace = DATA / "gallery-leak.pftrace"
        stacks = self.flame(trace)
        self.assertEqual(sum(stacks.values()), 35_247_472)
        names = {name for stack in stacks for name in stack}
        self.assertIn("gallery::Analytics::record_event", names)
        self.assertFalse([name for name in names if "perfetto" in name or "<" in name])
        self.assertEqual(self.total(trace, "--metric", "allocated"), 841_179_600)
        self.assertIn(self.json("flame", trace, "--dump", "peak")["dump"], (9, 10, 11))

        raw = self.flame(trace, "--raw")
        self.assertEqual(sum(raw.values()), 35_247_472)
        names = {name for stack in raw for name in stack}
        self.assertLessEqual(
            {"gallery::Analytics::record_event(int)", "AHeapProfile_reportAllocation"}, names)

    def test_peak_recording(self):
        self.assertEqual(self.total(DATA / "gallery-peak.pftrace"), 66_919_693)

    def test_java_objects_in_each_dump(self):
        for dump, metric, screens in ("1", "live", 3), ("last", "live", 18), ("6", "retained", 18):
            stacks = self.flame(DATA / "app-leak.pftrace", "--heap", "java", "--count",
                                "--dump", dump, "--metric", metric)
            self.assertEqual(
                sum(n for stack, n in stacks.items() if stack[-1] == "Inbox$ThreadScreen"), screens)

    def test_unnamed_frames_and_source_lines(self):
        stripped = self.flame(DATA / "gallery-stripped.pftrace")
        self.assertTrue(any("+0x" in name for stack in stripped for name in stack))
        nodes = self.json("flame", DATA / "gallery-bundle.tar")["nodes"]
        leak = next(node for node in nodes if node["name"].endswith("record_event"))
        self.assertEqual(leak["origin"], "app")
        self.assertIn("gallery", leak["source_file"])
        self.assertGreater(leak["line_number"], 0)

    def test_lost_data_is_inconclusive(self):
        self.refused("flame", DATA / "clang-wrapped.pftrace", exit=5)

    @needs_shared
    def test_phones_agree_with_the_table_of_dumps(self):
        for name in "android16-native-leak.pftrace", "android13-java-allocations.trace":
            database = self.ingest(SHARED / "traces/android" / name, exit=(0, 5))
            for pid, heap, dump, size in sql(database, """
                    SELECT pid, heap, max(dump), coalesce(live_bytes, allocated_bytes)
                    FROM heap_dump WHERE whole GROUP BY upid, heap"""):
                self.assertEqual(size, self.total(
                    database, "--process", str(pid), "--heap", heap, "--dump", str(dump),
                    exit=(0, 5)))


class Selection(GraphCase):
    def three_dumps(self):
        return self.ingest(recording(
            {A: (100, 0), B: (50, 0)}, {A: (900, 0), B: (50, 20)}, {A: (1000, 700), B: (90, 20)},
            marks=[("tap", 5), ("tap", 15), ("done", 25), ("late", 35)]))

    def test_dumps(self):
        database = self.three_dumps()
        for word, total in {"1": 150, "first": 150, "peak": 930, "last": 370, "done": 370,
                            "tap": 930, "tap#1": 150, "11s": 930}.items():
            self.assertEqual(self.total(database, "--dump", word), total, word)

    def test_ranges_show_what_grew_and_tell_what_shrank(self):
        database = self.three_dumps()
        for words in "1..2", "tap..tap", "12s..18s":
            self.assertEqual(self.flame(database, "--range", words), {A: 800}, words)
        self.assertEqual(self.flame(database, "--range", "2.."), {B: 40})
        self.assertEqual(self.flame(database, "--range", "..2"), {A: 900, B: 30})
        self.assertEqual(self.flame(database, "--range", "2..1h", "--metric", "allocated"),
                         {A: 100, B: 40})
        self.assertEqual(self.json("flame", database, "--range", "2..3")["shrunk_bytes"], 600)
        for args, summary in {(): "-560 B live (40 B grew and is drawn, 600 B shrank) ·",
                              ("--ignore=^a$",): "+40 B live ·"}.items():
            table = self.heaplapse("flame", database, "--range=2..3", "--format=table", *args)
            self.assertIn(summary, table.stdout)

    def test_wrong_requests_say_what_there_is(self):
        database = self.three_dumps()
        for args, code, words in [
                ("--dump 4", 2, "from 1 to 3"), ("--dump 0", 2, "from 1 to 3"),
                ("--dump tip", 2, "tap, done, late"), ("--dump late", 5, "after that mark"),
                ("--range 3..1", 2, "is empty"), ("--range 3", 2, "A..B"),
                ("--range 1..2 --dump 2", 2, "not both"), ("--process x", 2, "com.example.app"),
                ("--heap java", 5, "--heap native"), ("--metric retained", 5, "live, allocated"),
                ("--metric size", 2, "no metric"), ("--thread 1", 2, "threads"),
                ("--focus (", 2, "regular expression"), ("--all", 2, "-o DIR"),
                ("--all -o all --partial", 2, "every whole dump"),
                (f"-o {database}", 2, "replace the input"), ("-o no/such.svg", 3, "cannot write")]:
            self.assertIn(words, self.refused("flame", database, *args.split(), exit=code), args)

    def test_no_heap_is_inconclusive(self):
        trace = self.write("empty.pftrace", tracegen.clocks() + tracegen.memory(7, SECOND, 100))
        self.assertIn("no heap dumps", self.refused("flame", trace, exit=5))

    def test_processes_and_heaps_stay_apart(self):
        heap = Heapprofd()
        trace = self.write("several.pftrace", b"".join([
            tracegen.clocks(), tracegen.process(7, "few"), tracegen.process(8, "many"),
            heap.dump(7, SECOND, {A: (1, 0)}), heap.dump(8, SECOND, {A: (2, 0)}),
            heap.dump(8, SECOND, {A: (4, 4)}, heap="com.android.art"),
            heap.dump(8, 2 * SECOND, {A: (8, 0)})]))
        self.assertIn("native heap of many (pid 8)", self.heaplapse("flame", trace).stderr)
        self.assertEqual(self.total(trace), 8)
        self.assertEqual(self.total(trace, "--process", "few"), 1)
        self.assertEqual(self.total(trace, "--process", "7"), 1)
        self.assertEqual(self.total(trace, "--heap", "com.android.art"), 4)
        self.assertEqual(self.total(trace, "--heap", "java", "--metric", "allocated"), 4)
        self.refused("flame", trace, "--heap", "com.android.art", "--metric", "live")

    def test_every_dump_equals_a_model(self):
        rng = random.Random(5)
        stacks = sorted({tuple(rng.choices("abc", k=rng.randint(1, 5))) for _ in range(60)})
        totals, dumps = dict.fromkeys(stacks, (0, 0)), []
        for _ in range(5):
            for stack in rng.sample(stacks, 20):
                allocated = totals[stack][0] + rng.randrange(2**40)
                totals[stack] = allocated, rng.randrange(totals[stack][1], allocated)
            dumps.append(dict(totals))
        database = self.ingest(recording(*dumps))
        for number, dump in enumerate(dumps, 1):
            live = {stack: got - freed for stack, (got, freed) in dump.items() if got}
            self.assertEqual(self.flame(database, "--dump", str(number)), live)
        self.assertEqual(list(self.flame(database, "--inverted").items()),
                         sorted((stack[::-1], size) for stack, size in live.items()))


class Java(GraphCase):
    def test_shared_objects_move_to_their_dominator(self):
        heap = JavaHeap()
        shared = heap.add("a.Shared", 100)
        left, right = (heap.add(name, 10, {"a.Side.it": shared}) for name in ("a.Left", "a.Right"))
        heap.add("a.Root", 1, {"a.Root.left": left, "a.Root.right": right}, root=1)
        heap.add("a.Garbage", 1000)
        database = self.ingest(tracegen.clocks() + heap.dump(7, SECOND))
        both = {("a.Root",): 1, ("a.Root", "a.Left"): 10, ("a.Root", "a.Right"): 10}
        self.assertEqual(self.flame(database), {**both, ("a.Root", "a.Left", "a.Shared"): 100})
        self.assertEqual(self.flame(database, "--metric", "retained"),
                         {**both, ("a.Root", "a.Shared"): 100})

    def test_a_very_deep_heap_keeps_its_classes_and_total(self):
        heap, last = JavaHeap(), None
        for i in range(20_000):
            last = heap.add("AB"[i % 2], 1, {"L.next": last})
        heap.add("Root", 1, {"L.next": last}, root=1)
        database = self.ingest(tracegen.clocks() + heap.dump(7, SECOND))
        stacks = self.flame(database)
        self.assertEqual(sum(n for stack, n in stacks.items() if stack[-1] == "A"), 10_000)
        self.assertEqual(max(stacks, key=len)[2000:], ("[deeper]", "A"))

    def test_a_partial_dump_is_never_a_smaller_heap(self):
        heap = JavaHeap()
        heap.add("a.Root", 64, root=1)
        cut = b"".join(heap.packets(7, 2 * SECOND, sequence=101)[:2])
        trace = self.write("cut.pftrace", tracegen.clocks() + heap.dump(7, SECOND) + cut)
        self.assertEqual(self.json("flame", trace, exit=5)["dump"], 1)
        self.assertIn("partial", self.refused("flame", trace, "--dump", "2", exit=5))
        self.assertIn("partial", self.refused("diff", trace, "--dump", "2", exit=5))
        for name in "svg", "table", "speedscope":
            run = self.heaplapse("flame", trace, "--dump=2", "--partial", "--format", name, exit=5)
            self.assertIn("PARTIAL DUMP", run.stdout)
        self.heaplapse("flame", trace, "--all", "-o", "all", exit=5)
        self.assertEqual([path.name for path in self.dir.glob("all/*.svg")], ["dump-1.svg"])
        self.assertIn("Partial", (self.dir / "all/index.html").read_text())


class Samples(GraphCase):
    def setUp(self):
        super().setUp()
        self.database = self.ingest(recording({A: (1, 0), B: (1, 0)}, {A: (2, 0), B: (1, 0)}))
        alter(self.database, """
            CREATE TEMP VIEW leaf AS SELECT c.id, f.name FROM stack_profile_callsite c
              JOIN stack_profile_frame f ON f.id = c.frame_id;
            INSERT INTO sample_metric VALUES (0, 'samples', 'count'), (1, 'cpu', 'nanoseconds');
            INSERT INTO _thread SELECT 100, 70, 'ui', upid FROM process WHERE pid = 7;
            INSERT INTO _thread VALUES (101, 71, 'io', NULL);
            INSERT INTO stack_sample(metric_id, ts, utid, callsite_id, weight)
            SELECT m.id, column1 * 1000000000, column2, leaf.id, 1 + 999 * m.id
            FROM (VALUES (12, 100, 'a'), (1, 100, 'a'), (2, 101, 'b'), (15, 101, NULL))
              LEFT JOIN leaf ON leaf.name = column3, sample_metric m""")

    def test_types_times_threads_and_dumps(self):
        none = ("[no stack]",)
        for args, stacks in {
                "samples": {A: 2, B: 1, none: 1},
                "cpu --thread io": {B: 1000, none: 1000},
                "cpu --thread 70 --count": {A: 2},
                "samples --process com.example.app": {A: 2},
                "samples --range 1s..2s": {A: 1},
                "samples --range 1..2": {A: 1, none: 1},
                "samples --dump 1": {A: 1, B: 1}}.items():
            self.assertEqual(self.flame(self.database, "--metric", *args.split()), stacks, args)
        self.assertEqual(self.json("flame", self.database, "--metric", "cpu")["total_ns"], 4000)
        self.refused("flame", self.database, "--metric", "samples", "--thread", "gpu")

    def test_two_ranges_compare(self):
        self.assertEqual(
            self.diff(self.database, "--metric=samples", "--base-range=..10s", "--range=10s..13s"),
            {A: (1, 1), B: (1, 0)})

    def test_samples_are_the_default_where_there_is_no_heap(self):
        alter(self.database, "DELETE FROM _dump")
        self.assertEqual(self.total(self.database), 4)


class Damage(GraphCase):
    def test_a_damaged_database_is_refused(self):
        whole = self.ingest(recording({A: (1, 0), B: (1, 0)})).read_bytes()
        for script in ["UPDATE stack_profile_callsite SET parent_id = id",
                       "UPDATE stack_profile_callsite SET id = id + 100",
                       "UPDATE stack_profile_callsite SET frame_id = 999",
                       "UPDATE heap_stack_change SET callsite_id = callsite_id + 999",
                       f"UPDATE heap_stack_change SET allocated_bytes = {2**63 - 1}"]:
            database = self.write("damaged.db", whole)
            alter(database, script)
            self.assertIn("damaged", self.refused("flame", database, exit=3), script)
