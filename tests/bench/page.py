"""The report of a large recording: its size, and how soon it draws and steps in Chromium.

usage: page.py [TRACE]    (default: clang-large from ../shared, or else app-leak)

A step runs from the key to the end of the frame that shows the next dump in every panel. CPU times
are those of the page's own thread.
"""
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "browser"))
from run import find_obstacle, node_environment  # noqa: E402
from harness import DATA, HEAPLAPSE, SHARED  # noqa: E402

LARGE = SHARED / "traces/recorded/clang-large.pftrace"


def heaplapse(*args):
    started = time.monotonic()
    subprocess.run([HEAPLAPSE, *args], check=True, capture_output=True)
    return time.monotonic() - started


def spread(steps, key):
    times = [step[key] for step in steps]
    return f"median {statistics.median(times):3.0f} ms, worst {max(times):3.0f} ms"


def main(trace=LARGE if LARGE.exists() else DATA / "app-leak.pftrace"):
    if find_obstacle():
        sys.exit(find_obstacle())
    with tempfile.TemporaryDirectory(prefix="heaplapse-") as folder:
        database, page = Path(folder, "run.db"), Path(folder, "run.html")
        heaplapse("ingest", trace, "--objects", "none", "-o", database)
        seconds = heaplapse("report", database, "-o", page)
        print(f"{Path(trace).name}: {page.stat().st_size / 1e6:.2f} MB (target 10),"
              f" written from its database in {seconds:.2f} s")
        times = json.loads(subprocess.check_output(
            ["node", HERE / "page.js", page.as_uri()], env=node_environment()))
    print("drawn after {wall_ms:.0f} ms (target 2000); CPU {cpu_ms:.0f} ms".format(**times["opening"]))
    for view, steps in times["stepping"].items():
        print(f"step, {view:<9}  {spread(steps, 'wall_ms')} (target 50);"
              f" CPU {spread(steps, 'cpu_ms')}")


if __name__ == "__main__":
    main(*sys.argv[1:])
