"""Whether time is linear in process lifetimes, as when tests restart the app for each test.

usage: python3 tests/bench/lifetimes.py [LIFETIMES...]
"""
import sys
import tempfile
from pathlib import Path

from measure import HEAPLAPSE, measure, show

from apps import APP, KIB, MIB, Heap, busy, ramp
from tracegen import SECOND, clocks, mark, memory, process

DUMPS = 6


def lifetime(n):
    """Each has stacks, classes and counters of its own, a mark, a cache, and a known leak."""
    pid, times = 1000 + n, [n * (DUMPS + 1) + i + 1 for i in range(DUMPS)]
    courses = {("main", f"screen{k}", "load"): [64 * KIB] * DUMPS for k in range(10)}
    courses["main", f"Test{n}::run", "cache"] = ramp(MIB, DUMPS, last=1)
    courses["main", "known_leak"] = ramp(MIB, DUMPS)
    parts = [process(pid, APP, ts=times[0] * SECOND - 1), mark("test", times[0] * SECOND),
             busy(courses, pid=pid, times=times, sequence=10 + 2 * n)]
    for time in times:
        heap = Heap()
        heap.static("app.Store.all", heap.array_list([heap.thing("app.Item") for _ in range(3)]))
        parts += [heap.dump(pid, time * SECOND, 11 + 2 * n), memory(pid, time * SECOND, 50000)]
    return b"".join(parts)


with tempfile.TemporaryDirectory(prefix="heaplapse-bench-") as scratch:
    trace, database = Path(scratch, "run.pftrace"), Path(scratch, "run.db")
    jobs = {"ingest": [trace, "-o", database], "info": [database], "leaks": [database],
            "check": [database, "--no-leaks", "--allow", "known_leak"],
            "report": [database, "-o", Path(scratch, "run.html")]}
    before = {}
    for count in map(int, sys.argv[1:] or (50, 500, 5000)):
        trace.write_bytes(clocks() + b"".join(map(lifetime, range(count))))
        for job, args in jobs.items():
            cost = measure(HEAPLAPSE, job, *args, runs=1 if job == "ingest" else 3)
            ratio = f"{cost.cpu_seconds / before[job]:.1f} times the CPU" if job in before else ""
            show(f"{count} lifetimes: {job}", cost, ratio)
            before[job] = cost.cpu_seconds
