"""The route through an adb server: the real one, and one that each test plays by itself."""
import shutil
import socket
import subprocess

from harness import HEAPLAPSE, Case
from peers import Listener
from phone import AdbServer, Phone, free_port, listens
from probe import Probe


class Starting(Case):
    def setUp(self):
        super().setUp()
        self.port = free_port()
        self.env["ADB_SERVER_SOCKET"] = f"tcp:127.0.0.1:{self.port}"

    def end_the_server(self):
        with socket.create_connection(("127.0.0.1", self.port)) as server:
            server.sendall(b"0009host:kill")
            while server.recv(4):
                pass

    def test_a_server_is_started_once_and_left_running(self):
        sdk = self.dir / "sdk"
        (sdk / "platform-tools").mkdir(parents=True)
        (sdk / "platform-tools/adb").symlink_to(shutil.which("adb"))
        env = {"ADB": "", "PATH": "/nonexistent", "ANDROID_HOME": str(sdk)}
        self.addCleanup(self.end_the_server)
        first = self.heaplapse("devices", env=env)
        self.assertIn(f"Starting an adb server at 127.0.0.1:{self.port}", first.stderr)
        self.assertIn("No device is attached", first.stderr)
        self.assertEqual(first.stdout, "")
        self.assertTrue(listens(self.port))
        self.assertNotIn("Starting", self.heaplapse("devices", env=env).stderr)

    def test_adb_is_found_where_android_studio_puts_it(self):
        for sdk in ("Android/Sdk", "Library/Android/sdk"):
            adb = self.home / sdk / "platform-tools/adb"
            adb.parent.mkdir(parents=True)
            adb.symlink_to(shutil.which("false"))
            run = self.heaplapse("devices", env={"ADB": "", "PATH": "/nonexistent"}, exit=4)
            self.assertIn(f"{adb} exited with status 1", run.stderr)
            adb.unlink()

    def test_without_adb(self):
        for via in ([], ["--via", "adb"]):  # ADB_USB=0 keeps the default from trying USB
            self.assertIn("adb is not installed", self.heaplapse("devices", *via, exit=4).stderr)

    def test_an_adb_that_fails(self):
        run = self.heaplapse("devices", env={"ADB": "false"}, exit=4)
        self.assertRegex(run.stderr, "(?s)cannot start an adb server.*status 1.*adb start-server")

    def test_no_server_is_started_for_another_host(self):
        # 127.1 is the same address, under a name that passes for another machine's.
        env = {"ADB": "false", "ADB_SERVER_SOCKET": f"tcp:127.1:{self.port}"}
        run = self.heaplapse("devices", env=env, exit=4)
        self.assertIn("cannot reach the adb server: cannot connect to 127.1", run.stderr)


class Real(Case):
    def test_no_device(self):
        AdbServer.of(self)
        self.assertEqual(self.json("devices"), {"devices": []})
        failure = Probe(self).fails("gone", "no device is attached", "connect", None)
        self.assertIn("USB debugging", failure.remedy)

    def test_devices_are_listed_and_selected_as_adb_does(self):
        ready, locked = Phone(self), Phone(self, auth="rsa", dialog="never")
        ready.attach()
        locked.attach("unauthorized")
        listed = {device["serial"]: device for device in self.json("devices")["devices"]}
        self.assertEqual({serial: (device["state"], device["ready"])
                          for serial, device in listed.items()},
                         {ready.serial: ("device", True), locked.serial: ("unauthorized", False)})
        model = listed[ready.serial]["model"]
        self.assertIn(f"model:{model} ", ready.adb("devices", "-l").stdout.decode())
        table = self.heaplapse("devices", "-s", "ignored")
        self.assertRegex(table.stdout, f"{ready.serial} +device +{model} ")
        self.assertIn("accept the dialog", table.stderr)

        probe = Probe(self)
        for selector in (ready.serial, f"tcp:{ready.serial}", f"model:{model}"):
            theirs = ready.server.run("-s", selector, "get-serialno").stdout.decode().strip()
            self.assertEqual(probe.do("connect", "adb", selector), theirs)
            probe.do("disconnect")
        for selector, kind, cause in ((None, "device", "more than one"),
                                      ("127.0.0.1", "device", "more than one"),
                                      ("absent", "gone", "'absent' is not attached"),
                                      (locked.serial, "denied", "unauthorized")):
            theirs = ready.server.run(*(["-s", selector] if selector else []), "get-serialno")
            self.assertNotEqual(theirs.returncode, 0)
            probe.fails(kind, cause, "connect", "adb", selector)
        self.assertEqual(Probe(self, env={"ANDROID_SERIAL": ready.serial}).do("connect", None),
                         ready.serial)

    def test_a_killed_server(self):
        phone = Phone(self)
        phone.attach()
        probe = Probe(self)
        probe.do("connect", "adb")
        phone.server.kill()
        probe.fails("gone", "cannot reach the adb server", "traced")
        probe.begin("reopen")
        self.assertTrue(phone.server.start())
        phone.attach()
        probe.end()
        probe.do("traced")


class Scripted(Case):
    def setUp(self):
        super().setUp()
        self.server = Listener(self)
        self.env["ADB_SERVER_SOCKET"] = f"tcp:{self.server.address}"

    def expect(self, request):
        peer = self.server.accept()
        self.assertEqual(peer.request(), request)
        return peer

    def connect(self, *listings):
        self.probe = Probe(self)
        self.probe.begin("connect", "adb")
        self.server.accept()  # only to see that a server listens
        for listing in listings:
            self.expect("host:devices-l").answer(listing)

    def connect_to_an_old_server(self):
        self.connect(b"a:b authorizing\n", b"a:b device\n")
        self.expect("host-serial:a:b:features").answer(b"shell_v2")
        self.assertEqual(self.probe.end(), "a:b")

    def test_requests_go_one_at_a_time_and_bytes_behind_okay_arrive(self):
        self.connect_to_an_old_server()
        self.probe.begin("traced")
        peer = self.expect("host:transport:a:b")
        peer.send(b"OKAY")
        self.assertEqual(peer.request(), "localfilesystem:/dev/socket/traced_consumer")
        peer.send(b"OKAYfirst")
        self.assertEqual(self.probe.read(self.probe.end(), 5), b"first")

    def test_refusals_have_kinds(self):
        self.connect_to_an_old_server()
        for reason, kind in ((b"device 'a:b' not found", "gone"), (b"device offline", "gone"),
                             (b"device unauthorized.\nMore lines.", "denied"),
                             (b"unknown host service", "device")):
            self.probe.begin("traced")
            self.expect("host:transport:a:b").answer(reason, b"FAIL")
            self.assertTrue(self.probe.failure(kind).cause.endswith(reason.decode().split("\n")[0]))
        self.probe.fails("usage", "too long", "service", "x" * 65536)

    def test_a_stranger_is_told_from_a_server(self):
        for answer in (b"HTTP/1.1 400", b"OKAY-001", b"FAILzzzz"):
            self.connect()
            self.expect("host:devices-l").send(answer)
            self.probe.failure("device", f"server at {self.server.address}: its answer is not adb")

    def test_a_silent_server_meets_the_deadline(self):
        probe = Probe(self)
        probe.do("patience", "200ms")
        probe.fails("timeout", self.server.address, "connect", "adb")

    def test_a_devices_names_stay_text(self):
        for form, expected in (("table", b"a\\x1b[2J"), ("json", b'"a\\u001B[2J\xef\xbf\xbd"')):
            run = self.start(HEAPLAPSE, "devices", "--format", form, stdout=subprocess.PIPE,
                             stderr=subprocess.STDOUT)
            self.server.accept()
            self.expect("host:devices-l").answer(b"a\x1b[2J\xff offline model:\x07\n")
            output = run.communicate()[0]
            self.assertIn(expected, output)
            self.assertNotRegex(output, b"[\x07\x1b\xff]")
