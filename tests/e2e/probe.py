"""Calls adb/ step by step, through tests/probe/probe.c.

    probe = Probe(self)
    probe.do("connect", "tcp:127.0.0.1:5555")

A test that plays the other end itself calls begin(), plays, and then calls end().
"""
import collections
import contextlib
import json
import subprocess

from harness import BUILD, TIMEOUT

Failure = collections.namedtuple("Failure", "kind cause remedy")


def shell_result(result):
    status, output, errors = result
    return status, bytes.fromhex(output), bytes.fromhex(errors)


class Probe:
    def __init__(self, case, **options):
        self.case = case
        self.process = case.start(
            BUILD / "tests/device-probe", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.PIPE, **options)
        case.addCleanup(self.close)

    def close(self):
        """End it, fail the test if it crashed or leaked, and return its notices."""
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        status = self.process.wait(TIMEOUT)
        notices = self.process.stderr.read().decode()
        self.case.assertEqual(status, 0, notices)
        return notices

    def begin(self, *words):
        words = [word.hex() if isinstance(word, bytes) else word for word in words]
        self.process.stdin.write(json.dumps(words, default=str).encode() + b"\n")
        self.process.stdin.flush()

    def outcome(self):
        """The result of the step that was begun, or its Failure."""
        line = self.process.stdout.readline()
        if not line:
            self.case.fail(self.process.stderr.read().decode())
        answer = json.loads(line)
        return Failure(*answer["error"]) if "error" in answer else answer["result"]

    def end(self):
        result = self.outcome()
        self.case.assertNotIsInstance(result, Failure)
        return result

    def failure(self, kind, cause=""):
        result = self.outcome()
        self.case.assertIsInstance(result, Failure)
        self.case.assertEqual(result.kind, kind, result)
        self.case.assertIn(cause, result.cause)
        return result

    def do(self, *words):
        self.begin(*words)
        return self.end()

    def fails(self, kind, cause, *words):
        self.begin(*words)
        return self.failure(kind, cause)

    def read(self, stream, size):
        return bytes.fromhex(self.do("read", stream, size))

    def run(self, command, stdin=b""):
        """The status, the output and the errors."""
        return shell_result(self.do("run", command, stdin))
