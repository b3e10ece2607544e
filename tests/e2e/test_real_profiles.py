"""Profiles that the real tools write, checked against those tools' own counts."""
import collections
import json
import os
import re
import shutil
import unittest

from graphs import GraphCase
from harness import SHARED, full_only, needs_shared

SPIN = "function spin() { for (const end = Date.now() + 300; Date.now() < end;); } spin();"
GO_PROGRAM = """package main
import ("os"; "runtime"; "runtime/pprof"; "time")
var kept [][]byte
func hoard() { kept = append(kept, make([]byte, 1<<20)) }
func main() {
    cpu, _ := os.Create("cpu.pb.gz"); heap, _ := os.Create("heap.pb.gz")
    pprof.StartCPUProfile(cpu)
    for i := 0; i < 50; i++ { hoard() }
    for end := time.Now().Add(500 * time.Millisecond); time.Now().Before(end); {}
    pprof.StopCPUProfile(); runtime.GC(); pprof.WriteHeapProfile(heap)
}"""


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"{program} is not installed")


class RealTools(GraphCase):
    @needs("node")
    def test_node(self):
        self.tool("node", "--cpu-prof", "--cpu-prof-name=run.cpuprofile", "-e", SPIN)
        profile = json.loads((self.dir / "run.cpuprofile").read_text())
        spin = {n["id"] for n in profile["nodes"] if n["callFrame"]["functionName"] == "spin"}
        stacks = self.flame("run.cpuprofile")
        idle = {n["id"] for n in profile["nodes"] if n["callFrame"]["functionName"] == "(idle)"}
        self.assertEqual(sum(stacks.values()), sum(s not in idle for s in profile["samples"]))
        self.assertEqual(sum(weight for stack, weight in stacks.items() if stack[-1] == "spin"),
                         sum(sample in spin for sample in profile["samples"]))

    @needs("perf")
    def test_perf(self):
        for calls, fields in ((["-g"], []), ([], []), (["-g"], ["-F", "+pid", "--header", "--ns"])):
            work = "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done"
            recorded = self.tool("perf", "record", "-o", "perf.data", "-N", "-e", "cpu-clock",
                                 *calls, "sh", "-c", work, check=False)
            if recorded.returncode:
                self.skipTest("perf may not record here")
            text = self.tool("perf", "script", "-i", "perf.data", *fields).stdout
            path = self.write(f"perf{len(calls + fields)}.txt", text)
            count = len(self.tool("perf", "script", "-i", "perf.data", "-F", "time").stdout.split())
            self.assertGreater(count, 0)
            self.assertEqual(self.json("query", path, "SELECT count(*) AS n FROM stack_sample "
                                       "WHERE metric_id = 0"), [{"n": count}])

    @full_only
    @needs("go")
    def test_go(self):
        self.write("main.go", GO_PROGRAM)
        self.go("run", "main.go")
        for path, metric, unit in (("cpu.pb.gz", "cpu", "ns"), ("heap.pb.gz", "inuse_space", "B")):
            top = self.go("tool", "pprof", "-top", f"-unit={unit}", path)
            self.assertEqual(self.total(path, "--metric", metric),
                             int(re.search(rf"of (\d+){unit} total", top)[1]))
        self.assertGreater(self.total("heap.pb.gz", "--focus", "main.hoard"), 30 << 20)

    @full_only
    @needs("chromium")
    def test_chromium(self):
        page = self.write("page.html", f"<script>{SPIN}</script>")
        self.tool("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                  "--disable-background-networking", "--disable-component-update", "--disable-sync",
                  *["--no-sandbox"] * (os.geteuid() == 0), f"--user-data-dir={self.home}/browser",
                  "--trace-startup=devtools.timeline,disabled-by-default-v8.cpu_profiler",
                  "--trace-startup-format=json", "--trace-startup-file=trace.json",
                  "--trace-startup-duration=0", "--dump-dom", page.as_uri())
        events = json.loads((self.dir / "trace.json").read_text())["traceEvents"]
        totals = collections.Counter()
        for event in events:
            totals[event["name"]] += event.get("dur", 0)
        self.assertGreater(totals["EvaluateScript"], 290_000)
        self.assertAlmostEqual(
            self.total("trace.json", "--metric", "time", "--focus", "^EvaluateScript$"),
            totals["EvaluateScript"], delta=1000)


@needs_shared
class PublicFiles(GraphCase):
    def test_every_sample_of_a_perf_script_counts(self):
        path = SHARED / "traces/foreign/flamescope.perf"
        self.assertEqual(self.total(path),
                         len(re.findall(r"(?m)^\w.*cpu-clock:", path.read_text())))

    def test_perfettos_cpu_samples_keep_their_stacks(self):
        path = SHARED / "traces/android/android12-cpu-samples.pftrace"
        self.assertEqual(self.total(path, "--metric", "samples"), 5003)
