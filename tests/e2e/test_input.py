"""Opening an INPUT: the cache of traces, databases that we must refuse, and `info`."""
import contextlib
import os
import sqlite3
import subprocess

import tracegen as gen
from harness import DATA, HEAPLAPSE, TIMEOUT, Case, sql
from tracegen import SECOND


def trace_of(size, java=False):
    objects = gen.JavaHeap()
    objects.add("a.a", root=1)
    return (gen.clocks() + gen.process(7, "com.example.app")
            + gen.Heapprofd().dump(7, SECOND, {("main",): (size, 0)})
            + (objects.dump(7, SECOND) if java else b""))


class Cache(Case):
    def entries(self):
        return sorted((self.home / "cache/heaplapse").glob("*"))

    def size(self, *args, **options):
        process, = self.json("info", *args, **options)["processes"]
        return process["heaps"][0]["dumps"][0]["size_bytes"]

    def test_a_trace_is_read_again_only_when_it_changes(self):
        trace = self.write("run.pftrace", trace_of(100))
        self.assertEqual(self.size(trace), 100)
        entry, = self.entries()
        os.link(entry, self.dir / "first")
        self.assertEqual(self.size("run.pftrace"), 100)
        self.assertEqual([each.samefile(self.dir / "first") for each in self.entries()], [True])

        before = trace.stat()
        while trace.stat().st_ctime_ns == before.st_ctime_ns:  # the kernel's clock is coarse
            trace.write_bytes(trace_of(101))
        os.utime(trace, ns=(before.st_atime_ns, before.st_mtime_ns))  # as `cp -p` would
        self.assertEqual(self.size(trace), 101)

    def test_a_cached_input_exits_and_warns_as_it_first_did(self):
        runs = [self.heaplapse("query", DATA / "clang-wrapped.pftrace", "SELECT 1", exit=5)
                for _ in range(2)]
        self.assertIn("overwritten", runs[0].stderr)
        self.assertEqual(runs[0].stderr, runs[1].stderr)
        self.assertEqual(len(self.entries()), 1)

    def test_one_entry_serves_summaries_and_objects(self):
        trace = self.write("run.pftrace", trace_of(1, java=True))
        self.heaplapse("info", trace)
        entry, = self.entries()
        os.link(entry, self.dir / "first")
        run = self.heaplapse("query", trace, "SELECT count(*) FROM heap_graph_object",
                             "--format=csv")
        self.assertEqual((run.stdout.split()[-1], run.stderr), ("1", ""))
        self.assertEqual([each.samefile(self.dir / "first") for each in self.entries()], [True])
        self.assertEqual(sql(entry, "SELECT count(*) FROM heap_graph_object"), [(0,)])

    def test_mappings_and_symbol_folders_are_part_of_the_key(self):
        trace = self.write("run.pftrace", trace_of(1, java=True))
        question = ("query", trace, "SELECT class FROM heap_class")
        self.assertEqual(self.json(*question), [{"class": "a.a"}])
        for name in "com.example.First", "com.example.Another":
            self.write("mapping.txt", f"{name} -> a.a:\n")
            self.assertEqual(self.json(*question, "--mapping", "mapping.txt"), [{"class": name}])
            self.assertEqual(
                self.json(*question, env={"PERFETTO_PROGUARD_MAP": "com.example.app=mapping.txt"}),
                [{"class": name}])
        (self.dir / "build/deep").mkdir(parents=True)
        os.symlink("..", self.dir / "build/deep/loop")
        counts = []
        for content in "one", None, "another":
            if content:
                self.write("build/deep/libapp.so", content)
            self.heaplapse(*question, "--symbols", "build")
            counts.append(len(self.entries()))
        self.assertEqual([count - counts[0] for count in counts], [0, 0, 1])

    def test_the_least_recently_used_entry_goes_first(self):
        traces = [self.write(f"{n}.pftrace", trace_of(n)) for n in (1, 2, 3)]
        self.size(traces[0])
        first, = self.entries()
        limit = {"HEAPLAPSE_CACHE_SIZE": f"{first.stat().st_size * 5 // 2}B"}
        self.size(traces[1], env=limit)
        second, = set(self.entries()) - {first}
        os.utime(first, (1, 1))
        os.utime(second, (2, 2))
        self.size(traces[0], env=limit)
        self.size(traces[2], env=limit)
        self.assertEqual([first in self.entries(), second in self.entries()], [True, False])
        self.assertEqual(len(self.entries()), 2)

    def test_what_cannot_be_cached_leaves_nothing_behind(self):
        trace = self.write("run.pftrace", trace_of(5))
        self.assertEqual(self.size("-", stdin=trace_of(5)), 5)
        for env in ({"HEAPLAPSE_CACHE_SIZE": "0"}, {"HEAPLAPSE_CACHE_SIZE": "1KiB"},
                    {"XDG_CACHE_HOME": str(trace)}):
            self.assertEqual(self.size(trace, env=env), 5)
        self.assertEqual([path for path in self.home.rglob("*") if path.is_file()], [])

    def test_a_spoilt_entry_is_made_again(self):
        trace = self.write("run.pftrace", trace_of(5))
        self.size(trace)
        entry, = self.entries()
        entry.write_bytes(entry.read_bytes()[:5000])
        self.assertEqual(self.size(trace), 5)

    def test_parallel_runs_share_a_cache_that_is_too_small_for_them(self):
        traces = [self.write(f"{n}.pftrace", trace_of(n, java=True)) for n in (1, 2)]
        limit = self.ingest(traces[0]).stat().st_size * 3 // 2
        runs = [
            self.start(HEAPLAPSE, "query", traces[n % 2], "SELECT min(live_bytes) FROM heap_dump",
                       stdout=subprocess.PIPE, env={"HEAPLAPSE_CACHE_SIZE": f"{limit}B"})
            for n in range(6)
        ]
        for n, run in enumerate(runs):
            self.assertEqual(run.communicate(timeout=TIMEOUT)[0].split()[-1], b"%d" % (n % 2 + 1))
            self.assertEqual(run.returncode, 0)
        self.assertLessEqual(sum(entry.stat().st_size for entry in self.entries()), limit)


class Databases(Case):
    def altered(self, script):
        database = self.ingest(trace_of(5))
        with contextlib.closing(sqlite3.connect(database)) as db:
            db.executescript(script)
        return database

    def test_a_small_trace_makes_a_small_database_from_a_pipe_too(self):
        self.heaplapse("ingest", "-", "-o", "piped.db", stdin=gen.clocks() + gen.process(7, "app"))
        self.assertLess((self.dir / "piped.db").stat().st_size, 1 << 20)

    def test_a_newer_schema_is_refused(self):
        run = self.heaplapse("info", self.altered("PRAGMA user_version = 999"), exit=3)
        self.assertRegex(run.stderr, "newer heaplapse.* 999")

    def test_another_program_s_database_is_refused(self):
        sql(self.dir / "other.db", "CREATE TABLE heap_dump(a)")
        self.assertIn("did not write", self.heaplapse("info", "other.db", exit=3).stderr)

    def test_a_damaged_database_is_an_input_error(self):
        database = self.ingest(trace_of(5))
        database.write_bytes(database.read_bytes()[:9000])
        self.assertIn("heaplapse ingest", self.heaplapse("info", database, exit=3).stderr)

    def test_a_database_is_not_ingested_again(self):
        run = self.heaplapse("ingest", self.ingest(trace_of(5)), "-o", "again.db", exit=3)
        self.assertIn("is a SQLite database", run.stderr)

    def test_a_database_keeps_its_verdict(self):
        database = self.ingest(DATA / "clang-wrapped.pftrace", exit=5)
        self.assertIn("NOT WHOLE", self.heaplapse("info", database, exit=5).stdout)


class Info(Case):
    def recording(self):
        facts = {"device_model": "Pixel\x1b[2J 8", "device_serial": "emulator-5554"}
        heap = gen.Heapprofd()
        return b"".join([
            gen.clocks(), gen.packet({7212: {1: [{1: k, 2: v} for k, v in facts.items()]}}),
            gen.process(7, "com.example.app"), gen.memory(7, 0, 2048),
            heap.dump(7, SECOND, {(("", "/data/libgame.so"),): (4096, 0)}),
            gen.packet({7212: {3: {1: 7, 2: 2 * SECOND, 3: "crash", 4: "SIGSEGV"}}}),
            gen.mark("restarted", 3 * SECOND), gen.process(8, "com.example.app", ts=3 * SECOND),
            *(heap.dump(8, (4 + n) * SECOND, {("f",): (1024 * (n + 1), 0)}) for n in range(40))])

    def test_text(self):
        text = self.heaplapse("info", "-", stdin=self.recording()).stdout
        for pattern in (r"Device +Pixel\\x1b\[2J 8", r"Data +whole",
                        r"\(pid 7\)\n +Crashed at 2.*SIGSEGV", r"Peak RSS: 2\.00 MiB",
                        r"\(pid 8\)\n\n +native heap: 40 dumps", r"40 +43.* 40\.0 KiB +\+1\.00 KiB",
                        r"Marks\n +3.* restarted", r"4\.00 KiB +libgame\.so", r"\.\.\."):
            self.assertRegex(text, pattern)
        self.assertRegex(self.heaplapse("info", "-", "--all-dumps", stdin=self.recording()).stdout,
                         r"20 +23.* 20\.0 KiB")

    def test_json(self):
        info = self.json("info", "-", stdin=self.recording())
        self.assertEqual(info["device"]["serial"], "emulator-5554")
        self.assertEqual(info["marks"], [{"name": "restarted", "ts": 3 * SECOND}])
        self.assertEqual(
            [(p["pid"], p["exit"], len(p["heaps"][0]["dumps"])) for p in info["processes"]],
            [(7, {"ts": 2 * SECOND, "reason": "crash", "detail": "SIGSEGV"}, 1), (8, None, 40)])
        self.assertEqual([(lib["path"], lib["live_bytes"]) for lib in info["unnamed_libraries"]],
                         [("/data/libgame.so", 4096)])
