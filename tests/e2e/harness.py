"""What all end-to-end tests share: the binary, the test data, and a private place to run."""
import contextlib
import json
import os
import sqlite3
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HEAPLAPSE_BUILD", ROOT / "build")).resolve()
HEAPLAPSE = BUILD / "heaplapse"
DATA = ROOT / "tests/data"
SHARED = ROOT.parent / "shared"
PERFETTO = Path(os.environ.get("PERFETTO_BIN", "/nonexistent"))
FULL = os.environ.get("HEAPLAPSE_FULL") == "1"
TIMEOUT = 300

full_only = unittest.skipUnless(FULL, "runs under scripts/test --full")
needs_shared = unittest.skipUnless((SHARED / "traces").is_dir(), "../shared is not there")


def needs_perfetto(*programs):
    missing = [name for name in programs if not (PERFETTO / name).exists()]
    return unittest.skipIf(missing, f"PERFETTO_BIN names no folder with {', '.join(missing)}")


def sql(database, statement, *parameters):
    """The rows of a query, through stock SQLite."""
    with contextlib.closing(sqlite3.connect(database)) as db:
        return db.execute(statement, parameters).fetchall()


class Case(unittest.TestCase):
    """Each test has its own folder, HOME and cache, and none of the user's device settings."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="heaplapse-")
        self.addCleanup(folder.cleanup)
        self.dir = Path(folder.name).resolve()
        self.home = self.dir / "home"
        self.home.mkdir()
        kept = ("PATH", "LD_LIBRARY_PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS")
        self.env = {name: os.environ[name] for name in kept if name in os.environ}
        self.env.update(
            HOME=str(self.home),
            TMPDIR=str(self.home),
            XDG_CACHE_HOME=str(self.home / "cache"),
            XDG_RUNTIME_DIR=str(self.home),
            ADB_SERVER_SOCKET=f"localfilesystem:{self.home}/no-adb-server",
            ADB=str(self.home / "no-adb"),  # so that no server is started, to outlive the test
            ADB_USB="0", ADB_EMU="0", ADB_MDNS="0")

    def heaplapse(self, *args, exit=0, stdin=None, binary=False, env=None, **options):
        """Run the program, and check its exit code: one number, or a tuple of those allowed."""
        if isinstance(stdin, str):
            stdin = stdin.encode()
        run = subprocess.run(
            [HEAPLAPSE, *map(os.fspath, args)], input=stdin or b"", capture_output=True,
            cwd=self.dir, env={**self.env, **(env or {})}, timeout=TIMEOUT, **options)
        run.stderr = run.stderr.decode()
        if not binary:
            run.stdout = run.stdout.decode()
        self.assertIn(run.returncode, exit if isinstance(exit, tuple) else (exit,), run.stderr)
        return run

    def json(self, *args, **options):
        return json.loads(self.heaplapse(*args, "--format", "json", **options).stdout)

    def tool(self, *command, check=True, env=None):
        """Run any program to its end."""
        return subprocess.run(command, cwd=self.dir, env={**self.env, **(env or {})},
                              capture_output=True, text=True, timeout=TIMEOUT, check=check)

    def go(self, *args):
        """What Go prints. With an empty cache it compiles its library and pprof itself, which is
        slow, so the tests share one. Neither needs the C compiler that Go was set up for."""
        env = {"GOCACHE": str(BUILD / "go-cache"), "CGO_ENABLED": "0"}
        return self.tool("go", *args, env=env).stdout

    def start(self, *command, env=None, **options):
        """Start any program in the background. It is ended when the test is."""
        process = subprocess.Popen(
            list(map(os.fspath, command)), cwd=self.dir, env={**self.env, **(env or {})},
            **{"stdin": subprocess.DEVNULL, **options})
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def write(self, name, content):
        path = self.dir / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def ingest(self, trace, *args, exit=0):
        """The database of a trace, which is a path or bytes."""
        if isinstance(trace, bytes):
            trace = self.write("built.pftrace", trace)
        database = self.dir / f"{Path(trace).stem}.db"
        self.heaplapse("ingest", trace, "-o", database, *args, exit=exit)
        return database
