"""`heaplapse report` as a command. tests/browser drives the page that it writes."""
import base64
import contextlib
import json
import re
import shutil
import sqlite3
import zlib

from harness import DATA, Case
from tracegen import SECOND, Heapprofd, clocks, memory, process

BUNDLE = DATA / "gallery-bundle.tar"


def summary_of(page):
    packed = re.search(r'id="summary">([^<]*)<', page).group(1)
    return json.loads(zlib.decompress(base64.b64decode(packed)))


class Report(Case):
    def summary(self, *args, **options):
        return summary_of(self.heaplapse("report", *args, "-o", "-", **options).stdout)

    def small_database(self):
        dump = Heapprofd().dump(7, SECOND, {("main",): (4096, 0)})
        return self.ingest(clocks() + process(7, "app") + dump)

    def test_is_written_beside_its_input(self):
        shutil.copy(DATA / "gallery-peak.pftrace", self.dir / "run.1.pftrace")
        run = self.heaplapse("report", "run.1.pftrace")
        self.assertEqual(run.stdout, "")
        self.assertIn("run.1.html", run.stderr)
        heaps = summary_of((self.dir / "run.1.html").read_text())["heaps"]
        self.assertEqual([dump["size"] for dump in heaps[0]["dumps"]], [66_919_693])

    def test_never_replaces_its_input(self):
        database = self.small_database()
        before = database.read_bytes()
        self.heaplapse("report", database, "-o", database, exit=2)
        self.assertEqual(database.read_bytes(), before)

    def test_standard_input_needs_an_output(self):
        self.assertIn("-o FILE.html", self.heaplapse("report", "-", exit=2).stderr)

    def test_a_failure_leaves_the_old_report(self):
        old = self.write("out.html", "old")
        run = self.heaplapse("report", self.small_database(), "-o", old, "--source", "gone", exit=3)
        self.assertIn("cannot read the source folder gone", run.stderr)
        self.assertEqual(old.read_text(), "old")

    def test_lost_data_is_inconclusive_and_still_written(self):
        problems = self.summary(DATA / "clang-wrapped.pftrace", exit=5)["problems"]
        self.assertIn("loss", [problem["severity"] for problem in problems])

    def test_no_heap_is_inconclusive_and_still_written(self):
        trace = self.write("idle.pftrace", clocks() + process(7, "app") + memory(7, SECOND, 100))
        self.assertEqual(self.summary(trace, exit=5)["heaps"], [])

    def test_a_long_run_of_rss_is_thinned(self):
        readings = b"".join(memory(7, i * SECOND, 1000 + i % 7) for i in range(1, 10_000))
        dump = Heapprofd().dump(7, SECOND, {("main",): (4096, 0)})
        trace = self.write("long.pftrace", clocks() + process(7, "app") + dump + readings)
        count = self.summary(trace)["processes"][0]["rss"]["size"]["count"]
        self.assertTrue(1000 <= count <= 2003, count)


class Sources(Case):
    def setUp(self):
        super().setUp()
        self.database = self.ingest(BUNDLE)
        self.edit("UPDATE stack_function SET source_file = '/build/app/src/gallery.cc',"
                  " line_number = 20 WHERE source_file LIKE '%gallery.cc'")

    def edit(self, statement):
        with contextlib.closing(sqlite3.connect(self.database)) as db:
            db.executescript(statement)

    def add(self, path):
        (self.dir / path).parent.mkdir(parents=True, exist_ok=True)
        return self.write(path, "".join(f"{path}:{n}\n" for n in range(1, 41)))

    def embedded(self):
        self.last = self.heaplapse("report", self.database, "--source", "code", "-o", "-")
        return [line for source in summary_of(self.last.stdout)["sources"]
                for line in source["lines"].values()]

    def test_only_the_lines_around_a_site_are_taken_from_the_closest_match(self):
        for path in "code/lib/src/gallery.cc", "code/app/src/gallery.cc", "code/gallery.cc":
            self.add(path)
        self.assertEqual(self.embedded(), [f"code/app/src/gallery.cc:{n}" for n in range(16, 25)])

    def test_a_doubtful_match_is_no_match(self):
        for path in "code/a/src/gallery.cc", "code/b/src/gallery.cc", "code/other/gallery.cc":
            self.add(path)
        self.assertEqual(self.embedded(), [])
        self.assertIn("none of the source files", self.last.stderr)

    def test_nothing_outside_the_folder_is_read(self):
        outside = self.add("gallery.cc")
        (self.dir / "code").mkdir()
        (self.dir / "code/gallery.cc").symlink_to(outside)
        for named in outside, "../gallery.cc":
            self.edit(f"UPDATE stack_function SET source_file = '{named}' WHERE line_number = 20")
            self.assertEqual(self.embedded(), [])
