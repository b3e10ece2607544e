"""A minimal client of traced, for checking the replay device, and the real traced beside it."""
import socket
import struct
import zlib
from collections import defaultdict

from harness import TIMEOUT
from tracegen import message


def read_varint(data, at):
    value = shift = 0
    while data[at] & 128:
        value |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


def fields(data):
    """Decode a message as {number: [values]}."""
    found, at = defaultdict(list), 0
    while at < len(data):
        tag, at = read_varint(data, at)
        if tag & 7 in (0, 2):
            value, at = read_varint(data, at)
        else:
            value = 8 if tag & 7 == 1 else 4
        if tag & 7:
            value, at = data[at:at + value], at + value
        found[tag >> 3].append(value)
    return found


def find(data, *path):
    """Every value at a path of field numbers, in one message or in a list of them."""
    values = data if isinstance(data, list) else [data]
    for number in path:
        values = [value for parent in values for value in fields(parent)[number]]
    return values


def inflated(packets):
    return [plain for packet in packets for plain in
            (find([zlib.decompress(data) for data in find(packet, 50)], 1) or [packet])]


class Traced:
    """One consumer connection. A reply is a list of its parts, or None for a failure."""

    def __init__(self, case, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(TIMEOUT)
        self.input = self.socket.makefile("rb")
        case.addCleanup(self.close)
        self.socket.connect(str(path))
        self.last_request, self.parts, self.replies = 0, defaultdict(list), {}
        self.send_frame({3: {1: "ConsumerPort"}})
        bound = find(self.read_frame(), 4)
        self.service, = find(bound, 2)
        self.methods = {find(m, 2)[0].decode(): find(m, 1)[0] for m in find(bound, 3)}

    def close(self):
        self.input.close()
        self.socket.close()

    def send_frame(self, body):
        self.last_request += 1
        frame = message({2: self.last_request, **body})
        self.socket.sendall(struct.pack("<I", len(frame)) + frame)
        return self.last_request

    def read_frame(self):
        size = int.from_bytes(self.input.read(4), "little")
        frame = self.input.read(size)
        if not frame or len(frame) < size:
            raise EOFError
        return frame

    def receive(self):
        frame = fields(self.read_frame())
        request, reply = frame[2][0], fields(frame[6][0])
        self.parts[request] += reply[3]
        if reply[2] != [1]:
            self.replies[request] = self.parts[request] if reply[1] == [1] else None

    def send(self, method, arguments=None):
        return self.send_frame({5: {1: self.service, 2: self.methods[method], 3: arguments or {}}})

    def wait(self, request):
        while request not in self.replies:
            self.receive()
        return self.replies[request]

    def call(self, method, arguments=None):
        return self.wait(self.send(method, arguments))

    def enable(self, config):
        """Start a recording, and return once traced has seen the request."""
        self.enabling = self.send("EnableTracing", {1: config})
        self.call("GetTraceStats")

    def stop(self):
        self.call("Flush")
        self.call("DisableTracing")
        self.wait(self.enabling)

    def read(self):
        """The packets of one ReadBuffers."""
        packets, joined = [], []
        for piece in map(fields, find(self.call("ReadBuffers"), 2)):
            joined += piece[1]
            if piece[2] == [1]:
                packets.append(b"".join(joined))
                joined = []
        return packets

    def buffer_stats(self):
        return [{number: values[0] for number, values in fields(buffer).items()}
                for buffer in find(self.call("GetTraceStats"), 1, 1)]
