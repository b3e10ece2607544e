"""What a 100 MB R8 map and a build tree of 50,000 files add to an ingest.

usage: python3 tests/bench/names.py
"""
import shutil
import unittest

from measure import HEAPLAPSE, measure, show

import test_mappings
from harness import DATA, Case

CLASSES, IN_HEAP, FILES = 50_000, 10_000, 50_000


def map_entry(n, methods):
    return (f"com.example.feature{n // 100}.Class{n} -> p{n // 26}.{chr(97 + n % 26)}:\n"
            f"    com.example.feature0.Class{n % 100} neighbour -> a\n" + "".join(
                f"    {m}:{m}:void method{m}(java.lang.String,java.util.List):{m}:{m} -> m{m}\n"
                for m in range(methods)))


class Names(Case):
    def measure(self, what, trace, *args):
        ingest = ("ingest", trace, "-o", "run.db")
        self.assertNotIn("warning", self.heaplapse(*ingest, *args).stderr)
        plain, named = (measure(HEAPLAPSE, *ingest, *more, env=self.env, cwd=self.dir)
                        for more in ((), args))
        show(what, named, f"{plain.seconds:.2f} s without")

    def test_map(self):
        heap = test_mappings.heap_of("".join(map_entry(n, 0) for n in range(IN_HEAP)))
        path = self.write("mapping.txt", "".join(map_entry(n, 29) for n in range(CLASSES)))
        self.measure(f"a map of {path.stat().st_size / 1e6:.0f} MB on {IN_HEAP:,} classes",
                     self.write("run.pftrace", heap), "--mapping", path)

    def test_build_tree(self):
        for n in range(FILES):
            (self.dir / f"build/{n // 100}").mkdir(parents=True, exist_ok=True)
            self.write(f"build/{n // 100}/{n}.class", b"\xca\xfe\xba\xbe")
        shutil.copy(DATA / "gallery.debug", self.dir / "build/0")
        self.measure(f"one library among {FILES:,} files", DATA / "gallery-stripped.pftrace",
                     "--symbols", "build")


if __name__ == "__main__":
    unittest.main(verbosity=0)
