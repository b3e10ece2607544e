"""Our databases against the recorded answers of Perfetto's trace processor."""
import collections
import gzip
import json
import re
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

    def test_answers_about_objects_hold_through_query(self):
        """The test above reads plain rows. Here each trace goes to the cache, which has none."""
        text = (SHARED / "conformance/queries.sql").read_text()
        queries = {name: query
                   for name, query in re.findall(r"-- query: (\w+)(?: big)?\n(.*?);\n", text, re.S)
                   if re.search(r"heap_graph_(object|reference|dominator_tree)\b", query)}
        compared = 0
        for path in sorted(SHARED.glob("**/expected/*.json.gz")):
            expected = json.loads(gzip.decompress(path.read_bytes()))
            if not expected["answers"].get("java_objects") or (expected["big"] and not FULL):
                continue
            for name in queries.keys() & expected["answers"].keys():
                with self.subTest(trace=expected["trace"], query=name):
                    rows = self.json("query", SHARED / expected["trace"], queries[name],
                                     exit=(0, 5))
                    self.assertEqual(collections.Counter(tuple(row.values()) for row in rows),
                                     collections.Counter(map(tuple, expected["answers"][name])))
                    compared += 1
        self.assertGreater(compared, 50)
