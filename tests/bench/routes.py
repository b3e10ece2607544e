"""How fast each route carries bytes from the replay device over loopback, and at what cost to us.

usage: python3 tests/bench/routes.py    (on Linux)
"""
import os
import sys
import time
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import Case  # noqa: E402
from phone import Phone  # noqa: E402
from probe import Probe  # noqa: E402
from test_routes import trusted_key  # noqa: E402

FILE, SIZE, ROUNDS = "/data/local/tmp/large", 16 << 20, 32


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


class Routes(Case):
    def measure(self, name, via):
        probe = Probe(self)
        probe.do("connect", via)
        start = time.monotonic()
        for _ in range(ROUNDS):
            probe.do("pull", FILE, os.devnull)
        seconds, megabytes, pid = time.monotonic() - start, SIZE * ROUNDS / 1e6, probe.process.pid
        print(f"{name:8} {megabytes / seconds:6.0f} MB/s {megabytes / cpu_seconds(pid):6.0f} MB "
              f"per second of our CPU {peak_megabytes(pid):6.1f} MB of memory")

    def test_routes(self):
        phone, writer = Phone(self), Probe(self)
        writer.do("connect", phone.via("tcp")[1])
        writer.run(f"cat > {FILE}", os.urandom(SIZE))
        for route in ("adb", "ws-adb", "tcp"):
            self.measure(route, phone.via(route)[1])
        trusted_key(self, phone, self.home / ".android/adbkey")
        phone.set(auth="tls")
        self.measure("tls", phone.via("tcp")[1])


if __name__ == "__main__":
    unittest.main(verbosity=0)
