"""An adb server whose one device is this machine, with the real perfetto command and traced.

Its /data is a folder of the test's, and its tools are toybox's."""
import contextlib
import os
import re
import shutil
import socket
import socketserver
import struct
import subprocess
import threading

from harness import PERFETTO, TIMEOUT
from peers import shell_packet

TOOLS = "cat date ps rm sha256sum stat".split()
STDIN, STDOUT, STDERR, EXIT = range(4)


class LinuxPhone:
    def __init__(self, case, daemons):
        self.case, self.daemons = case, daemons
        self.root = case.dir / "phone"
        for folder in ("bin", "data/misc/perfetto-traces", "data/local/tmp"):
            (self.root / folder).mkdir(parents=True)
        for name in TOOLS:
            (self.root / "bin" / name).symlink_to(shutil.which("toybox"))
        (self.root / "bin/perfetto").symlink_to(PERFETTO / "perfetto")
        case.write("phone/bin/getprop", "#!/bin/sh\necho '[ro.build.version.sdk]: [36]'\n"
                   "echo '[ro.build.type]: [userdebug]'\n").chmod(0o755)

        server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), self.handle)
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        case.addCleanup(server.server_close)
        case.addCleanup(server.shutdown)
        case.env["ADB_SERVER_SOCKET"] = f"tcp:127.0.0.1:{server.server_address[1]}"

    def files(self):
        return [path.name for path in (self.root / "data").rglob("*") if path.is_file()]

    def handle(self, client, *_):
        def take(size):
            return client.recv(size, socket.MSG_WAITALL) if size else b""
        while size := take(4):
            kind, _, rest = take(int(size, 16)).decode().partition(":")
            if re.search("(devices-l|features)$", rest):
                text = b"shell_v2" if rest.endswith("features") else b"linux device\n"
                return client.sendall(b"OKAY%04x%s" % (len(text), text))
            client.sendall(b"OKAY")
            if kind.startswith("shell"):
                return self.shell(client, take, rest)
            if kind == "sync":
                return self.sync(client, take)
            if kind == "localfilesystem":
                return self.relay(client)

    def shell(self, client, take, line):
        given = b""
        while (header := struct.unpack("<BI", take(5)))[0] == STDIN:
            given += take(header[1])
        run = subprocess.run(["/bin/sh", "-c", line.replace("/data/", f"{self.root}/data/")],
                             input=given, capture_output=True, timeout=TIMEOUT,
                             env={**self.case.env, "PATH": str(self.root / "bin")})
        client.sendall(shell_packet(STDOUT, run.stdout.replace(bytes(self.root), b"")) +
                       shell_packet(STDERR, run.stderr) +
                       shell_packet(EXIT, bytes([run.returncode])))

    def sync(self, client, take):
        request, size = struct.unpack("<4sI", take(8))
        content = (self.root / os.fsdecode(take(size)[1:])).read_bytes()
        if request == b"STAT":
            return client.sendall(struct.pack("<4s3I", b"STAT", 0o100644, len(content), 1))
        for start in range(0, len(content), 65536):
            piece = content[start:start + 65536]
            client.sendall(struct.pack("<4sI", b"DATA", len(piece)) + piece)
        client.sendall(b"DONE" + bytes(4))
        take(8)

    def relay(self, client):
        def copy(source, sink):
            with contextlib.suppress(OSError):
                while data := source.recv(65536):
                    sink.sendall(data)
                sink.shutdown(socket.SHUT_RDWR)
        with socket.socket(socket.AF_UNIX) as traced:
            traced.connect(str(self.daemons.socket))
            threading.Thread(target=copy, args=(traced, client), daemon=True).start()
            copy(client, traced)
