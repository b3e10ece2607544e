"""A folder of recordings: time should grow with their number, and memory should not.

usage: python3 tests/bench/folders.py [FILES...]
"""
import os
import shutil
import sys
import tempfile
from pathlib import Path

from measure import HEAPLAPSE, measure, show

from harness import DATA

JOBS = {"leaks": [], "top": [], "check": ["--max", "java=1GiB"],
        "query": ["SELECT * FROM heap_dump", "--format", "ndjson"]}

with tempfile.TemporaryDirectory(prefix="heaplapse-bench-") as scratch:
    environment = {**os.environ, "XDG_CACHE_HOME": scratch}
    folder = Path(scratch, "recordings")
    folder.mkdir()
    for count in map(int, sys.argv[1:] or (100, 1000)):
        for number in range(count):
            shutil.copy(DATA / "screens-leak.pftrace", folder / f"{number}.pftrace")
        for job, args in JOBS.items():  # the first fills the cache
            show(f"{count} recordings: {job}",
                 measure(HEAPLAPSE, job, folder, *args, env=environment, runs=1))
