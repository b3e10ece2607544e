"""The first allocation, read or write fails, then the second, and so on (see faults/faults.c).

Each sweep takes a seeded sample of its steps. That of --full is larger than any of our own sweeps,
and leaves out only most of SQLite's 60,000 allocations. HEAPLAPSE_FAULT_SAMPLE=100000 tries those.
A recording takes longer, so its sweeps take a tenth as many.
"""
import json
import os
import random
import re
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dead_shapes
import hprof
import seeds
import test_profiles as profiles
from android import heap_with
from harness import BUILD, FULL, TIMEOUT, Case
from phone import APP, Phone, wait_until

SAMPLE_SIZE = int(os.environ.get("HEAPLAPSE_FAULT_SAMPLE", 3000 if FULL else 8))
NEVER = 10**6
PREVIOUS = b"the previous output"


class Faults(Case):
    def attempt(self, command, kind, step):
        """Returns the run, and the files that it left."""
        folder = Path(tempfile.mkdtemp(dir=self.dir))
        (folder / "out").write_bytes(PREVIOUS)
        env = {**self.env, "FAULT_KIND": kind, "FAULT_STEP": str(step), "TMPDIR": str(folder)}
        run = subprocess.run([BUILD / "tests/heaplapse-faulty", *command], cwd=folder, env=env,
                             stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT)
        files = {path.name: path.read_bytes() for path in folder.iterdir()}
        shutil.rmtree(folder)
        run.stderr = run.stderr.decode(errors="replace")
        return run, files

    def judge(self, command, kind, step, sound, sound_files):
        """What went wrong, if anything. Some steps can fail with no harm, such as a cache's."""
        run, files = self.attempt(command, kind, step)
        if run.returncode == sound.returncode and "Sanitizer" not in run.stderr:
            same = (run.stdout, files) == (sound.stdout, sound_files)
            return None if same else f"{kind} {step}: the result changed without a word"
        cause = {"read": "cannot", "write": "cannot write"}.get(kind, "out of memory")
        if run.returncode != 3 or cause not in run.stderr:
            return f"{kind} {step}: exit {run.returncode}: {run.stderr[:1500]}"
        if files not in ({"out": PREVIOUS}, sound_files) or run.stdout not in (b"", sound.stdout):
            return f"{kind} {step}: half of the output was left: {list(files)}"
        return None

    def sweep(self, *command, kinds=("allocate", "sqlite", "read", "write")):
        for kind in kinds:
            sound, sound_files = self.attempt(command, kind, NEVER)
            self.assertIn(sound.returncode, (0, 1), sound.stderr)
            steps = range(1, int(re.search(r"steps: (\d+)", sound.stderr)[1]) + 1)
            self.assertTrue(steps, kind)
            if FULL and kind != "sqlite":
                self.assertLessEqual(len(steps), SAMPLE_SIZE)
            steps = random.Random(1).sample(steps, min(SAMPLE_SIZE, len(steps)))
            with ThreadPoolExecutor(os.cpu_count()) as pool, self.subTest(kind):
                faults = pool.map(
                    lambda step: self.judge(command, kind, step, sound, sound_files), steps)
                faults = list(filter(None, faults))
                self.assertEqual(len(faults), 0, "\n".join([f"of {len(steps)}", *faults[:8]]))

    def test_ingest(self):
        mapping = self.write("mapping.txt", seeds.MAPPING)
        trace = self.write("run.gz", seeds.archives(seeds.everything())[-1])
        self.sweep("ingest", trace, "--mapping", mapping, "-o", "out")

    def test_ingest_of_an_hprof_file(self):
        dump = self.write("app.hprof", hprof.write(heap_with(*dead_shapes.LEAKS)))
        self.sweep("ingest", dump, "--objects", "none", "-o", "out", kinds=["allocate"])

    def test_report(self):
        self.sweep("report", self.ingest(seeds.everything()), "-o", "out")

    def test_ingest_of_other_tools_profiles(self):
        for number, content in enumerate((json.dumps(profiles.EVENTS), profiles.PPROF)):
            self.sweep("ingest", self.write(f"profile-{number}", content), "-o", "out",
                       kinds=["allocate"])

    def test_results_as_json(self):
        database = self.ingest(seeds.everything())
        for command in (["info"], ["leaks"], ["check", "--no-leaks"]):
            self.sweep(*command, database, "--format", "json", kinds=["allocate"])


class Recordings(Case):
    """Threads race for the steps, so no two runs fail at quite the same place."""

    def attempt(self, kind, step, *args):
        phone = Phone(self, speed=100, patient=True)
        folder = Path(tempfile.mkdtemp(dir=self.dir))
        run = subprocess.run(
            [BUILD / "tests/heaplapse-faulty", "record", APP, *phone.via("tcp"), "--trace-only",
             "-o", "run.pftrace", "--duration", "3s", "--dump-interval", "2s", *args],
            env={**self.env, "FAULT_KIND": kind, "FAULT_STEP": str(step)}, cwd=folder,
            stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=TIMEOUT)
        self.assertNotIn("Sanitizer", run.stderr)
        self.assertLessEqual({path.name for path in folder.iterdir()}, {"run.pftrace"})
        if "error: " in run.stderr:
            self.assertEqual(run.returncode, 3, run.stderr)
            self.assertIn("cannot write" if kind == "write" else "out of memory", run.stderr)
        else:
            self.assertEqual(run.returncode, 0, run.stderr)
            process, = self.json("info", folder / "run.pftrace")["processes"]
            kept = [heap["heap"] for heap in process["heaps"] for _ in heap["dumps"]]
            self.assertCountEqual(kept, [dump["heap"] for dump in phone.events("dump")])
        if "heaplapse collect" not in run.stderr:
            wait_until(lambda: not phone.state()["recordings"], "the recording to end", 10)
        phone.close()
        return run

    def sweep(self, *args):
        for kind in ("allocate", "write"):
            count = int(re.search(r"steps: (\d+)", self.attempt(kind, NEVER, *args).stderr)[1])
            steps = random.Random(1).sample(range(1, count + 1), min(count, SAMPLE_SIZE // 10 + 3))
            codes = set()
            for step in [2, *steps]:  # most steps look at the final dump, and may fail unnoticed
                with self.subTest(kind=kind, step=step):
                    codes.add(self.attempt(kind, step, *args).returncode)
            self.assertIn(3, codes, "no step has failed")

    def test_a_streamed_recording(self):
        self.sweep()

    def test_a_recording_on_the_device(self):
        self.sweep("--on-device")
