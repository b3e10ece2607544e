"""Our command lines under Android's own shell and tools, mksh and toybox, as Debian builds them."""
import re
import shutil
import signal
import socketserver
import subprocess
import threading
import unittest

from harness import TIMEOUT
from peers import shell_packet
from phone import APP, Phone
from recording import RecordingCase

# These run on this machine, so each must be harmless there. The rest only note their arguments.
TOYBOX = "cat date dd df grep head ls mv pidof ps rm sha256sum stat tail wc".split()
ANDROID_ONLY = "am cmd dumpsys getprop log logcat perfetto pm run-as setprop".split()
BUILT_IN = "echo false kill test true".split()
STAND_IN = '#!/bin/sh\nprintf "%s\\n" "${0##*/}" "$@" >> "$HOME/calls"\n'
TRACE = "/data/misc/perfetto-traces/heaplapse-20260101-000000-abcd.pftrace"


@unittest.skipUnless(shutil.which("mksh") and shutil.which("toybox"), "no mksh, or no toybox")
class RealShell(RecordingCase):
    def setUp(self):
        super().setUp()
        self.bin = self.dir / "bin"
        for folder in ("bin", "data/misc/perfetto-traces", "data/local/tmp"):
            (self.dir / folder).mkdir(parents=True)
        (self.bin / "sh").symlink_to(shutil.which("mksh"))
        for name in TOYBOX:
            (self.bin / name).symlink_to(shutil.which("toybox"))
        for name in ANDROID_ONLY:
            self.write(f"bin/{name}", STAND_IN).chmod(0o755)

    def mksh(self, line):
        """Run a line with the test's folder in place of /data."""
        run = subprocess.run(
            [self.bin / "sh", "-c", line.replace("/data/", f"{self.dir}/data/")], input=b"",
            env={"PATH": str(self.bin), "HOME": str(self.home), "TZ": "XXX+3:30"}, cwd=self.home,
            capture_output=True, timeout=TIMEOUT)
        run.stdout = run.stdout.replace(bytes(self.dir), b"")
        return run

    def lines_sent(self):
        """What heaplapse sends in each kind of recording, and the words that the replay device
        takes each line for."""
        app = "org.example.it's$odd"
        phone = Phone(self, app=app, android=14, speed=50, patient=True, debuggable=True)
        self.heaplapse("dump", app, *phone.via("tcp"))
        self.record(phone, "--restart", "--duration", "4s", app=(app,))
        self.record(phone, "--on-device", "--duration", "4s", app=("--package", app))
        self.heaplapse("record", app, "--detach", *phone.via("tcp"))
        phone.wait_for("dump", len(phone.events("dump", heap="native")) + 1, heap="native")
        self.heaplapse("collect", "--trace-only", *phone.via("tcp"))
        return ({event["command"] for event in phone.events("shell")},
                [event["argv"] for event in phone.events("run")])

    def test_every_line_that_heaplapse_sends_runs_as_on_the_replay_device(self):
        lines, calls = self.lines_sent()
        programs = {argv[0] for argv in calls}
        self.assertLessEqual({"am", "date", "dumpsys", "logcat", "ps", "sha256sum"}, programs)
        self.assertLessEqual(programs, {*TOYBOX, *ANDROID_ONLY, *BUILT_IN}, "add it to a list")
        for line in sorted(lines):
            with self.subTest(line=line):
                self.assertEqual(re.findall(r"(?<![\w/.])/(?!data/|proc/|dev/null).*", line), [])
                for path in re.findall(r"/data/[\w/.*-]+", line):
                    self.write(path[1:].replace("*", "x"), "")
                if signals := re.search(r"\bkill\b", line):
                    own = self.start("sleep", str(TIMEOUT))
                    line = re.sub(r"(?<= )\d+\b", str(own.pid), line)
                run = self.mksh(re.sub(r"/proc/\d+/", "/proc/self/", line))
                self.assertEqual((run.returncode, run.stderr), (0, b""))
                if signals:
                    self.assertIn(-own.wait(TIMEOUT), (signal.SIGTERM, signal.SIGKILL))
                if "date +" in line:
                    self.assertRegex(run.stdout, rb"^\d+\.\d\d .*\n\d{10}\.\d{9}-0330\n$")
        noted = (self.home / "calls").read_text().replace(str(self.dir), "")
        for argv in calls:
            if argv[0] in ANDROID_ONLY and argv[0] != "run-as":  # here, `ls` needs none
                self.assertIn("".join(f"{word}\n" for word in argv), noted)

    def serve(self, features):
        """Be an adb server whose one device has this shell, and nothing else."""
        def handle(connection, *_):
            while size := connection.recv(4):
                request = connection.recv(int(size, 16)).decode()
                kind, _, line = request.partition(":")
                if kind.startswith("host") and re.search("(devices-l|features)$", line):
                    text = features if line.endswith("features") else b"one device\n"
                    return connection.sendall(b"OKAY%04x%s" % (len(text), text))
                if kind == "host":
                    connection.sendall(b"OKAY" + bytes(8) * line.startswith("tport"))
                elif kind == "exec":
                    return connection.sendall(b"OKAY" + self.mksh(line).stdout)
                elif kind.startswith("shell"):
                    connection.sendall(b"OKAY")
                    connection.recv(5)  # the end of the input
                    run = self.mksh(line)
                    return connection.sendall(
                        shell_packet(1, run.stdout) + shell_packet(3, bytes([run.returncode])))
                else:
                    return connection.sendall(b"FAIL0006closed")

        server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), handle)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.env["ADB_SERVER_SOCKET"] = f"tcp:127.0.0.1:{server.server_address[1]}"

    def test_what_toybox_prints_is_understood(self):
        name = f"{APP}.with.a.name.far.longer.than.any.column.or.terminal{'.x' * 30}:remote"
        process = self.start(name, str(TIMEOUT), executable=shutil.which("sleep"))
        self.write("bin/getprop", "#!/bin/sh\necho '[ro.build.version.sdk]: [34]'\n"
                                  "echo '[init.svc.traced]: [running]'\n")
        self.write(TRACE[1:], bytes(1234))
        for features in (b"shell_v2", b"cmd"):
            self.serve(features)
            listed, = [each for each in self.json("ps")["processes"] if each["pid"] == process.pid]
            self.assertEqual(listed["name"], name)
            self.assertGreater(listed["rss_bytes"], 0)
            self.assertRegex(self.heaplapse("collect", "--list").stdout,
                             r"heaplapse-20260101-000000-abcd .*1\.21 KiB")
