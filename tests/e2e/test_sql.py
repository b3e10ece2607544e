"""The database as stock SQLite sees it: the recipes, the documented schema, and the indexes."""
import random
import re
import shutil
import subprocess
import tempfile
import unittest
from collections import Counter
from pathlib import Path

import tracegen as gen
from harness import DATA, HEAPLAPSE, ROOT, TIMEOUT, Case, sql

RECIPES = dict(
    re.findall(r"### (.*?)\n.*?```sql\n(.*?)```", (ROOT / "docs/sql.md").read_text(), re.S))


def ingest(trace, database):
    subprocess.run([HEAPLAPSE, "ingest", "-", "-o", database], input=trace, check=True,
                   capture_output=True, timeout=TIMEOUT)


def setUpModule():
    """app-leak, with marks just before native dumps 5 and 20."""
    global DATABASE
    folder = tempfile.TemporaryDirectory(prefix="heaplapse-")
    unittest.addModuleCleanup(folder.cleanup)
    DATABASE = Path(folder.name, "run.db")
    ingest((DATA / "gallery-leak.pftrace").read_bytes(), DATABASE)
    times = sql(DATABASE, "SELECT ts - 1 FROM heap_dump WHERE dump IN (5, 20) ORDER BY dump")
    marks = gen.mark("before", times[0][0]) + gen.mark("after", times[1][0])
    ingest((DATA / "app-leak.pftrace").read_bytes() + marks, DATABASE)


@unittest.skipUnless(shutil.which("sqlite3"), "the sqlite3 shell is not installed")
class Recipes(Case):
    def run_recipe(self, title):
        run = subprocess.run(["sqlite3", "-batch", "-bail", "-tabs", DATABASE],
                             input=RECIPES[title], capture_output=True, text=True, env=self.env,
                             timeout=TIMEOUT)
        self.assertEqual((run.returncode, run.stderr), (0, ""))
        return [[int(cell) if re.fullmatch(r"-?\d+", cell) else cell for cell in line.split("\t")]
                for line in run.stdout.splitlines()]

    def test_each_gives_what_the_recorded_programs_are_known_to_do(self):
        leak_per_dump, spike, screen = 2 * 320 * 1024, 40 * 2**20, "Inbox$ThreadScreen"
        checks = {
            "Live native bytes at the end": lambda rows: rows == [[21, 35247472]],
            "Bytes under a function":
                lambda rows: 0.95 < (rows[19][1] - rows[0][1]) / (19 * leak_per_dump) < 1.05,
            "Reachable Java bytes per dump":
                lambda rows: len(rows) == 6 and all(a[1] < b[1] for a, b in zip(rows, rows[1:])),
            "Growth under a library between two marks":
                lambda rows: 0.95 < rows[0][0] / (15 * leak_per_dump) < 1.05,
            "Who holds a class in dump 3":
                lambda rows: rows[0][0] == 9 and "Inbox$EventBus.listeners" in rows[0][2],
            "The heaviest native stacks of a dump":
                lambda rows: sum(size for size, stack in rows if "Exporter" in stack) == spike,
            "The stacks that allocated most, freed or not":
                lambda rows: "Decoder::decode" in rows[0][1],
            "Classes that grew between two dumps": lambda rows: [screen, 12] in rows,
            "Who owns most": lambda rows: rows[0][:2] == ["Inbox$Message.body", 1800],
            "Owners that grew between two dumps": lambda rows: rows[0][0] == "Inbox$Message.body",
            "Who points at an object": lambda rows: f"{screen}$1.this$0" in [r[2] for r in rows],
            "What an object dominates": lambda rows: rows[0][1] == "java.util.LinkedList",
            "The native heap beside RSS":
                lambda rows: len(rows) >= 20 and rows[9][2] - rows[7][2] > 0.9 * spike,
            "Whether the data is whole": lambda rows: {row[0] for row in rows} == {"note"},
        }
        self.assertEqual(list(checks), list(RECIPES))
        for title, check in checks.items():
            with self.subTest(title):
                rows = self.run_recipe(title)
                self.assertTrue(check(rows), rows)


class Schema(Case):
    def test_the_page_lists_every_table_with_its_columns(self):
        page = (ROOT / "docs/schema.md").read_text()
        documented = dict(re.findall(r"^\| `(\w+)` \| (.*?) \|", page, re.M))
        public = sql(DATABASE, "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
                     " AND name NOT GLOB '_*' AND name NOT GLOB 'sqlite_*'")
        for table in {name for name, in public} | set(documented):
            columns = [row[1] for row in sql(DATABASE, f"PRAGMA table_info({table})")]
            if table == "heap_dump":
                described = ", ".join(re.findall(r"^\| ([a-z_, ]+) \|", page, re.M))
                self.assertEqual(sorted(described.split(", ")), sorted(columns))
            else:
                self.assertEqual(documented.get(table), ", ".join(columns), table)

    def test_query_can_read_every_table(self):
        tables = [row["name"] for row in self.json("query", DATABASE, ".tables")]
        script = "".join(f"SELECT '{table}' AS name, * FROM {table} LIMIT 1;" for table in tables)
        self.assertIn("heap_function", self.heaplapse("query", DATABASE, script).stdout)

    def test_the_file_is_sound(self):
        self.assertEqual(sql(DATABASE, "PRAGMA integrity_check"), [("ok",)])
        self.assertEqual(sql(DATABASE, "PRAGMA application_id"), [(0x484c4150,)])

    def test_questions_about_one_object_or_dump_scan_no_large_table(self):
        for statement in (
                "SELECT * FROM heap_graph_reference WHERE owned_id = 5",
                "SELECT * FROM heap_graph_reference WHERE owner_id = 5",
                "SELECT * FROM heap_graph_reference WHERE reference_set_id = 5",
                "SELECT * FROM heap_graph_dominator_tree WHERE idom_id = 5",
                "SELECT * FROM heap_graph_object WHERE upid = 2 AND graph_sample_ts = 5",
                "SELECT * FROM heap_graph_object WHERE graph_sample_ts = 5 AND type_id = 5",
                "SELECT * FROM heap_stack_change WHERE dump_id = 5",
                "SELECT * FROM counter WHERE track_id = 5 AND ts < 5"):
            with self.subTest(statement):
                plan = [row[3] for row in sql(DATABASE, f"EXPLAIN QUERY PLAN {statement}")]
                tables = "o|r|head|_object|_reference|_counter|heap_stack_change"
                large = [step for step in plan if re.match(rf"\w+ (TABLE )?({tables})\b", step)]
                self.assertTrue(large, plan)
                for step in large:
                    self.assertRegex(step, r"^SEARCH .* USING (?!AUTOMATIC)")


class PerfettoQueries(Case):
    def test_its_tables_agree_with_ours(self):
        rows = self.json("query", DATABASE, """
            INCLUDE PERFETTO MODULE android.memory.heap_profile.summary_tree;
            INCLUDE PERFETTO MODULE android.memory.heap_graph.heap_graph_class_aggregation;
            SELECT (SELECT sum(size) FROM heap_profile_allocation) AS live,
              (SELECT sum(self_alloc_size) FROM android_heap_profile_summary_tree) AS allocated,
              (SELECT max(reachable_obj_count) FROM android_heap_graph_class_aggregation
               WHERE type_name = 'Inbox$ThreadScreen') AS screens,
              (SELECT sum(self_size) FROM heap_graph_object WHERE reachable) =
              (SELECT sum(live_bytes) FROM heap_dump WHERE heap = 'java') AS same""")
        self.assertEqual(
            rows, [{"live": 35247472, "allocated": 841179600, "screens": 18, "same": 1}])


class BytesUnderFunctions(Case):
    def test_each_stack_counts_once_in_random_recursive_trees(self):
        rng = random.Random(1)
        stacks = {tuple(rng.choices("abcdef", k=rng.randint(1, 9))) for _ in range(200)}
        totals = dict.fromkeys(sorted(stacks), (0, 0))
        native, trace, expected, heaps = gen.Heapprofd(), gen.clocks(), Counter(), Counter()
        for dump in range(1, 6):
            for stack, (allocated, freed) in totals.items():
                allocated += 4096 * rng.choice((0, 0, 1, 3))
                totals[stack] = allocated, freed = allocated, rng.choice((freed, freed, allocated))
                heaps[dump] += allocated - freed
                expected.update({(dump, function): allocated - freed for function in stack})
            trace += native.dump(7, dump * gen.SECOND, totals)
        database = self.ingest(trace)
        rows = sql(database, "SELECT dump, function, live_bytes FROM heap_function")
        self.assertCountEqual(rows, [(*key, size) for key, size in expected.items() if size])
        self.assertCountEqual(sql(database, "SELECT dump, live_bytes FROM heap_library"),
                              heaps.items())
