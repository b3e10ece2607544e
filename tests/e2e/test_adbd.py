"""adbd's wire protocol, the shell and sync, against an adbd that each test plays by itself."""
import base64
import os
import signal
import stat
import struct
import subprocess

from harness import Case
from peers import Listener, message, shell_packet
from probe import Probe, shell_result

DIGEST_INFO = bytes.fromhex("3021300906052b0e03021a05000414")
MIB = 1 << 20


def signed_block(signature, public_key):
    """What adbd finds when it opens a signature with a key in Android's format."""
    key = base64.b64decode(public_key.split()[0])
    modulus, exponent = int.from_bytes(key[8:264], "little"), int.from_bytes(key[520:], "little")
    return pow(int.from_bytes(signature, "big"), exponent, modulus).to_bytes(256, "big")


class Scripted(Case):
    def dial(self, **options):
        self.listener, self.probe = Listener(self), Probe(self, **options)
        self.probe.begin("connect", f"tcp:{self.listener.address}")
        return self.greeting()

    def greeting(self):
        self.adbd = self.listener.accept()
        return self.adbd.message(b"CNXN")

    def connect(self, **banner):
        self.dial()
        self.adbd.welcome(**banner)
        self.probe.end()

    def accept(self, our_id, *behind):
        """Accept an OPEN. `behind` are payloads that follow in the same breath."""
        opened = self.adbd.message(b"OPEN")
        self.assertEqual(opened.payload[-1:], b"\0")
        self.service, self.ids = opened.payload[:-1].decode(), (our_id, opened.arg0)
        self.adbd.send(message(b"OKAY", *self.ids),
                       *(message(b"WRTE", *self.ids, payload) for payload in behind))
        return self.ids

    def open(self, our_id, *behind):
        self.probe.begin("service", "tcp:1")
        ids = self.accept(our_id, *behind)
        return self.probe.end(), ids

    def take(self):
        """The payload of a WRTE, which is then acknowledged."""
        payload = self.adbd.message(b"WRTE").payload
        self.adbd.send(message(b"OKAY", *self.ids))
        return payload

    def give(self, *payloads):
        for payload in payloads:
            self.adbd.send(message(b"WRTE", *self.ids, payload))
            self.adbd.message(b"OKAY")


class Keys(Scripted):
    def keygen(self, path):
        """Have the real adb make a key, and return its public half."""
        path.parent.mkdir(exist_ok=True)
        self.tool("adb", "keygen", path)
        return path.with_name(path.name + ".pub").read_bytes()

    def challenge(self, public_key=None):
        """Send a new token. It must come back signed by `public_key`, if that is given."""
        token = os.urandom(20)
        self.adbd.send(message(b"AUTH", 1, 0, token))
        answer = self.adbd.message(b"AUTH")
        if public_key:
            self.assertEqual(answer.arg0, 2)
            self.assertEqual(signed_block(answer.payload, public_key),
                             b"\0\1" + b"\xff" * 218 + b"\0" + DIGEST_INFO + token)
        return answer

    def test_each_key_signs_a_new_token_and_then_the_users_key_is_offered(self):
        keys = [self.keygen(self.home / ".android/adbkey"), self.keygen(self.dir / "one"),
                self.keygen(self.dir / "vendor/two.adb_key")]
        self.write("vendor/ignored.pem", "")
        self.write("broken", "not a key")
        self.dial(env={"ADB_VENDOR_KEYS": "one::broken:vendor"})
        for key in keys:
            self.challenge(key)
        offer = self.challenge()
        self.assertEqual((offer.arg0, offer.payload[:701]), (3, keys[0][:701]))
        self.assertRegex(offer.payload[701:], rb"^\S+@\S+\0$")
        self.adbd.welcome()
        self.probe.end()
        notices = self.probe.close()
        self.assertIn("broken is not an adb key", notices)
        self.assertNotIn("ignored.pem", notices)
        self.assertIn("accept the dialog", notices)

    def test_a_new_key_is_in_adbs_format_and_is_kept(self):
        self.dial()
        self.challenge()
        offered = self.challenge().payload
        self.adbd.welcome()
        self.probe.end()
        key = self.home / ".android/adbkey"
        self.assertEqual(sorted(os.listdir(key.parent)), ["adbkey", "adbkey.pub"])
        self.assertEqual(stat.S_IMODE(key.stat().st_mode), 0o600)
        self.assertTrue(key.read_text().startswith("-----BEGIN PRIVATE KEY-----\n"))
        self.assertEqual(key.with_suffix(".pub").read_bytes() + b"\0", offered)
        by_adb = subprocess.run(["adb", "pubkey", key], env=self.env, capture_output=True).stdout
        self.assertEqual(by_adb[:700], offered[:700])

        self.dial()
        self.challenge(offered)
        self.adbd.welcome()
        self.probe.end()

    def test_a_broken_key_is_named_and_left_alone(self):
        (self.home / ".android").mkdir()
        key = self.write("home/.android/adbkey", "precious")
        self.dial()
        self.adbd.send(message(b"AUTH", 1, 0, bytes(20)))
        self.assertIn("move it away", self.probe.failure("input", f"{key} is not an").remedy)
        self.assertEqual(key.read_text(), "precious")

    def test_waiting_for_the_dialog_can_be_cancelled(self):
        self.keygen(self.home / ".android/adbkey")
        self.dial()
        self.challenge()
        self.challenge()
        self.probe.process.send_signal(signal.SIGINT)
        self.probe.failure("cancelled")


class Link(Scripted):
    def test_the_banner_claims_only_what_is_implemented(self):
        hello = self.dial()
        self.assertEqual(hello[1:], (0x01000001, MIB, b"host::features=shell_v2,cmd,stat_v2"))
        self.adbd.send(message(b"WRTE", 7, 7, b"left over"), message(b"CLSE", 7, 7))
        self.adbd.welcome(features=b"shell_v2,delayed_ack")
        self.assertEqual(self.probe.end(), self.listener.address)
        self.probe.begin("traced")
        opened = self.adbd.message(b"OPEN")
        self.assertEqual(opened[2:], (0, b"localfilesystem:/dev/socket/traced_consumer\0"))
        self.adbd.send(message(b"CLSE", 0, opened.arg0))
        self.assertIn("--on-device", self.probe.failure("device", "refused").remedy)

    def test_a_stranger_is_told_from_adbd(self):
        too_long = struct.pack("<6I", 0x4e584e43, 0, 0, MIB + 1, 0, 0xb1a7b1bc)
        for answer, cause in ((b"HTTP/1.1 400 Bad Request\r\n\r\n", "not adbd's protocol"),
                              (too_long, "not adbd's protocol"),
                              (message(b"AUTH", 1, 0, b"short"), "token of 5 bytes"),
                              (message(b"CNXN", 1, 0, b"device::"), "only 0 bytes")):
            self.dial()
            self.adbd.send(answer)
            self.assertIn(self.listener.address, self.probe.failure("device", cause).cause)

    def test_a_device_in_recovery_is_not_ready(self):
        self.dial()
        self.adbd.send(message(b"CNXN", 1, 4096, b"recovery::\0"))
        self.probe.failure("gone", "its state is 'recovery'")

    def test_one_write_is_in_flight_and_fits_the_devices_limit(self):
        self.connect(limit=4096)
        stream, ids = self.open(50)
        data = os.urandom(10000)
        self.probe.begin("write", stream, data)
        pieces = []
        for _ in range(2):
            pieces.append(self.adbd.message(b"WRTE").payload)
            self.give(b"ping")  # a second WRTE would come in place of this one's OKAY
            self.adbd.send(message(b"OKAY", *ids))
        pieces.append(self.take())
        self.probe.end()
        self.assertEqual(pieces, [data[:4096], data[4096:8192], data[8192:]])
        self.assertEqual(self.probe.read(stream, 8), b"pingping")
        self.probe.fails("usage", "too long", "service", "x" * 4096)

    def test_an_unread_stream_is_held_back_and_stalls_no_other(self):
        self.connect()
        unread, unread_ids = self.open(50)
        other, other_ids = self.open(51)
        self.adbd.send(message(b"WRTE", *unread_ids, b"a" * MIB),
                       message(b"WRTE", *other_ids, b"b"))
        self.assertEqual(self.adbd.message(b"OKAY").arg1, 51)
        self.assertEqual(self.probe.read(other, 1), b"b")
        self.assertEqual(self.probe.read(unread, 10), b"a" * 10)
        self.assertEqual(self.adbd.message(b"OKAY").arg1, 50)

    def test_a_device_that_ignores_flow_control_is_dropped(self):
        self.connect()
        stream, ids = self.open(50)
        self.adbd.send(message(b"WRTE", *ids, bytes(MIB)) * 17)
        self.probe.fails("gone", "ignores flow control", "service", "tcp:1")

    def test_bytes_right_behind_okay_and_right_before_close_arrive(self):
        self.connect()
        self.probe.begin("service", "tcp:1")
        mine = self.adbd.message(b"OPEN").arg0
        self.adbd.send(message(b"OKAY", 50, mine), message(b"WRTE", 99, mine, b"not ours"),
                       message(b"WRTE", 50, 999, b"nor this"), message(b"WRTE", 50, mine, b"all"),
                       message(b"CLSE", 0, mine))
        stream = self.probe.end()
        self.assertEqual(self.probe.read(stream, 100), b"all")
        self.probe.fails("gone", "closed", "write", stream, b"x")

    def test_a_stream_accepted_too_late_is_closed_and_the_link_lives(self):
        self.connect()
        self.probe.do("patience", "10ms")
        self.probe.fails("timeout", "", "service", "tcp:1")
        ids = self.accept(50)
        self.assertEqual(self.adbd.message(b"CLSE")[1:3], ids[::-1])
        self.probe.do("patience", "2m")
        stream, _ = self.open(51, b"fine")
        self.assertEqual(self.probe.read(stream, 4), b"fine")

    def test_streams_are_closed_before_the_link(self):
        self.connect()
        self.open(50)
        self.open(51)
        self.probe.close()
        self.assertEqual({self.adbd.message(b"CLSE").arg1 for _ in range(2)}, {50, 51})

    def test_a_lost_link_keeps_its_bytes_and_can_be_reopened(self):
        self.connect()
        old, _ = self.open(50)
        self.give(b"last words")
        self.adbd.close()
        self.assertEqual(self.probe.read(old, 10), b"last words")
        self.probe.fails("gone", "the connection was", "read", old, 1)
        self.probe.fails("gone", "the connection was", "traced")

        self.probe.begin("reopen")
        self.greeting()
        self.adbd.close()
        self.greeting()
        self.adbd.welcome()
        self.probe.end()
        self.probe.fails("gone", "the connection was", "write", old, b"x")
        self.probe.do("close", old)  # which must not close the new link's stream 50
        new, _ = self.open(50, b"hello")
        self.assertEqual(self.probe.read(new, 5), b"hello")


class Shell(Scripted):
    def test_packets_are_unrelated_to_messages(self):
        self.connect()
        self.probe.begin("run", "perfetto -c -", b"config")
        self.accept(50)
        self.assertEqual(self.service, "shell,v2,raw:perfetto -c -")
        self.assertEqual(self.take() + self.take(), shell_packet(0, b"config") + b"\4\0\0\0\0")
        packets = b"".join(shell_packet(*each) for each in (
            (1, b"a\r\n\0"), (2, b"oops"), (1, b""), (9, b"unknown"), (1, b"b"), (3, b"\x89")))
        self.give(*(packets[i:i + 3] for i in range(0, len(packets), 3)))
        self.assertEqual(shell_result(self.probe.end()), (137, b"a\r\n\0b", b"oops"))

    def test_an_end_without_a_status_is_a_lost_link(self):
        self.connect()
        self.probe.begin("run", "id", b"")
        self.adbd.send(message(b"CLSE", *self.accept(50, shell_packet(1, b"half"))))
        self.probe.failure("gone", "cannot run 'id'")

    def test_without_shell_v2_input_ends_and_errors_stay_apart(self):
        self.connect(features=b"")
        data = bytes(range(256)) + b"/heaplapse-exit/0:"
        self.probe.begin("run", "cat; echo \"it's $((1 + 1))\" >&2; exit 3 # why", data)
        self.accept(50)
        self.assertTrue(self.service.startswith("exec:"))
        shell = self.start("sh", "-c", self.service[5:], stdin=subprocess.PIPE,
                           stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        shell.stdin.write(self.take())
        shell.stdin.flush()  # and never closed, since that protocol cannot
        self.give(shell.stdout.read())
        self.adbd.send(message(b"CLSE", *self.ids))
        self.assertEqual(shell_result(self.probe.end()), (3, data, b"it's 2"))


class Sync(Scripted):
    def exchange(self, words, request, *answers):
        self.probe.begin(*words)
        self.accept(50)
        self.assertEqual((self.service, self.take()), ("sync:", request))
        for answer in answers:
            self.adbd.send(message(b"WRTE", *self.ids, answer))

    def test_stat_in_both_widths(self):
        wide = b"STA2" + struct.pack("<IQQIIIIQqqq", 0, 1, 2, 0o100600, 1, 0, 0, 5 << 32, 6, 7, 8)
        for features, answer, expected in (
                (b"stat_v2", wide, {"mode": 0o100600, "size": 5 << 32, "modified": 7}),
                (b"stat_v2", b"STA2\2" + bytes(67), None),
                (b"", b"STAT" + struct.pack("<3I", 1, 2, 3), {"mode": 1, "size": 2, "modified": 3}),
                (b"", b"STAT" + bytes(12), None)):
            self.connect(features=features)
            self.exchange(["stat", "/a b"], answer[:4] + b"\4\0\0\0/a b", answer)
            self.assertEqual(self.probe.end(), expected)

    def pull(self, *answers, to="copy"):
        self.connect()
        self.exchange(["pull", "/f", to], b"RECV\2\0\0\0/f", *answers)

    def test_pull(self):
        data = os.urandom(65536)
        self.pull(b"DATA\0\0\1\0" + data + b"DA", b"TA\1\0\0\0!DONE\xff\xff\xff\xff")
        self.probe.end()
        self.assertEqual((self.dir / "copy").read_bytes(), data + b"!")

    def test_a_pull_that_goes_wrong_says_why(self):
        for answer, cause in ((b"DATA\1\0\0\0!FAIL\6\0\0\0denied", "/f from the device: denied"),
                              (b"DATA\1\0\1\0", "too large"), (b"WHAT\0\0\0\0", "not adb's")):
            self.pull(answer)
            self.probe.failure("device", cause)
        self.assertFalse((self.dir / "copy").exists())
        self.probe.fails("usage", "too long", "pull", "x" * 1025, "copy")
