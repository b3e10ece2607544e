"""What the tests of `record` share: a run that they can watch, and readers of what it wrote."""
import json
import subprocess
import threading

from harness import HEAPLAPSE, TIMEOUT, Case
from phone import APP, wait_until
from traced_client import fields, find, inflated

TRACE = "run.pftrace"
SECOND = 10**9


class Run:
    """A command with JSON lines, in the background. finish() gives its verdict."""

    def __init__(self, case, *args, **options):
        self.case, self.lines = case, []
        self.errors = case.dir / f"stderr-{id(self)}"
        with open(self.errors, "wb") as errors:
            self.process = case.start(HEAPLAPSE, args[0], "--format", "json", *args[1:],
                                      stdout=subprocess.PIPE, stderr=errors, **options)
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def read(self):
        for line in self.process.stdout:
            self.lines.append(json.loads(line))

    def seen(self, kind, **wanted):
        return [line for line in list(self.lines)
                if line["type"] == kind and wanted.items() <= line.items()]

    def wait_for(self, kind, count=1, **wanted):
        def found():
            is_over = not self.reader.is_alive()
            lines = self.seen(kind, **wanted)[count - 1:]
            self.case.assertTrue(lines or not is_over, f"no {kind} {wanted}: {self.stderr()}")
            return lines
        return wait_until(found, f"{kind} {wanted}")[0]

    def stderr(self):
        return self.errors.read_text()

    def warnings(self):
        return "\n".join(f"{line['message']} {line['remedy']}" for line in self.seen("warning"))

    def finish(self, signal=None, exit=0):
        if signal:
            self.process.send_signal(signal)
        code = self.process.wait(TIMEOUT)
        self.reader.join()
        self.case.assertIn(code, exit if isinstance(exit, tuple) else (exit,),
                           f"{self.stderr()}{self.lines[-1:]}")
        if code < 0:
            return None
        self.case.assertEqual(self.lines[-1]["exit_code"], code)
        return Verdict(self.lines[-1])


class Verdict(dict):
    def dumps(self, count="whole_dumps"):
        return {heap["heap"]: heap[count] for heap in self["heaps"]}

    def codes(self, severity=None):
        return {p["code"] for p in self["problems"] if severity in (None, p["severity"])}

    def problem(self, code):
        return next(f"{p['cause']} {p['remedy']}" for p in self["problems"] if p["code"] == code)


class RecordingCase(Case):
    def begin(self, phone, *args, via="tcp", app=(APP,), full=False, **options):
        """Start `record`. It writes only the trace unless `full` is set."""
        extra = [] if full else ["--trace-only"]
        return Run(self, "record", *app, *phone.via(via), "-o", TRACE, *extra, *args, **options)

    def record(self, phone, *args, exit=0, **options):
        self.last = self.begin(phone, *args, **options)
        verdict = self.last.finish(exit=exit)
        self.assertEqual(phone.events("violation"), [])
        return verdict

    def database(self, exit=0):
        return self.ingest(self.dir / TRACE, "--objects", "none", exit=exit)

    def stored_packets(self):
        return find((self.dir / TRACE).read_bytes(), 1)

    def packets(self, field):
        return [p for p in inflated(self.stored_packets()) if field in fields(p)]
