"""What `diff` compares."""
import tracegen
from graphs import GraphCase, read_pprof, read_speedscope
from harness import DATA
from tracegen import SECOND, Heapprofd, JavaHeap

GROWS, VANISHES, STAYS = ("main", "grows"), ("main", "vanishes"), ("main", "stays")


class Diff(GraphCase):
    def three_dumps(self):
        heap = Heapprofd()
        return self.ingest(tracegen.clocks() + b"".join(
            heap.dump(7, i * SECOND, {GROWS: (100 * i * i, 0), VANISHES: (40, 20 * (i - 1)),
                                      STAYS: (5, 0)}) for i in (1, 2, 3)))

    def test_dumps_and_ranges(self):
        database = self.three_dumps()
        self.assertEqual(self.diff(database), {GROWS: (100, 900), VANISHES: (40, 0), STAYS: (5, 5)})
        self.assertEqual(self.diff(database, "--base-dump", "3", "--dump", "2")[GROWS], (900, 400))
        self.assertEqual(self.diff(database, "--range", "2..3")[VANISHES], (20, 0))
        self.assertEqual(self.diff(database, "--range", "..1")[GROWS], (0, 100))
        self.assertEqual(self.diff(database, "--base-range", "1..2", "--range", "2..3"),
                         {GROWS: (300, 500)})

    def test_a_range_against_a_dump_stands_for_its_last_dump(self):
        database = self.three_dumps()
        for args in ("--base-dump=2", "--range=1..3"), ("--base-range=1..2", "--dump=3"):
            self.assertEqual(self.diff(database, *args),
                             {GROWS: (400, 900), VANISHES: (20, 0), STAYS: (5, 5)})

    def test_two_ranges_lead_with_their_net_changes(self):
        table = self.heaplapse("diff", self.three_dumps(), "--base-range=1..2", "--range=2..3",
                               "--format=table").stdout
        self.assertIn("+480 B live, against +280 B (only what grew is drawn: 500 B against 300 B)",
                      table)

    def test_inputs_of_one_name_are_told_apart(self):
        for folder in "old", "new":
            (self.dir / folder).mkdir()
            self.write(f"{folder}/run.pftrace",
                       tracegen.clocks() + Heapprofd().dump(7, SECOND, {GROWS: (1, 0)}))
        table = self.heaplapse("diff", "old/run.pftrace", "new/run.pftrace", "--format=table")
        self.assertRegex(table.stdout, "old/run.pftrace, dump 1 .* → new/run.pftrace, dump 1")

    def test_every_format_shows_what_vanished(self):
        database = self.three_dumps()

        def output(name, **options):
            return self.heaplapse("diff", database, "--format", name, **options).stdout

        self.assertEqual(read_pprof(output("pprof", binary=True)),
                         {GROWS: 800, VANISHES: -40, STAYS: 0})
        self.assertEqual([read_speedscope(output("speedscope"), i) for i in (0, 1)],
                         [{GROWS: 800}, {VANISHES: 40}])
        self.assertRegex(output("table"), r"\+800 B .* grows.*\n +-40 B .* vanishes")
        self.assertNotIn("stays", output("table"))
        result = self.json("diff", database)
        self.assertEqual((result["change_bytes"], result["base"]["dump"]), (760, 1))

        for name, is_red in ("grows", True), ("vanishes", False):
            box = output("svg").split(f"<title>{name}\n")[1]
            red, _, blue = bytes.fromhex(box.split('fill="#')[1][:6])
            self.assertEqual(red > blue, is_red)

    def test_builds_are_matched_by_name(self):
        def build(name, pid, totals):
            heap = Heapprofd(library=f"/data/app/{name}/lib{name}.so")
            return self.write(f"{name}.pftrace", b"".join([
                tracegen.clocks(), tracegen.process(pid, "app"), heap.dump(pid, SECOND, totals)]))

        old = build("old", 7, {VANISHES: (1, 0), ("main", "_Z4loadi"): (10, 0)})
        new = build("new", 8, {("main", "_Z4loadl"): (30, 0)})
        self.assertEqual(self.diff(old, new, "--process", "8"),
                         {VANISHES: (1, 0), ("main", "load"): (10, 30)})
        self.assertIn("second input", self.refused("diff", old))

    def test_each_side_has_its_own_mapping(self):
        def build(name, short, size):
            heap = JavaHeap()
            heap.add(short, size, root=1)
            self.write(f"{name}.txt", f"com.example.Cart -> {short}:\n")
            return self.write(f"{name}.pftrace", tracegen.clocks() + heap.dump(7, SECOND))

        self.assertEqual(
            self.diff(build("old", "a.a", 16), build("new", "a.b", 24),
                      "--base-mapping", "old.txt", "--mapping", "new.txt"),
            {("com.example.Cart",): (16, 24)})

    def test_a_fix_shows_as_the_largest_shrinkage(self):
        table = self.heaplapse(
            "diff", DATA / "gallery-leak.pftrace", DATA / "gallery-fixed.pftrace",
            "--format", "table", "--top", "1").stdout
        self.assertRegex(table, r"\n +-[\d.]+ MiB .*record_event")
