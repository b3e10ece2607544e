"""Real Perfetto, from the folder that PERFETTO_BIN names, on sockets of the test's own."""
import csv
import ctypes
import functools
import os
import subprocess
import unittest
from pathlib import Path

from harness import PERFETTO, TIMEOUT
from phone import listens, wait_until
from traced_client import Traced, find

PRELOAD = "libheapprofd_glibc_preload.so"
BRIDGE_PORT = 8037
CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000


@functools.lru_cache(maxsize=None)
def enter_private_network():
    """Move this process, and all that it starts from now on, into a network of its own."""
    unshare = getattr(ctypes.CDLL(None), "unshare", lambda flags: -1)
    uid, gid = os.getuid(), os.getgid()
    if unshare(CLONE_NEWNET) != 0:
        if unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0:
            raise unittest.SkipTest("the bridge's port is fixed, and there is no network namespace")
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"0 {uid} 1")
        Path("/proc/self/gid_map").write_text(f"0 {gid} 1")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


class Daemons:
    """traced and traced_probes. They end with the test."""

    def __init__(self, case):
        self.case = case
        self.socket = case.dir / "consumer.sock"
        case.env.update(PERFETTO_CONSUMER_SOCK_NAME=str(self.socket),
                        PERFETTO_PRODUCER_SOCK_NAME=str(case.dir / "producer.sock"))
        self.start("traced")
        self.observer = wait_until(self.try_to_connect, "traced")
        self.start("traced_probes")
        for name in ("linux.process_stats", "linux.sys_stats"):
            self.wait_for_data_source(name)

    def start(self, program):
        return self.case.start(PERFETTO / program, stderr=subprocess.DEVNULL)

    def connect(self):
        return Traced(self.case, self.socket)

    def try_to_connect(self):
        try:
            return self.connect()
        except (FileNotFoundError, ConnectionRefusedError):
            return None

    def wait_for_data_source(self, name):
        wait_until(lambda: name.encode() in self.state(2, 1, 1), name)

    def recording_count(self):
        return self.state(3)[0]

    def state(self, *path):
        return find(self.observer.call("QueryServiceState"), 1, *path)

    def start_bridge(self):
        """Its /adb leads to the adb server that the test has started by now, if any."""
        enter_private_network()
        server = self.case.env["ADB_SERVER_SOCKET"]
        self.case.start(PERFETTO / "websocket_bridge", stderr=subprocess.DEVNULL,
                        env={"ADB_SERVER_SOCKET": server if server.startswith("tcp:") else
                             "tcp:127.0.0.1:1"})
        wait_until(lambda: listens(BRIDGE_PORT), "the bridge")
        return f"ws://127.0.0.1:{BRIDGE_PORT}"


def trace_processor(trace, statement):
    """The rows of a query, as text, from Perfetto's trace processor."""
    run = subprocess.run([PERFETTO / "trace_processor_shell", "-Q", statement, trace], check=True,
                         capture_output=True, text=True, timeout=TIMEOUT, stdin=subprocess.DEVNULL)
    return [row for row in csv.reader(run.stdout.splitlines()) if row][1:]


def error_statistics(trace):
    return trace_processor(
        trace, "SELECT name, value FROM stats WHERE severity IN ('error', 'data_loss') AND value")
