"""--max-retained, --max-allocated, --max-drift and --suggest."""
import gzip

from apps import KIB, MIB, java, native, start
from harness import DATA, Case, sql
from tracegen import SECOND, mark


class BudgetCase(Case):
    def check(self, trace, *args, exit):
        path = self.write("run.pftrace", start() + trace)
        return self.json("check", path, *args, exit=exit)["budgets"][1:]


def caches(heap, n):
    """Two caches, which share 4 MiB, and of which one has `n` MiB more."""
    shared = heap.add("byte[]", 4 * MIB)
    heap.extend("app.img.DiskCache", "app.img.Cache")
    for holder, name, own in ("a", "Cache", n * MIB), ("b", "DiskCache", MIB):
        heap.static(f"app.Main.{holder}", heap.add(f"app.img.{name}", 0, {
            "app.img.Cache.shared": shared, f"app.img.{name}.own": heap.add("byte[]", own)}))


class Retained(BudgetCase):
    def test_a_class_a_field_and_a_package_each_byte_once(self):
        for name, size in (("app.img.Cache", 8), ("DiskCache", 1), ("app.img", 8), ("Cache.own", 3),
                           ("app.Main.a", 3), ("app.img.Cache.shared", 4)):
            with self.subTest(name):
                budget, = self.check(java(caches, 3), f"--max-retained={name}={size}MiB", exit=0)
                self.assertEqual(budget["measured_bytes"], size * MIB)

    def test_a_failure_names_the_owners(self):
        budget, = self.check(java(caches, 3), "--max-retained=app.img=1MiB", exit=1)
        self.assertEqual(budget["causes"][:2], ["4.00 MiB retained by app.img.Cache.shared",
                                                "3.00 MiB retained by app.img.Cache.own"])

    def test_an_unknown_name_and_a_database_without_objects_are_inconclusive(self):
        self.check(java(caches, 1), "--max-retained=app.im=1GiB", exit=5)
        database = self.ingest(self.dir / "run.pftrace", "--objects", "none")
        self.heaplapse("check", database, "--max-retained=app.img=1GiB", exit=5)


class Allocated(BudgetCase):
    CHURN = {"courses": {("main", "draw"): [0] * 7, ("main", "log"): [0] * 7},
             "churn": {("main", "draw"): 3 * MIB, ("main", "log"): MIB}}

    def test_by_time(self):
        for period, limit in ("s", 4), ("sec", 4), ("minute", 240), ("1.5s", 6):
            self.check(native(**self.CHURN), f"--max-allocated=native={limit}MiB/{period}", exit=0)
        budget, = self.check(native(**self.CHURN), "--max-allocated=native=3MiB/s", exit=1)
        self.assertEqual((budget["measured_bytes_per_second"], budget["causes"]),
                         (4 * MIB, ["3.00 MiB/s allocated by draw", "1.00 MiB/s allocated by log"]))

    def test_by_repetition(self):
        marks = b"".join(mark("scroll", n * SECOND - 1) for n in (1, 3, 5, 7))
        budget, = self.check(marks + native(**self.CHURN), "--max-allocated=native=7MiB/scroll",
                             exit=1)
        self.assertEqual(budget["measured_bytes_per_repetition"], 8 * MIB)
        self.check(native(**self.CHURN), "--max-allocated=native=7MiB/scroll", exit=5)

    def test_java_means_its_allocations(self):
        trace = native({("a.B.draw",): [n * MIB for n in range(1, 6)]}, heap="com.android.art")
        budget, = self.check(trace, "--max-allocated=java=1KiB/s", exit=1)
        self.assertEqual(budget["measured_bytes_per_second"], MIB)
        self.assertIn("--java-allocations", self.check(java(caches), "--max-allocated=java=1KiB/s",
                                                       exit=5)[0]["notes"][0])

    def test_a_comma_in_a_time_is_named(self):
        for words in (["--max-growth=native=1MiB/1,5s"], ["--no-leaks", "--warmup=1,5s"],
                      ["--no-leaks", "--range=1,5s.."]):
            run = self.heaplapse("check", DATA / "gallery-leak.pftrace", *words, exit=2)
            self.assertRegex(run.stderr, r"has a comma in its number\n.*write 1.5s")


class Drift(BudgetCase):
    def build(self, number, size, exit, spike=0):
        course = [size] * 12
        course[5] += spike
        return self.check(native({("main", "load"): course}), "--history=h.db",
                          f"--label=b{number}",
                          "--max-drift=15%", exit=exit)[0]

    def test_small_increases_add_up(self):
        for number in range(9):
            budget = self.build(number, int(50 * MIB * 1.04**number), exit=int(number >= 4))
        self.assertRegex(budget["summary"],
                         r"lasting size is \+36.9% over 9 runs, from 50.0 MiB at b0")
        self.assertEqual(budget["causes"], ["68.4 MiB allocated by load"])
        self.assertEqual(sql(self.dir / "h.db", "SELECT count(*) FROM run"), [(9,)])

    def test_a_spike_and_a_few_bytes_are_no_drift(self):
        self.build(0, 500 * KIB, exit=0)
        self.build(1, 700 * KIB, exit=0, spike=80 * MIB)

    def test_a_history_of_version_1_counts_and_is_drawn(self):
        history = self.write("h.db", gzip.decompress((DATA / "history-1.db.gz").read_bytes()))
        self.heaplapse("report", history)
        self.assertIn("history.js", (self.dir / "h.html").read_text()[-80:])
        self.tool("sqlite3", history,
                  "UPDATE run SET app = 'com.example.app', android_sdk = 0, abi = '', "
                  "sampling_interval = 4096, whole = 1;"
                  " REPLACE INTO figure SELECT id, 'native', 1e6, 'bytes' FROM run")
        self.assertIn("heap's peak is +", self.build(9, 50 * MIB, exit=1)["summary"])

    def test_it_needs_a_history(self):
        self.heaplapse("check", DATA / "gallery-leak.pftrace", "--max-drift=15%", exit=2)


class Suggest(Case):
    def test_what_it_prints_passes_this_recording(self):
        for name, leaks in ("app-fixed", "\n--no-leaks\n"), ("app-leak", "\n# --no-leaks\n"):
            trace = DATA / f"{name}.pftrace"
            text = self.heaplapse("check", trace, "--suggest").stdout
            self.assertIn(leaks, text)
            self.heaplapse("check", trace, f"@{self.write('budgets.txt', text)}")
        self.assertIn("# java peaked at 7.82 MiB\n--max=java=10MiB\n", text)

    def test_a_recording_that_lost_data_gives_none(self):
        self.assertEqual(self.heaplapse("check", DATA / "clang-wrapped.pftrace", "--suggest",
                                        exit=5).stdout, "")
