"""The client of traced against bytes that the real traced sent (data/traced-wire.tsv)."""
import signal
import socket
import struct
import threading
from collections import defaultdict

from harness import DATA, full_only, sql
from recording import TRACE, RecordingCase, Run
from traced_client import fields, find, inflated
from tracegen import memory, message, process, varint

FLUSH_FOR_STOP = b"\x10\x22"


def captured(sender):
    """Each method's frames in order, without their length."""
    frames = defaultdict(list)
    for line in (DATA / "traced-wire.tsv").read_text().splitlines():
        _, who, method, frame = line.split("\t")
        if who == sender:
            frames[method].append(bytes.fromhex(frame)[4:])
    return frames


def read_reply(records):
    slices = [{1: packet, 2: 1} for packet in find(records, 1)]
    return b"\x10\x00" + message({6: {1: 1, 3: {2: slices}}})


class Playback:
    """Answers each request with the captured reply, changed only in its request id. `spoil` may
    change the replies to the recording under test, or withhold them. Scans get one process."""

    def __init__(self, case, config, piece=1 << 20, spoil=lambda method, frame: frame):
        self.config, self.piece, self.spoil = config, piece, spoil
        self.requests = []
        self.path = case.dir / "traced.sock"
        self.path.unlink(missing_ok=True)
        self.listener = socket.socket(socket.AF_UNIX)
        case.addCleanup(self.listener.close)
        self.listener.bind(str(self.path))
        self.listener.listen()
        bound = find(captured("traced")["BindService"], 4, 3)
        self.methods = {find(m, 1)[0]: find(m, 2)[0].decode() for m in bound}
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        try:
            while True:
                connection = self.listener.accept()[0]
                threading.Thread(target=self.serve, args=[connection], daemon=True).start()
        except OSError:
            pass

    def send(self, connection, request, frame):
        data = b"\x10" + varint(request) + frame[2:]
        data = struct.pack("<I", len(data)) + data
        for at in range(0, len(data), self.piece):
            connection.sendall(data[at:at + self.piece])

    def serve(self, connection):
        replies, under_test, enable = captured("traced"), False, None
        reads = list(replies["ReadBuffers"])
        with connection, connection.makefile("rb") as incoming:
            while prefix := incoming.read(4):
                frame = fields(incoming.read(struct.unpack("<I", prefix)[0]))
                request = frame[2][0]
                method = self.methods[find(frame[5], 2)[0]] if frame[5] else "BindService"
                if method == "EnableTracing":
                    enable, under_test = request, find(frame[5], 3, 1) == [self.config]
                if under_test:
                    self.requests.append((method, find(frame[5], 3)[0]))
                if method == "EnableTracing":
                    continue
                reply = replies[method][-1]
                if method == "ReadBuffers" and not under_test:
                    reply = read_reply(process(1, "init") + memory(1, 0, 100))
                elif method == "ReadBuffers":  # the last one holds what came with the stop
                    is_due = len(reads) > 1 or (reads and enable is None)
                    reply = reads.pop(0) if is_due else read_reply(b"")
                reply = self.spoil(method, reply) if under_test else reply
                try:
                    if reply:
                        self.send(connection, request, reply)
                    if method == "DisableTracing":
                        self.send(connection, enable, replies["EnableTracing"][0])
                        enable = None
                except OSError:
                    return


class CapturedBytes(RecordingCase):
    def play(self, **options):
        config, = find(captured("client")["EnableTracing"], 5, 3, 1)
        self.write("captured.pb", config)
        self.traced = Playback(self, config, **options)
        return Run(self, "record", "--config", "captured.pb", "--via", f"unix:{self.traced.path}",
                   "-o", TRACE, "--trace-only", "--wait")

    def test_the_trace_holds_the_captured_packets_however_the_bytes_are_cut(self):
        def without_ours(packets):
            return [p for p in inflated(packets) if find(p, 10) and not
                    any(find(p, 69, event) for event in (3, 4, 9))]
        expected = without_ours(find((DATA / "traced-wire.pftrace").read_bytes(), 1))
        for piece in (1 << 20, 7):
            run = self.play(piece=piece)
            run.wait_for("dump")
            verdict = run.finish(signal.SIGINT)
            self.assertIn(("Flush", FLUSH_FOR_STOP), self.traced.requests)
            self.assertEqual(without_ours(self.stored_packets()), expected)
            self.assertGreater(verdict.dumps()["native"], 0)
            self.assertEqual(sql(self.database(), "SELECT count(*) FROM heap_dump WHERE whole"),
                             [(verdict.dumps()["native"],)])

    def test_nonsense_is_one_clear_error(self):
        def garble(method, frame):
            return frame[:2] + b"\xff" * 9 if method == "ReadBuffers" else frame
        self.assertIn("does not speak", self.play(spoil=garble).finish(exit=4)["error"]["cause"])

    @full_only
    def test_a_traced_that_falls_silent_is_given_up(self):
        run = self.play(spoil=lambda method, frame: None if method == "ReadBuffers" else frame)
        self.assertIn("has not answered", run.finish(exit=4)["error"]["cause"])
