"""How long 100 MB of `perf script` text takes to become a database.

usage: python3 tests/bench/profiles.py
"""
import random
import tempfile
from pathlib import Path

from measure import HEAPLAPSE, measure, show


def write_samples(out, size):
    """A walk over 20,000 call sites: each sample keeps most of the stack before it."""
    rng = random.Random(1)
    frames = [f"\t    7f{i * 7919:010x} engine::Module{i % 97}::function_{i // 4}+0x{i % 4 * 24:x} "
              f"(/usr/lib/libengine{i % 5}.so)\n" for i in range(20_000)]
    stack, time = [], 5000.0
    while out.tell() < size:
        del stack[max(len(stack) - rng.randint(0, 8), 0):]
        while len(stack) < 10 or (len(stack) < 60 and rng.random() < 0.8):
            stack.append(rng.choice(frames))
        time += 0.001
        out.write(f"engine {800 + rng.randrange(8)} [001] {time:.6f}: 1000000 cpu-clock:\n"
                  f"{''.join(reversed(stack))}\n")


with tempfile.TemporaryDirectory(prefix="heaplapse-bench-") as scratch:
    path = Path(scratch, "perf.txt")
    with open(path, "w") as text:
        write_samples(text, 100_000_000)
    show("100 MB of perf script: ingest",
         measure(HEAPLAPSE, "ingest", path, "-o", Path(scratch, "perf.db")))
