"""What every route must do alike, and the replay device's RSA and TLS."""
import os

from harness import Case, full_only
from phone import APP, Phone
from probe import Failure, Probe, shell_result
from usb import UsbBus, gadget, needs_usb

BIND = bytes.fromhex("120000001001" "1a0e0a0c") + b"ConsumerPort"


def trusted_key(case, phone, path):
    path.parent.mkdir(exist_ok=True)
    case.tool("adb", "keygen", path)
    if phone:
        phone.do("trust", f"{path}.pub")


class EveryRoute:
    route, settings = None, {}

    def setUp(self):
        super().setUp()
        self.phone = Phone(self, **self.settings)
        self.addCleanup(lambda: self.assertEqual(self.phone.events("violation"), []))
        self.via = self.find_route()
        self.probe = Probe(self)

    def find_route(self):
        return self.phone.via(self.route)[1]

    def bind(self):
        stream = self.probe.do("traced")
        self.probe.do("write", stream, BIND)
        size = int.from_bytes(self.probe.read(stream, 4), "little")
        self.assertIn(b"EnableTracing", self.probe.read(stream, size))
        return stream

    def test_traced_answers_and_is_found_again_after_a_pulled_cable(self):
        serial = self.probe.do("connect", self.via)
        if self.route != "usb":
            listed, = self.json("devices", "--via", self.via)["devices"]
            self.assertEqual((listed["serial"], listed["ready"]), (serial, True))
        stream = self.bind()
        self.phone.do("unplug")
        self.probe.begin("read", stream, 1)
        outcome = self.probe.outcome()
        self.assertTrue(outcome == "" or outcome.kind == "gone", outcome)
        self.probe.begin("reopen")
        self.phone.plug()
        self.probe.end()
        self.bind()


class EveryShellRoute(EveryRoute):
    def test_commands_run_side_by_side_with_streams_that_are_not_read(self):
        self.probe.do("connect", self.via)
        self.probe.do("write", self.probe.do("traced"), BIND)
        logcat = self.probe.do("service", "exec:logcat -s Tag")
        results = self.probe.do("together", *(f"echo {i}" for i in range(8)))
        self.assertEqual(list(map(shell_result, results)),
                         [(0, b"%d\n" % i, b"") for i in range(8)])
        self.assertEqual(self.probe.run("pidof nobody")[0], 1)
        self.phone.do("log", "Tag", "hello")
        text = b""
        while not text.endswith(b"hello"):
            text += self.probe.read(logcat, 1) or self.fail("logcat has ended")

    def test_a_file_makes_the_round_trip(self):
        self.probe.do("connect", self.via)
        path, data = "/data/local/tmp/f", os.urandom(200000)
        self.assertIsNone(self.probe.do("stat", path))
        self.probe.fails("device", path, "pull", path, "copy")
        self.assertEqual(self.probe.run(f"cat > {path}", data), (0, b"", b""))
        self.assertEqual(self.probe.do("stat", path)["size"], len(data))
        self.probe.do("pull", path, "copy")
        self.assertEqual((self.dir / "copy").read_bytes(), data)
        self.probe.fails("output", "cannot be written", "pull", path, "/dev/full")

    def test_a_refused_socket_is_not_a_lost_link(self):
        self.phone.set(socket_refused=True)
        self.probe.do("connect", self.via)
        self.probe.fails("device", "refused the connection to traced", "traced")
        self.assertEqual(self.probe.run(f"pidof {APP}")[1], b"%d\n" % self.phone.pid())

    @full_only
    def test_any_allocation_may_fail(self):
        for step in range(1, 1000):
            self.probe.do("fault", step)
            for words in (["connect", self.via], ["run", "echo hi", b""], ["traced"],
                          ["stat", "/nothing"]):
                self.probe.begin(*words)
                outcome = self.probe.outcome()
                if isinstance(outcome, Failure):
                    self.assertEqual(outcome.kind, "memory", (step, outcome))
                    break
            self.probe.do("disconnect")
            if self.probe.do("fault", 0):
                return self.assertGreater(step, 5)
        self.fail("it never succeeds")


class Unix(EveryRoute, Case):
    route = "unix"


class BridgeToTraced(EveryRoute, Case):
    route = "ws-traced"


class Server(EveryShellRoute, Case):
    route = "adb"


class BridgeToServer(EveryShellRoute, Case):
    route = "ws-adb"


class Tcp(EveryShellRoute, Case):
    route, settings = "tcp", {"max_payload": "4KiB"}


class Tls(EveryShellRoute, Case):
    route, settings = "tcp", {"auth": "tls"}

    def find_route(self):
        trusted_key(self, self.phone, self.home / ".android/adbkey")
        return super().find_route()


@needs_usb
class Usb(EveryShellRoute, Case):
    route = "usb"

    def find_route(self):
        UsbBus(self, gadget(self.phone.adbd_port))
        return "usb"


class Trust(Case):
    def test_the_dialog_outlasts_the_deadline_and_shows_once_for_us_and_adb(self):
        phone, probe = Phone(self, auth="rsa", dialog="never"), Probe(self)
        trusted_key(self, None, self.home / ".android/adbkey")
        self.assertIn("is unauthorized. Run 'heaplapse doctor'",
                      self.heaplapse("devices", *phone.via("tcp")).stderr)
        self.assertEqual(phone.events("dialog"), [])
        phone.set(dialog="1.5s")
        probe.do("patience", "1s")
        probe.do("connect", phone.via("tcp")[1])
        self.assertIn("accept the dialog", probe.close())
        Probe(self).do("connect", phone.via("tcp")[1])
        phone.attach()
        self.assertEqual([event["by"] for event in phone.events("authorized")],
                         ["dialog", "signature", "signature"])

    @needs_usb
    def test_a_new_key_at_full_speed_usb_where_its_signature_fills_four_packets(self):
        phone = Phone(self, auth="rsa")
        bus = UsbBus(self, gadget(phone.adbd_port, packet_size=64))
        probe = Probe(self)
        for _ in range(2):
            probe.do("connect", "usb")
            probe.do("disconnect")
        self.assertEqual([e["by"] for e in phone.events("authorized")], ["dialog", "signature"])
        self.assertGreaterEqual(bus.close("seen").count("zero-length packet"), 2)

    def test_tls_needs_a_paired_key(self):
        phone, probe = Phone(self, auth="tls"), Probe(self)
        via = phone.via("tcp")[1]
        probe.fails("denied", "there is no adb key", "connect", via)
        trusted_key(self, None, self.home / ".android/adbkey")
        self.assertIn("adb pair", probe.fails("denied", "not paired", "connect", via).remedy)
        self.assertFalse(self.json("devices", "--via", via)["devices"][0]["ready"])
