"""Whole recordings over the emulated USB bus."""
import itertools

from harness import Case, full_only, sql
from phone import APP, Phone
from usb import UsbBus, gadget, needs_usb

DUMPS = "SELECT count(*) FROM heap_dump"


@needs_usb
class Recording(Case):
    def plug_in(self, **settings):
        self.phone = Phone(self, **{"speed": 50, "patient": True, **settings})
        self.bus = UsbBus(self, gadget(self.phone.adbd_port))

    def record(self, *args, exit=0):
        run = self.heaplapse("record", APP, "--via", "usb", "-o", "run.pftrace",
                             "--duration", "12s", "--dump-interval", "4s", *args, exit=exit)
        self.assertEqual(self.phone.events("violation"), [])
        self.assertEqual(self.bus.close(), [])
        return run

    def whole_dumps(self):
        """Per heap, from the trace alone. Each belongs to a process with a name."""
        counts = {}
        for process in self.json("info", "run.pftrace", exit=(0, 5))["processes"]:
            for heap in process["heaps"]:
                counts[heap["heap"]] = sum(dump["whole"] for dump in heap["dumps"])
                self.assertTrue(process["name"] == APP or not counts[heap["heap"]], process)
        return counts

    def test_from_the_dialog_to_the_database(self):
        self.plug_in(auth="rsa")
        self.assertIn("accept the dialog", self.record().stderr)
        taken = [dump["heap"] for dump in self.phone.events("dump")]
        self.assertEqual(self.whole_dumps(),
                         {heap: taken.count(heap) for heap in ("native", "java")})
        self.assertEqual(sql(self.dir / "run.db", DUMPS), [(len(taken),)])
        self.assertEqual(self.phone.state()["recordings"], [])

    def test_a_cable_that_comes_back(self):
        self.plug_in(back_after="100ms", speed=10)
        self.phone.at("2s", "unplug")
        self.phone.at("3s", "plug")
        self.record("--reconnect", "--trace-only", "--no-java", exit=(0, 5))
        self.assertEqual(len(self.phone.events("connect")), 2)
        self.assertGreater(self.whole_dumps()["native"], 0)

    def pull_the_cable(self, steps):
        """How many whole dumps each cut leaves, until a step lies beyond the recording's end."""
        survivors = []
        for step in steps:
            with self.subTest(step=step):
                trace = self.dir / "run.pftrace"
                trace.unlink(missing_ok=True)
                self.plug_in(cut_at=step)
                run = self.record("--trace-only", exit=(0, 4))
                if run.returncode != 4:  # the cut came after the last packet
                    self.assertIn("waiting for the final dumps", run.stderr)
                if not self.phone.events("unplugged"):
                    self.assertEqual(run.returncode, 0, run.stderr)
                    break
                kept = trace.exists() and trace.stat().st_size
                survivors.append(sum(self.whole_dumps().values()) if kept else 0)
                self.phone.close()
        return survivors

    def test_a_cable_pulled_at_some_steps(self):
        survivors = self.pull_the_cable(itertools.accumulate(itertools.count(1, 7)))
        self.assertEqual(survivors[0], 0)
        self.assertGreater(max(survivors), 0)

    @full_only
    def test_a_cable_pulled_at_every_step(self):
        self.assertGreater(max(self.pull_the_cable(itertools.count(1))), 0)
