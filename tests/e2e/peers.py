"""The far end of a connection, played by the test itself, byte for byte. It does what the replay
device never would: split, delay, interleave and lie."""
import base64
import collections
import hashlib
import re
import socket
import struct

from harness import TIMEOUT

Message = collections.namedtuple("Message", "command arg0 arg1 payload")
BANNER = b"device::ro.product.name=oriole;ro.product.model=Pixel 6;ro.product.device=o;features="


def message(command, arg0=0, arg1=0, payload=b""):
    """As a new adbd sends it: with no checksum."""
    word, = struct.unpack("<I", command)
    return struct.pack("<6I", word, arg0, arg1, len(payload), 0, word ^ 0xffffffff) + payload


def frame(payload, opcode=2, final=True):
    size = len(payload)
    length = (bytes([size]) if size < 126 else struct.pack(">BH", 126, size) if size < 1 << 16
              else struct.pack(">BQ", 127, size))
    return bytes([final << 7 | opcode]) + length + payload


def shell_packet(kind, data):
    return struct.pack("<BI", kind, len(data)) + data


def websocket_accept(request):
    key = re.search(rb"Sec-WebSocket-Key: (\S{24})\r\n", request)[1]
    return base64.b64encode(hashlib.sha1(key + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest())


class Listener:
    def __init__(self, case):
        self.case = case
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.socket.settimeout(TIMEOUT)
        case.addCleanup(self.socket.close)
        self.port = self.socket.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"

    def accept(self):
        return Peer(self.case, self.socket.accept()[0])


class Peer:
    def __init__(self, case, connection):
        self.case, self.socket = case, connection
        connection.settimeout(TIMEOUT)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        case.addCleanup(self.close)

    def close(self):
        self.socket.close()

    def send(self, *parts):
        self.socket.sendall(b"".join(parts))

    def take(self, size):
        data = bytearray()
        while len(data) < size:
            piece = self.socket.recv(size - len(data))
            self.case.assertTrue(piece, "the client has closed the connection")
            data += piece
        return bytes(data)

    def pending(self):
        """What has arrived and has not been taken; None if that is the end of the stream."""
        self.socket.setblocking(False)
        try:
            return self.socket.recv(4096, socket.MSG_PEEK) or None
        except BlockingIOError:
            return b""
        finally:
            self.socket.settimeout(TIMEOUT)

    # As an adb server.

    def request(self):
        text = self.take(int(self.take(4), 16)).decode()
        self.case.assertEqual(self.pending(), b"", "the client ran ahead, or half closed")
        return text

    def answer(self, text, status=b"OKAY"):
        self.send(status, b"%04x" % len(text), text)
        self.close()

    # As the bridge.

    def http_request(self):
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            head += self.take(1)
        return head

    def upgrade(self, behind=b""):
        accept = websocket_accept(self.http_request())
        self.send(b"HTTP/1.1 101 OK\r\nsec-websocket-accept: %s\r\n\r\n" % accept, behind)
        return self

    def frame(self):
        """The opcode and the payload of a frame, which must be masked."""
        first, second = self.take(2)
        self.case.assertTrue(second & 0x80, "the frame is not masked")
        size = second & 0x7f
        if size >= 126:
            size = int.from_bytes(self.take(2 if size == 126 else 8), "big")
        mask = self.take(4)
        return first & 0xf, bytes(byte ^ mask[i % 4] for i, byte in enumerate(self.take(size)))

    # As adbd.

    def message(self, expected):
        header = self.take(24)
        word, arg0, arg1, size, checksum, magic = struct.unpack("<6I", header)
        payload = self.take(size)
        self.case.assertEqual((header[:4], magic, checksum),
                              (expected, word ^ 0xffffffff, sum(payload)))
        return Message(header[:4], arg0, arg1, payload)

    def welcome(self, features=b"shell_v2,stat_v2", limit=1 << 20):
        self.send(message(b"CNXN", 0x01000001, limit, BANNER + features))
