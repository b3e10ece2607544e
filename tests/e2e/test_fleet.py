"""Many recordings in one folder."""
import json
import shutil
import xml.etree.ElementTree as XML

import dead_shapes as shapes
from android import dumps
from apps import KIB, start
from harness import ROOT, Case, full_only


def leak_of(size):
    def shape(heap):
        heap.activity_size = size
        shapes.static_field(heap)
    return shape


class Fleet(Case):
    def setUp(self):
        super().setUp()
        (self.dir / "farm/shard").mkdir(parents=True)
        for name, shape in (("a", leak_of(100 * KIB)), ("b", leak_of(900 * KIB)),
                            ("shard/c", leak_of(200 * KIB)),
                            ("shard/d", shapes.listener), ("e", None)):
            self.write(f"farm/{name}.pftrace", start() + dumps(*[shape] * 5))
        self.heaplapse("ingest", "farm/a.pftrace", "-o", "farm/a.db", "--objects", "none")
        self.write("farm/a.html", "")
        self.write("farm/logcat.txt", "")

    def lines(self, *args, **options):
        return list(map(json.loads,
                        self.heaplapse(*args, "--format", "ndjson", **options).stdout.splitlines()))

    def test_leaks_are_grouped_by_signature(self):
        result = self.json("leaks", "farm")
        self.assertEqual(result["recording_count"], 5)
        self.assertEqual(
            [(each["name"], each["recording_count"], each["median_bytes"], each["worst_bytes"],
              each["worst_input"])
             for each in result["leaks"]],
            [("dead app.Detail held by app.Tracker.screen", 3, 200 * KIB, 900 * KIB,
              "farm/b.pftrace"),
             ("dead app.Chat held by app.Bus.listeners", 1, 100 * KIB, 100 * KIB,
              "farm/shard/d.pftrace")])
        self.assertRegex(self.heaplapse("leaks", "farm").stdout,
                         r"^2 leaks in 5 recordings\n(.*\n)* +3 +200 KiB +900 KiB")

    def test_owners_are_grouped_by_name(self):
        owners = {each["name"]: each for each in self.json("top", "farm")["owners"]}
        self.assertEqual((owners["app.Home"]["recording_count"],
                          owners["app.Detail"]["worst_input"]), (5, "farm/b.pftrace"))

    def test_check_gives_the_worst_result(self):
        budgets = self.json("check", "farm", "--no-leaks", "--max=java=500KiB", "--junit=j.xml",
                            exit=1)["budgets"]
        self.assertEqual([each["summary"].split(";")[0] for each in budgets],
                         ["holds in 5 of 5 recordings", "fails in 4 of 5 recordings",
                          "fails in 1 of 5 recordings"])
        self.assertRegex(budgets[2]["causes"][0],
                         r"^farm/b.pftrace: peak .* retained by app.Detail$")
        self.assertEqual(len(XML.parse(self.dir / "j.xml").findall(".//failure")), 2)
        self.heaplapse("check", "farm", "--max=java=5MiB")

    def test_query_adds_a_column_and_keeps_the_order(self):
        statement = "SELECT class, 7 AS input FROM dead_object WHERE dump = 1"
        self.assertEqual(self.heaplapse("query", "farm", statement, "--format",
                                        "csv").stdout.splitlines(), [
            "input,class,input", "farm/a.db,app.Detail,7", "farm/b.pftrace,app.Detail,7",
            "farm/shard/c.pftrace,app.Detail,7", "farm/shard/d.pftrace,app.Chat,7"])
        self.assertEqual(self.json("query", "farm", statement),
                         self.lines("query", "farm", statement))
        self.assertEqual(self.lines("query", "farm", statement)[0],
                         {"input": "farm/a.db", "class": "app.Detail", "input:1": 7})
        for wrong in "SELECT nothing", "SELECT 1; SELECT 2":
            self.heaplapse("query", "farm", wrong, exit=2)

    def test_a_bad_file_is_named_and_stops_nothing(self):
        self.write("farm/broken.pftrace", "not a trace")
        for command in (["leaks"], ["top"], ["check", "--max=java=5MiB"]):
            run = self.heaplapse(*command, "farm", exit=5)
            self.assertIn("left out farm/broken.pftrace", run.stderr)
            self.assertRegex(run.stdout, "in 5 (of 6 )?recordings")
        self.assertEqual(len(self.lines("query", "farm", "SELECT 1", exit=5)), 5)
        self.heaplapse("check", "farm", "--no-leaks", exit=1)

    def test_an_empty_folder_passes_nothing(self):
        self.heaplapse("check", self.home, "--no-leaks", exit=5)

    def test_ndjson_has_a_row_for_each_recording(self):
        self.assertEqual([(row["input"], row["bytes"])
                          for row in self.lines("leaks", "farm/shard")],
                         [("farm/shard/c.pftrace", 200 * KIB), ("farm/shard/d.pftrace", 100 * KIB)])
        self.assertEqual([row["outcome"] for row in self.lines("check", "farm/e.pftrace",
                                                               "--no-leaks")], ["pass"] * 2)

    @full_only
    def test_duckdb_sums_the_parts_to_the_same(self):
        if not shutil.which("duckdb"):
            self.skipTest("duckdb is not on PATH")
        (self.dir / "farm/shard").rename(self.dir / "other")
        for part in "farm", "other":
            self.write(f"{part}.ndjson", self.heaplapse("leaks", part, "--format", "ndjson").stdout)
        (self.dir / "other").rename(self.dir / "farm/shard")
        statement = (ROOT / "docs/many-recordings.md").read_text().split("```duckdb\n")[1].split(
            "```")[0]
        summed = json.loads(self.tool("duckdb", "-json", "-c", statement).stdout)
        self.assertEqual([[row[key] for key in ("signature", "recording_count", "median_bytes",
                                                "worst_bytes")] for row in summed],
                         [[row[key] for key in ("signature", "recording_count", "median_bytes",
                                                "worst_bytes")]
                          for row in self.json("leaks", "farm")["leaks"]])
