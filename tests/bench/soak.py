"""Long recordings of the replay device, sped up. Memory should not grow with their length.

usage: python3 tests/bench/soak.py
"""
import unittest

from measure import HEAPLAPSE, measure_once, show

from harness import Case, sql
from phone import APP, Phone

# What `record` chooses for eight hours, so that the two lengths differ in nothing else.
INTERVALS = ("--native-interval", "2m", "--java-interval", "10m", "--counter-interval", "10s")


class Soak(Case):
    def measure(self, duration, *options):
        phone = Phone(self, speed=2000, patient=1, loop=1)
        return measure_once([HEAPLAPSE, "record", APP, *phone.via("tcp"), "-o", "run.pftrace",
                             "--duration", duration, *INTERVALS, *options],
                            env=self.env, cwd=self.dir)

    def size(self, name):
        return f"{name} {(self.dir / name).stat().st_size / 1e6:.1f} MB"

    def test_soak(self):
        for duration in ("1h", "8h"):
            show(f"record {duration}, the trace alone", self.measure(duration, "--trace-only"),
                 self.size("run.pftrace"))
            cost = self.measure(duration)
            (dumps,), = sql(self.dir / "run.db", "SELECT count(*) FROM heap_dump WHERE whole")
            show(f"record {duration}, through to the report", cost,
                 f"{dumps} dumps, {self.size('run.db')}, {self.size('run.html')}")


if __name__ == "__main__":
    unittest.main(verbosity=0)
