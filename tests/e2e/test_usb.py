"""--via usb: the real libusb, against emulated devices."""
import ctypes
import os
import signal
import sys

from harness import Case
from peers import Listener, message
from phone import AdbServer, Phone, free_port
from probe import Probe
from usb import UsbBus, gadget, needs_usb

# A host that makes the transfers it is told to: "3:24" writes 24 bytes to endpoint 3. Any header
# that it sends promises 512 bytes.
CARELESS_HOST = """
import ctypes as c, sys
usb, context = c.CDLL("libusb-1.0.so.0"), c.c_void_p()
usb.libusb_init(c.byref(context))
usb.libusb_open_device_with_vid_pid.restype = c.c_void_p
handle = c.c_void_p(usb.libusb_open_device_with_vid_pid(context, 0x18d1, 0x4ee2))
usb.libusb_claim_interface(handle, 1)
for endpoint, size in (map(int, word.split(":")) for word in sys.argv[1:]):
    data = c.create_string_buffer(bytes(13) + b"\\2", 2048)
    usb.libusb_bulk_transfer(handle, endpoint, data, size, c.byref(c.c_int()), 0)
"""


def drop_roots_access():
    """Make file modes bind the program even if it runs as root."""
    drop_from_bounding_set, override_modes, read_anything = 24, 1, 2
    for capability in (override_modes, read_anything):
        ctypes.CDLL(None).prctl(drop_from_bounding_set, capability, 0, 0, 0)


@needs_usb
class Transfers(Case):
    def connect(self, **traits):
        listener = Listener(self)
        self.bus = UsbBus(self, gadget(listener.port, **traits))
        self.probe = Probe(self)
        self.probe.begin("connect", "usb")
        self.adbd = listener.accept()
        self.adbd.message(b"CNXN")
        self.adbd.welcome()
        self.assertEqual(self.probe.end(), "R5CT10")
        self.probe.begin("traced")
        self.ids = 50, self.adbd.message(b"OPEN").arg0
        self.adbd.send(message(b"OKAY", *self.ids))
        return self.probe.end()

    def test_payloads_around_every_packet_size_pass_both_ways(self):
        for packet in (64, 512, 1024):
            stream = self.connect(packet_size=packet)
            for size in (1, packet - 1, packet, packet + 1, 3 * packet, 1 << 20):
                data = os.urandom(size)
                self.probe.begin("write", stream, data)
                self.assertEqual(self.adbd.message(b"WRTE").payload, data)
                self.probe.end()
                self.adbd.send(message(b"WRTE", *self.ids, data), message(b"OKAY", *self.ids))
                self.assertEqual(self.probe.read(stream, size), data)
                self.adbd.message(b"OKAY")
            self.probe.close()
            self.assertEqual(self.adbd.message(b"CLSE").arg1, 50)
            self.assertEqual(self.bus.close("seen"), ["zero-length packet", "aligned payload"] * 3)

    def test_what_the_last_owner_left_unread_is_discarded(self):
        self.connect(trait="stale")

    def test_a_pulled_cable(self):
        stream = self.connect()
        self.adbd.close()
        self.probe.fails("gone", "was unplugged", "read", stream, 1)

    def test_a_silent_device_can_be_cancelled(self):
        listener = Listener(self)
        UsbBus(self, gadget(listener.port))
        probe = Probe(self)
        probe.begin("connect", "usb")
        listener.accept().message(b"CNXN")
        probe.process.send_signal(signal.SIGINT)
        probe.failure("cancelled")

    def test_the_emulation_catches_each_broken_rule(self):
        whole = "3:24 3:512 3:0 132:512"
        for transfers, violation in (
                ("3:536", "a header transfer is not 24 bytes"),
                ("3:24 3:512 3:24", "a payload transfer has the wrong length"),
                (f"{whole} 132:500", "a read overflowed"),
                (f"{whole} 132:1024", "a read goes beyond an aligned payload")):
            listener = Listener(self)
            bus = UsbBus(self, gadget(listener.port))
            host = self.start(sys.executable, "-c", CARELESS_HOST, *transfers.split())
            listener.accept().send(message(b"WRTE", payload=bytes(512)), message(b"OKAY"))
            self.assertEqual(host.wait(), 0)
            self.assertEqual(bus.close(), [violation])


@needs_usb
class Finding(Case):
    def states(self, *args, **options):
        devices = self.json("devices", *args, **options)["devices"]
        return {device["serial"]: device["state"] for device in devices}

    def test_each_state_is_listed_and_has_its_own_remedy(self):
        ready, locked = Phone(self), Phone(self, auth="rsa")
        nowhere = free_port()
        bus = UsbBus(self, gadget(nowhere, "forbidden"), gadget(ready.adbd_port, "ready"),
                     gadget(locked.adbd_port, "locked"), gadget(nowhere, "held", trait="busy"),
                     gadget(nowhere, "dead"), gadget(nowhere, "flashing", trait="fastboot"))
        (bus.root / "dev/bus/usb/001/002").chmod(0)
        self.assertEqual(self.states("--via", "usb", preexec_fn=drop_roots_access), {
            "forbidden": "no permissions", "ready": "device", "locked": "unauthorized",
            "held": "busy", "dead": "offline"})
        self.assertEqual(locked.events("dialog"), [])
        self.assertFalse((self.home / ".android").exists())

        probe = Probe(self, preexec_fn=drop_roots_access)
        denial = probe.fails("denied", "no permission", "connect", "usb", "forbidden")
        self.assertIn("udev", denial.remedy)
        self.assertIn("--via adb", probe.fails("busy", "is busy", "connect", "usb", "held").remedy)
        self.assertIn("ready", probe.fails("device", "more than one", "connect", "usb").remedy)
        model = self.json("devices", *ready.via("tcp"))["devices"][0]["model"]
        for selector in ("ready", "usb:1-2", f"model:{model}"):
            self.assertEqual(probe.do("connect", "usb", selector), "ready")
            probe.do("disconnect")

    def test_a_device_in_use_is_busy_and_undisturbed(self):
        UsbBus(self, gadget(Phone(self).adbd_port))
        probe = Probe(self)
        probe.do("connect", "usb")
        self.assertEqual(self.states("--via", "usb"), {"R5CT10": "busy"})
        self.assertEqual(probe.run("getprop ro.build.type")[1], b"user\n")

    def test_one_run_after_another_never_resets_the_link(self):
        bus = UsbBus(self, gadget(Phone(self).adbd_port))
        self.assertEqual(self.states("--via", "usb"), {"R5CT10": "device"})
        self.heaplapse("doctor", "--via", "usb")
        self.heaplapse("ps", "--via", "usb")
        self.assertNotIn("reset", bus.close("seen"))

    def test_a_stall_is_cleared_and_the_phone_waited_for(self):
        bus = UsbBus(self, gadget(Phone(self).adbd_port, trait="halted"))
        self.heaplapse("doctor", "--via", "usb")
        self.assertEqual(bus.close("seen").count("reset"), 1)

    def test_the_default_is_usb_only_when_there_is_no_adb_server(self):
        phone = Phone(self)
        UsbBus(self, gadget(phone.adbd_port))
        self.heaplapse("devices", exit=4)
        self.heaplapse("devices", "--via", "adb", env={"ADB_USB": "1"}, exit=4)
        self.assertEqual(self.states(env={"ADB_USB": "1"}), {"R5CT10": "device"})
        AdbServer.of(self)
        self.assertEqual(self.states(env={"ADB_USB": "1"}), {})
        self.assertEqual(len(phone.events("connect")), 1)
