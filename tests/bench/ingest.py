"""Large traces: time, peak memory and file size, beside Perfetto's trace processor.

usage: python3 tests/bench/ingest.py [PART...]

With no argument it runs all of PARTS. It uses the large traces in ../shared, or makes its own of
about their size. The trace processor runs when PERFETTO_BIN names a folder that has it, and an
earlier heaplapse when HEAPLAPSE_OLD names one.
"""
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import BUILD, HEAPLAPSE, PERFETTO, ROOT, SHARED, Cost, measure, show

SHAPES = [("list", 5_000_000), ("array", 5_000_000), ("roots", 1_000_000), ("deep", 50_000),
          ("classes", 100_000), ("sparse", 1_000_000), ("heap", 1_000_000)]
RECIPES = ["SELECT dump, live_bytes FROM heap_dump WHERE heap = 'java'",
           "SELECT class, live_bytes FROM heap_class WHERE dump = 6 ORDER BY 2 DESC LIMIT 10",
           "SELECT path, live_count FROM heap_path WHERE dump = 3 AND class LIKE '%Screen'"]
PARTS = ["java", "native", "questions", "objects", "recording", "dumps", "shapes", "peer"]
PEER = PERFETTO / "trace_processor_shell"
OLD = os.environ.get("HEAPLAPSE_OLD")
COUNT = "SELECT count(*) FROM heap_graph_object WHERE reachable"
UNDER_FUNCTION = """SELECT dump, sum(live_bytes) FROM heap_function
  WHERE heap = 'native' AND function GLOB '*Sema::ActOnStartOf*' GROUP BY dump"""
# What the joins of sql.md need of our heap_class, for the trace processor.
PEER_CLASSES = """WITH heap_class AS (
  SELECT 3 AS dump, id AS class_id, name AS class,
    (SELECT ts FROM heap_graph ORDER BY ts LIMIT 1 OFFSET 2) AS ts FROM heap_graph_class),"""
MODULE = "INCLUDE PERFETTO MODULE android.memory.heap_graph."


def compare(theirs, ours):
    return (f"ours is {theirs.seconds / ours.seconds:.1f} times as fast, "
            f"and {theirs.cpu_seconds / ours.cpu_seconds:.1f} by CPU time")


class Bench:
    def __init__(self, folder):
        self.dir = Path(folder)
        self.db, self.cache = self.dir / "out.db", self.dir / "cache"
        self.env = {**os.environ, "XDG_CACHE_HOME": str(self.cache)}
        self.inbox = self.large("inbox-large", "heap", 900_000, 6)
        self.clang = self.large("clang-large", "native", 2000, 73)

    def make(self, shape, size, dumps):
        path = self.dir / f"{shape}-{size}-{dumps}.pftrace"
        with open(path, "wb") as out:
            subprocess.run([BUILD / "tests/make_trace", shape, str(size), str(dumps)], stdout=out,
                           check=True)
        return path

    def large(self, name, *shape):
        path = SHARED / f"traces/recorded/{name}.pftrace"
        return path if path.exists() else self.make(*shape)

    def forget(self):
        shutil.rmtree(self.cache, ignore_errors=True)
        if self.db.exists():
            self.db.unlink()

    def cold(self, *args, runs=3):
        return measure(HEAPLAPSE, *args, env=self.env, cwd=self.dir, before=self.forget, runs=runs)

    def ingest(self, job, trace, *args, runs=3):
        cost = self.cold("ingest", trace, "-o", self.db, *args, runs=runs)
        show(job, cost, f"{self.db.stat().st_size / 1e6:.0f} MB file")
        return cost

    def java(self):
        show(f"{self.inbox.stem}: report", self.cold("report", self.inbox, "-o", "out.html"))
        self.ingest(f"{self.inbox.stem}: ingest", self.inbox)

    def native(self):
        self.ingest(f"{self.clang.stem}: ingest", self.clang)
        show(f"{self.clang.stem}: every dump as pprof",
             self.cold("flame", self.clang, "--all", "--format", "pprof", "-o", "pprof"))
        for name, program in [("", HEAPLAPSE)] + [(", by HEAPLAPSE_OLD", OLD)] * bool(OLD):
            measure(program, "ingest", self.clang, "-o", self.db, runs=1)
            show(f"{self.clang.stem}: heap_function of every dump{name}",
                 measure(program, "query", self.db, UNDER_FUNCTION))

    def questions(self):
        self.cold("ingest", self.inbox, "-o", self.db, runs=1)
        suspect = "Inbox$ThreadScreen" if "inbox" in self.inbox.name else "org.example.Class30"
        for name, *args in [["info"], ["flame", "-o", "out.svg"], ["leaks"], ["why", suspect],
                            ["why", "java.lang.String" if "inbox" in self.inbox.name else suspect],
                            *(["query", recipe] for recipe in RECIPES)]:
            cost = measure(HEAPLAPSE, name, self.db, *args, env=self.env, cwd=self.dir, runs=5)
            show(f"again: {name} {' '.join(args)}"[:56], cost)

    def objects(self):
        ours = self.cold("query", self.inbox, COUNT)
        size = sum(path.stat().st_size for path in self.cache.rglob("*.db"))
        show(f"{self.inbox.stem}: count the reachable objects", ours, f"{size / 1e6:.0f} MB cached")
        joins = re.findall(r"```sql\n(WITH screen.*?);", (ROOT / "docs/sql.md").read_text(), re.S)
        measure(OLD or HEAPLAPSE, "ingest", self.inbox, "-o", self.db, runs=1)
        for number, join in enumerate(joins, 1):
            rows = re.sub(r"heap_graph_(object|reference|dominator_tree)", r"main.\g<0>", join)
            show(f"join {number}, packed",
                 measure(HEAPLAPSE, "query", self.inbox, join, env=self.env, runs=5))
            show(f"join {number}, on rows", measure(HEAPLAPSE, "query", self.db, rows, runs=5))
        if not PEER.exists():
            return
        load = measure(PEER, "-Q", COUNT, self.inbox, runs=1)
        show("trace processor: the same count", load, compare(load, ours))
        self.time_peer_questions([PEER_CLASSES + join[len("WITH"):] for join in joins])

    def time_peer_questions(self, questions):
        """At its prompt, with the trace and the dominators loaded. It times each statement."""
        lines = [f"{MODULE}dominator_tree", *(" ".join(each.split()) for each in questions)]
        run = subprocess.run([PEER, self.inbox], input="".join(f"{line};\n" for line in lines),
                             capture_output=True, text=True, check=True)
        times = re.findall(r"Query executed in ([\d.]+) ms", run.stdout + run.stderr)
        for number, milliseconds in enumerate(times[-len(questions):], 1):
            print(f"trace processor: join {number}: {float(milliseconds) / 1000:.2f} s")

    def to_page(self, job, program, trace, *args):
        """What `record` does after the stop."""
        self.forget()
        steps = [measure(program, "ingest", trace, "-o", self.db, *args, runs=1),
                 measure(program, "report", self.db, "-o", self.dir / "out.html", runs=1)]
        cost = Cost(sum(step.seconds for step in steps), sum(step.cpu_seconds for step in steps),
                    max(step.megabytes for step in steps))
        show(job, cost, f"{self.db.stat().st_size / 1e6:.0f} MB file")
        return cost

    def recording(self):
        joined = self.joined_copies()
        self.to_page("6 dumps to the page", HEAPLAPSE, self.inbox, "--objects", "last")
        ours = self.to_page("60 dumps to the page", HEAPLAPSE, joined, "--objects", "last")
        if OLD:
            print(" ", compare(self.to_page("the same, by HEAPLAPSE_OLD", OLD, joined), ours))

    def joined_copies(self):
        joined = self.dir / "joined.pftrace"
        with open(joined, "wb") as out:
            subprocess.run(["cat", *[self.inbox] * 10], stdout=out, check=True)
        return joined

    def compare_lengths(self, name, short, long):
        six = self.ingest(f"{name}: 6 dumps, --objects last", short, "--objects", "last")
        sixty = self.ingest(f"{name}: 60 dumps, --objects last", long, "--objects", "last", runs=1)
        print(f"  {sixty.seconds / six.seconds:.1f} times the time, "
              f"{sixty.megabytes / six.megabytes:.2f} times the memory")

    def dumps(self):
        self.compare_lengths("made up", *(self.make("heap", 300_000, dumps) for dumps in (6, 60)))

    def shapes(self):
        for shape, size in SHAPES:
            tenth = self.cold("ingest", self.make(shape, size // 10, 1), "-o", self.db, runs=1)
            whole = self.cold("ingest", self.make(shape, size, 1), "-o", self.db, runs=1)
            show(f"shape: {shape} of {size:,}", whole,
                 f"{whole.seconds / tenth.seconds:.1f} times a tenth of it")

    def peer(self):
        if not PEER.exists():
            print("trace processor: skipped, since PERFETTO_BIN does not have it")
            return
        for job, *args in [
                ("load", "-Q", "SELECT 1", self.inbox),
                ("class tree", "-Q", f"{MODULE}class_summary_tree; SELECT 1", self.inbox),
                ("dominators", "-Q", f"{MODULE}dominator_tree; SELECT 1", self.inbox),
                ("export", "-e", self.db, self.inbox),
                ("load", "-Q", "SELECT 1", self.clang),
                ("pprof", "convert", "profile", "--output-dir", "peer", self.clang)]:
            (self.dir / "peer").mkdir(exist_ok=True)
            cost = measure(PEER, *args, cwd=self.dir, before=self.forget, runs=1)
            size = f"{self.db.stat().st_size / 1e6:.0f} MB file" if self.db.exists() else ""
            show(f"trace processor, {args[-1].stem}: {job}", cost, size)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="heaplapse-bench-") as scratch:
        bench = Bench(scratch)
        for part in sys.argv[1:] or PARTS:
            getattr(bench, part)()
