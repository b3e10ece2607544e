"""The dashboard's own memory, while apps come and go on the replay device. It should stay flat.

usage: python3 tests/bench/serve.py
"""
import subprocess
import time
import unittest

import measure  # noqa: F401

from dashboard import Dashboard
from harness import Case
from phone import APP, Phone

SPEED = 20  # with the shortest interval, a second holds up to 200 polls
ROUNDS, SECONDS = 6, 20


class Watch(Case):
    def test_memory(self):
        phone = Phone(self, speed=SPEED)
        dashboard = Dashboard(self, *phone.via("tcp"), "--interval", "100ms")
        for number in range(1, ROUNDS + 1):
            for step in range(5 * SECONDS):
                phone.do("launch", f"{APP}:job{number}_{step}")
                time.sleep(0.2)
                dashboard.json("api/monitor")
                phone.do("kill", f"{APP}:job{number}_{step}", "exit")
            rss = int(subprocess.check_output(["ps", "-o", "rss=", f"-p{dashboard.process.pid}"]))
            print(f"serve after {number * SECONDS:3} s: {rss * 1024 / 1e6:5.1f} MB", flush=True)


if __name__ == "__main__":
    unittest.main(verbosity=0)
