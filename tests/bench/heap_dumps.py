"""HPROF files: from a fresh file to `leaks`, beside ahat; and each step of the object browser.

usage: python3 tests/bench/heap_dumps.py FILE...

ahat runs when AHAT_CLASSPATH names its jar or its classes.
"""
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from measure import HEAPLAPSE, Cost, measure, show

from phone import free_port

AHAT = os.environ.get("AHAT_CLASSPATH")


def open_in_ahat(path):
    """Until it is ready to serve."""
    start = time.monotonic()
    ahat = subprocess.Popen(["java", "-Xmx16g", "-cp", AHAT, "com.android.ahat.Main", "-p",
                             str(free_port()), path], stdout=subprocess.PIPE, text=True)
    if not any(line.startswith("Server started") for line in ahat.stdout):
        sys.exit("ahat failed")
    seconds = time.monotonic() - start
    ahat.terminate()
    usage = os.wait4(ahat.pid, 0)[2]
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def browse(path, env):
    """The largest class, its largest instance, and the treemap."""
    server = subprocess.Popen([HEAPLAPSE, "serve", path, "--no-open", "--format", "json"], env=env,
                              stdout=subprocess.PIPE)
    url = json.loads(server.stdout.readline())["url"].split("#")[0]

    def step(name, question):
        start = time.monotonic()
        with urllib.request.urlopen(f"{url}api/objects/{path.name}?{question}") as reply:
            answer = json.load(reply)
        print(f"  {name:24}{(time.monotonic() - start) * 1000:6.0f} ms")
        return answer

    try:
        step("opening the dump", "")
        commonest = max(step("classes", "")["classes"], key=lambda each: each["count"])
        instances = step("instances", f"class={commonest['class_id']}")["instances"]
        step("an object", f"object={instances['rows'][0]['object']['id']}")
        step("the treemap", "tree=1")
    finally:
        server.send_signal(signal.SIGINT)
        server.wait()


with tempfile.TemporaryDirectory(prefix="heaplapse-bench-") as cache:
    environment = {**os.environ, "XDG_CACHE_HOME": cache}
    for dump in map(Path, sys.argv[1:]):
        ours = measure(HEAPLAPSE, "leaks", dump, env=environment, exits=(0, 5),
                       before=lambda: shutil.rmtree(Path(cache, "heaplapse"), ignore_errors=True))
        show(f"{dump.stat().st_size / 1e6:.0f} MB: leaks", ours)
        if AHAT:
            theirs = open_in_ahat(dump)
            show("ahat", theirs, f"ours is {theirs.seconds / ours.seconds:.1f} times as fast, in "
                 f"{ours.megabytes / theirs.megabytes:.0%} of the memory")
        browse(dump, environment)
