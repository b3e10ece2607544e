"""The websocket routes, against bytes that the real bridge sent, and against a scripted one."""
import re
import subprocess

from harness import DATA, HEAPLAPSE, Case
from peers import Listener, frame, websocket_accept
from phone import free_port
from probe import Probe


def captured(name, sender):
    rows = (line.split("\t") for line in (DATA / "bridge-wire.tsv").read_text().splitlines())
    return [bytes.fromhex(row[2]) for row in rows if row[:2] == [name, sender]]


def unmasked(short_frame):
    return bytes(byte ^ short_frame[2 + i % 4] for i, byte in enumerate(short_frame[6:]))


class Bridged(Case):
    def setUp(self):
        super().setUp()
        self.bridge, self.probe = Listener(self), Probe(self)

    def dial(self, path="traced"):
        self.probe.begin("connect", f"ws://{self.bridge.address}/{path}")

    def connect(self):
        self.dial()
        self.bridge.accept().upgrade()
        self.probe.end()

    def open(self, behind=b""):
        self.probe.begin("traced")
        peer = self.bridge.accept().upgrade(behind)
        return self.probe.end(), peer


class Captured(Bridged):
    def upgrade_as_captured(self, name):
        """Our request must be the one that the real bridge accepted, but for its port and key."""
        peer = self.bridge.accept()
        request, theirs = peer.http_request(), captured(name, "client")[0]
        answer = captured(name, "bridge")[0]
        varying = rb"(?<=Host: )\S+|(?<=Key: )\S+"
        self.assertEqual(re.sub(varying, b"", request), re.sub(varying, b"", theirs))
        self.assertIn(websocket_accept(theirs), answer)
        peer.send(answer.replace(websocket_accept(theirs), websocket_accept(request)))
        return peer

    def test_traced(self):
        self.connect()
        self.probe.begin("traced")
        peer = self.upgrade_as_captured("traced-bind")
        stream = self.probe.end()
        request = unmasked(captured("traced-bind", "client")[1])
        self.probe.do("write", stream, request)
        self.assertEqual(peer.frame(), (2, request))
        reply = captured("traced-bind", "bridge")[1]
        peer.send(reply)
        peer.close()  # with no close frame
        self.assertEqual(self.probe.read(stream, 1000), reply[4:])

    def test_an_adb_servers_refusal(self):
        self.dial("adb")
        peer = self.upgrade_as_captured("adb-no-device")
        self.assertEqual(peer.frame(), (2, b"000ehost:devices-l"))
        peer.send(captured("adb-no-device", "bridge")[1])
        self.probe.failure("gone", f"behind the bridge at {self.bridge.address}: no devices/emul")

    def test_the_bridges_refusals(self):
        for name, cause in (("no-origin", "403 Forbidden"), ("wrong-path", "404 Not Found"),
                            ("traced-bind", "handshake is wrong")):  # it answers another key
            self.dial()
            peer = self.bridge.accept()
            peer.http_request()
            peer.send(captured(name, "bridge")[0])
            self.assertIn("websocket_bridge", self.probe.failure("device", cause).remedy)


class Scripted(Bridged):
    def test_each_hop_that_fails_is_named(self):
        for path, answer, cause in (
                ("adb", b"HTTP/1.1 503 Unavailable\r\n\r\n", "cannot reach an adb server"),
                ("traced", b"HTTP/1.1 503 Unavailable\r\n\r\n", "cannot reach traced"),
                ("adb", b"SSH-2.0-OpenSSH\r\n", "is not HTTP"),
                ("adb", b"HTTP/1.1 200 OK" + b"!" * 9000, "is not HTTP")):
            run = self.start(HEAPLAPSE, "devices", "--via", f"ws://{self.bridge.address}/{path}",
                             stderr=subprocess.PIPE, text=True)
            peer = self.bridge.accept()
            peer.http_request()
            peer.send(answer)
            self.assertRegex(run.communicate()[1], f"the bridge at {self.bridge.address}.*{cause}")
            self.assertEqual(run.returncode, 4)
        run = self.heaplapse("devices", "--via", f"ws://127.0.0.1:{free_port()}/adb", exit=4)
        self.assertRegex(run.stderr, "(?s)cannot reach the bridge.*tracebox websocket_bridge")

    def test_frames_of_every_kind_make_one_stream(self):
        self.connect()
        large = bytes(range(256)) * 300
        stream, peer = self.open(behind=frame(b"ab", final=False) + frame(b"hi", opcode=9))
        peer.send(frame(b"", opcode=0, final=False), frame(b"c", opcode=0), frame(b"x", opcode=10),
                  frame(b"d", opcode=1), frame(large), frame(b"", opcode=8), frame(b"too late"))
        self.assertEqual(self.probe.read(stream, 100000), b"abcd" + large)
        self.assertEqual(peer.frame(), (10, b"hi"))
        self.probe.do("write", stream, large)
        self.assertEqual(peer.frame(), (2, large))

    def test_a_timeout_inside_a_frame_loses_nothing(self):
        self.connect()
        stream, peer = self.open()
        self.probe.do("patience", "1ms")
        data = frame(b"x" * 200)
        for byte in data[:4]:
            peer.send(bytes([byte]))
            self.probe.fails("timeout", "", "read", stream, 1)
        peer.send(data[4:])
        self.probe.do("patience", "2m")
        self.assertEqual(self.probe.read(stream, 200), b"x" * 200)

    def test_malformed_frames(self):
        self.connect()
        for bad in (frame(b"x", opcode=3), b"\xc2\1x", frame(b"x" * 126, opcode=9),
                    b"\x82\x7e\0\1x"):
            stream, _ = self.open(behind=bad)
            self.probe.fails("device", "malformed", "read", stream, 1)

    def test_an_unread_websocket_does_not_block_a_bridge_with_one_thread(self):
        self.connect()
        unread, unread_peer = self.open()
        other, other_peer = self.open()
        unread_peer.send(frame(bytes(8192)) * 2048)  # more than the kernel's buffers hold
        unread_peer.close()
        other_peer.send(frame(b"next"))
        self.assertEqual(self.probe.read(other, 4), b"next")
        self.assertEqual(self.probe.do("drain", unread), 8192 * 2048)

    def test_there_is_no_shell_behind_traced(self):
        self.connect()
        self.probe.fails("usage", "no shell", "run", "id", b"")
