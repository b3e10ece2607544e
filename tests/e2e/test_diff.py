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
