"""The report of a large recording: its size, and how soon it draws and steps in Chromium.

usage: page.py [TRACE]    (default: clang-large from ../shared, or else app-leak)

A step runs from the key to the end of the frame that shows the next dump in every panel in sight.
CPU times are those of the page's own thread.
"""
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "browser"))
from measure import measure, show  # noqa: E402
from launch import find_obstacle, node_environment  # noqa: E402
from harness import DATA, HEAPLAPSE, SHARED  # noqa: E402

LARGE = SHARED / "traces/recorded/clang-large.pftrace"
STEP_TARGET_MS = 50


def spread(steps, key):
    times = [step[key] for step in steps]
    return f"median {statistics.median(times):3.0f} ms, worst {max(times):3.0f} ms"


def main(trace=LARGE if LARGE.exists() else DATA / "app-leak.pftrace"):
    if find_obstacle():
        sys.exit(find_obstacle())
    with tempfile.TemporaryDirectory(prefix="heaplapse-") as folder:
        database, page = Path(folder, "run.db"), Path(folder, "run.html")
        measure(HEAPLAPSE, "ingest", trace, "--objects", "none", "-o", database, runs=1)
        cost = measure(HEAPLAPSE, "report", database, "-o", page)
        show(f"report of {Path(trace).stem}, from its database", cost,
             f"{page.stat().st_size / 1e6:.2f} MB (target 10)")
        times = json.loads(subprocess.check_output(
            ["node", HERE / "page.js", page.as_uri()], env=node_environment()))
    opening = times["opening"]
    print(f"drawn after {opening['wall_ms']:.0f} ms (target 2000); CPU {opening['cpu_ms']:.0f} ms")
    for view, steps in times["stepping"].items():
        late = sum(step["wall_ms"] > STEP_TARGET_MS for step in steps)
        print(f"step, {view:<11}  {spread(steps, 'wall_ms')}; CPU {spread(steps, 'cpu_ms')};"
              f" {late} of {len(steps)} over {STEP_TARGET_MS} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
