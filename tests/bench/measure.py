"""What the benchmarks share: whole-process time and peak memory, and a table to print them in."""
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import BUILD, HEAPLAPSE, PERFETTO, ROOT, SHARED  # noqa: E402, F401


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:7.2f} s {self.cpu_seconds:7.2f} s CPU {self.megabytes:6.0f} MB"


def measure_once(command, exits=(0,), **options):
    start = time.monotonic()
    process = subprocess.Popen(
        list(map(os.fspath, command)), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE, **options)
    with process.stderr:
        messages = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - start
    process.returncode = status
    if not os.WIFEXITED(status) or os.WEXITSTATUS(status) not in exits:
        sys.exit(f"{command} failed:\n{messages.decode(errors='replace')[-2000:]}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6)


def measure(*command, runs=3, before=None, **options):
    """The run of median time. `before` is called ahead of each, and is not timed."""
    costs = []
    for _ in range(runs):
        if before:
            before()
        costs.append(measure_once(command, **options))
    return sorted(costs)[runs // 2]


def show(job, cost, remark=""):
    print(f"{job:58}{cost}  {remark}", flush=True)
