"""Our databases against the recorded answers of Perfetto's trace processor."""
import subprocess
import sys

from harness import DATA, FULL, HEAPLAPSE, SHARED, Case, needs_shared


@needs_shared
class Conformance(Case):
    def test_answers_equal_the_trace_processors(self):
        run = subprocess.run(
            [sys.executable, SHARED / "tools/conformance", HEAPLAPSE, *["--big"] * FULL,
             "--except", DATA / "conformance-exceptions.txt"],
            env=self.env, capture_output=True, text=True)
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
