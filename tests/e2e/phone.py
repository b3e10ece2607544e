"""A phone for tests: the replay device, behind a real adb server. See tests/replay/README.md.

    phone = Phone(self, android=14, speed=50)
    phone.at("5s", "kill", APP, "crash")
    self.heaplapse("record", APP, *phone.via("adb"), "--duration", "20s")
    self.assertEqual(phone.state()["recordings"], [])
"""
import contextlib
import json
import socket
import subprocess
import threading
import time

from harness import BUILD, DATA, TIMEOUT

REPLAY = BUILD / "tests/replay-device"
APP = "org.example.app"
SHELL_ROUTES = ("adb", "tcp", "ws-adb")
ROUTES = SHELL_ROUTES + ("ws-traced", "unix")


def wait_until(condition, what, timeout=60):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.01)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def setting_words(settings):
    return [f"{name}={int(value) if isinstance(value, bool) else value}"
            for name, value in settings.items()]


class AdbServer:
    """The real adb server on a private port. Everything that the test runs is pointed at it."""

    def __init__(self, case):
        self.case = case
        for _ in range(5):  # another test may take the port first
            self.port = free_port()
            if self.start():
                case.env["ADB_SERVER_SOCKET"] = f"tcp:127.0.0.1:{self.port}"
                return
        raise AssertionError("the adb server does not start")

    @classmethod
    def of(cls, case):
        """The one server of a test, which its phones share."""
        if not hasattr(case, "adb_server"):
            case.adb_server = cls(case)
        return case.adb_server

    def start(self):
        self.process = self.case.start(
            "adb", "-L", f"tcp:{self.port}", "nodaemon", "server",
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until(lambda: self.process.poll() is not None or listens(self.port), "the adb server")
        return self.process.poll() is None

    def kill(self):
        self.process.kill()
        self.process.wait()

    def query(self, request):
        """The text that a host: request is answered with, whether by OKAY or by FAIL."""
        with socket.create_connection(("127.0.0.1", self.port), TIMEOUT) as server:
            server.sendall(b"%04x%s" % (len(request), request.encode()))
            with server.makefile("rb") as reply:
                return reply.read()[8:].decode()

    def run(self, *args, **options):
        """Run the real adb client. With a host named, it never starts a server of its own."""
        return subprocess.run(
            ["adb", "-L", f"tcp:127.0.0.1:{self.port}", *args], env=self.case.env,
            cwd=self.case.dir, capture_output=True, timeout=TIMEOUT, **{"input": b"", **options})


class Phone:
    """The replay device. It ends with the test, or with this process."""

    def __init__(self, case, trace=DATA / "app-leak.pftrace", speed=20, **settings):
        self.case, self.server = case, None
        self.lock = threading.Lock()
        case.phone_count = getattr(case, "phone_count", 0) + 1
        self.socket = case.dir / f"traced-{case.phone_count}.sock"
        words = setting_words({"trace": trace, "socket": self.socket, "speed": speed, **settings})
        self.process = case.start(REPLAY, *words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        case.addCleanup(self.close)
        ports = self.reply()
        self.adbd_port, self.bridge_port = ports["adbd_port"], ports["bridge_port"]
        self.serial = f"127.0.0.1:{self.adbd_port}"

    def close(self):
        """End the device, and fail the test if it crashed or leaked."""
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        self.case.assertEqual(self.process.wait(TIMEOUT), 0, "the replay device failed")

    def via(self, route="adb"):
        """The arguments that make heaplapse take one of ROUTES to this phone."""
        if route in ("adb", "ws-adb") and not self.server:
            self.attach()
        bridge = f"ws://127.0.0.1:{self.bridge_port}"
        return ["--via", {
            "adb": "adb", "tcp": f"tcp:{self.serial}", "ws-adb": f"{bridge}/adb",
            "ws-traced": f"{bridge}/traced", "unix": f"unix:{self.socket}"}[route]]

    def attach(self, state="device"):
        """Connect the test's adb server to this phone, and wait until it lists it so."""
        self.detach()
        self.server = AdbServer.of(self.case)
        self.set(adb_server=self.server.port)
        # The server holds its answer back while the phone shows its dialog, so do not wait for it.
        with socket.create_connection(("127.0.0.1", self.server.port), TIMEOUT) as request:
            request.sendall(b"%04xhost:connect:%s" % (13 + len(self.serial), self.serial.encode()))
            wait_until(lambda: f"{self.serial}\t{state}\n" in self.server.query("host:devices"),
                       f"adb to list the phone as {state}")

    def detach(self):
        """Make the adb server forget this phone, which it does some time after it says so."""
        def is_forgotten():
            self.server.query(f"host:disconnect:{self.serial}")
            return f"{self.serial}\t" not in self.server.query("host:devices")
        if self.server:
            wait_until(is_forgotten, "adb to forget the phone")

    def plug(self):
        """Bring the link back, sooner than an adb server would try it again by itself."""
        self.detach()
        self.do("plug")
        if self.server:
            self.attach()

    def adb(self, *args, **options):
        """Run the real adb client on this phone, as in phone.adb("shell", "pidof", APP)."""
        self.via("adb")
        return self.server.run("-s", self.serial, *args, **options)

    def reply(self):
        line = self.process.stdout.readline()
        self.case.assertTrue(line, "the replay device has ended")
        reply = json.loads(line)
        self.case.assertNotIn("error", reply)
        return reply["result"]

    def do(self, *words):
        """Give the device a command, and return its result."""
        with self.lock:
            self.process.stdin.write(json.dumps(list(map(str, words))).encode() + b"\n")
            self.process.stdin.flush()
            return self.reply()

    def at(self, when, *words):
        """Give a command for later: `when` is device time since heap profiling first began."""
        self.do("at", when, *words)

    def set(self, **settings):
        self.do("set", *setting_words(settings))

    def state(self):
        return self.do("state")

    def pid(self, name=APP):
        return next(p["pid"] for p in self.state()["processes"] if p["name"] == name)

    def file(self, path):
        return bytes.fromhex(self.do("file", path))

    def events(self, kind=None, **fields):
        """What the device has seen and done, oldest first."""
        return [event for event in self.do("events", *filter(None, [kind]))
                if fields.items() <= event.items()]

    def wait_for(self, kind, count=1, **fields):
        """Wait until `count` such events have happened, and return the last of them."""
        return wait_until(lambda: self.events(kind, **fields)[count - 1:], f"{kind} {fields}")[0]

    def methods(self):
        """The names of the requests that traced got."""
        return [event["name"] for event in self.events("method")]

    def configs(self):
        """The TraceConfigs that traced got, in binary."""
        return [bytes.fromhex(event["hex"]) for event in self.events("config")]
