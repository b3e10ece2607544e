"""How fast `record` drains the replay device over loopback, whole process included.

usage: python3 tests/bench/drain.py [SIZE_MIB]
"""
import sys
import unittest

from measure import HEAPLAPSE, measure_once, show

from harness import Case
from phone import APP, ROUTES, Phone

SIZE_MIB = int(sys.argv.pop(1)) if len(sys.argv) > 1 else 1024


class Drain(Case):
    def measure(self, route, compression):
        phone = Phone(self, speed=100, flood=f"{SIZE_MIB}MiB")
        trace = self.dir / "run.pftrace"
        cost = measure_once(
            [HEAPLAPSE, "record", APP, *phone.via(route), "-o", trace, "--trace-only",
             "--no-native", "--java", "--duration", "1s", "--java-buffer", "64MiB",
             "--compression", compression], env=self.env)
        megabytes = SIZE_MIB * 2**20 / 1e6
        show(f"{SIZE_MIB} MiB via {route}, compression {compression}", cost,
             f"{megabytes / cost.seconds:.0f} MB/s, {megabytes / cost.cpu_seconds:.0f} MB per "
             f"second of our CPU, {trace.stat().st_size / 1e6:.0f} MB written")
        trace.unlink()
        phone.detach()
        phone.close()

    def test_drain(self):
        for route in ROUTES:
            self.measure(route, "none")
        self.measure("adb", "deflate")


if __name__ == "__main__":
    unittest.main(verbosity=0)
