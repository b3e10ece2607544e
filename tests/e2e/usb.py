"""An emulated USB bus (see tests/usb/main.c). Once it is made, whatever the test runs sees its
devices and no real ones.

    phone = Phone(self)
    UsbBus(self, gadget(phone.adbd_port))
    self.heaplapse("record", APP, "--via", "usb")
"""
import subprocess
import unittest
from pathlib import Path

from harness import BUILD, TIMEOUT

PROGRAM = BUILD / "tests/usb-bus"
needs_usb = unittest.skipUnless(PROGRAM.exists(), "umockdev is not installed")


def gadget(port, serial="R5CT10", packet_size=512, trait="plain"):
    return [serial, str(port), str(packet_size), trait]


class UsbBus:
    def __init__(self, case, *gadgets):
        self.case = case
        for name in ("LD_PRELOAD", "UMOCKDEV_DIR"):
            case.env.pop(name, None)
        self.process = case.start(
            PROGRAM, *sum(gadgets, []), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.root = Path(self.process.stdout.readline().decode().strip())
        case.assertTrue(self.root.is_absolute(), "the USB bus does not start")
        case.env.update(
            LD_PRELOAD="libumockdev-preload.so.0", UMOCKDEV_DIR=str(self.root),
            ASAN_OPTIONS=case.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0")
        case.addCleanup(lambda: case.assertEqual(self.close("violation"), []))

    def close(self, kind="violation"):
        """End the bus, and take what it has reported of a kind: "violation" or "seen"."""
        if self.process.returncode is None:
            self.lines = self.process.communicate(timeout=TIMEOUT)[0].decode().splitlines()
            self.case.assertEqual(self.process.returncode, 0, "the USB bus failed")
        taken = [line.split(": ")[1] for line in self.lines if line.startswith(kind)]
        self.lines = [line for line in self.lines if not line.startswith(kind)]
        return taken
