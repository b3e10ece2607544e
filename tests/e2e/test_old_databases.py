"""data/schema-N.db.gz is what version N made of `recording()`. Every later version must read it.

To keep a new version's, run this in tests/e2e:

    python3 test_old_databases.py | heaplapse ingest - -o schema-N.db && gzip -9n schema-N.db
"""
import gzip
import sys

import tracegen as gen
from harness import DATA, Case, sql
from tracegen import SECOND


def recording():
    """In each of three dumps, a native stack gains 4,096 bytes and a screen gains an image."""
    native, java = gen.Heapprofd(), gen.JavaHeap()
    holder = java.add("com.example.Screen", root=1)
    trace = gen.clocks() + gen.process(7, "com.example.app") + gen.mark("start", 1)
    for n in 1, 2, 3:
        java.link(holder, f"com.example.Screen.image{n}", java.add("com.example.Image", 40))
        trace += (native.dump(7, n * SECOND, {("main", "_ZN5Cache3addEv"): (4096 * n, 0)})
                  + java.dump(7, n * SECOND) + gen.memory(7, n * SECOND, 1000 * n))
    return trace


def columns(database):
    return set(sql(database, """SELECT t.name, c.name
        FROM sqlite_master t, pragma_table_info(t.name) c
        WHERE t.name NOT GLOB '_*' AND t.name NOT GLOB 'sqlite_*'"""))


class OldDatabases(Case):
    def setUp(self):
        super().setUp()
        self.kept = {int(path.name[7:-6]): self.write(path.stem, gzip.decompress(path.read_bytes()))
                     for path in DATA.glob("schema-*.db.gz")}
        self.current = self.ingest(recording())

    def test_one_is_kept_of_each_version(self):
        version, = sql(self.current, "PRAGMA user_version")[0]
        self.assertEqual(sorted(self.kept), list(range(1, version + 1)))
        for number, database in self.kept.items():
            self.assertEqual(sql(database, "PRAGMA user_version"), [(number,)])

    def test_no_table_or_column_goes_away(self):
        for database in self.kept.values():
            self.assertEqual(columns(database) - columns(self.current), set())

    def test_commands_give_the_known_answers(self):
        for database in *self.kept.values(), self.current:
            process, = self.json("info", database)["processes"]
            self.assertEqual(
                {h["heap"]: [dump["size_bytes"] for dump in h["dumps"]] for h in process["heaps"]},
                {"native": [4096, 8192, 12288], "java": [56, 96, 136]})
            self.assertEqual(self.heaplapse("flame", database, "--format", "folded").stdout,
                             "main;Cache::add 12288\n")
            holders = self.heaplapse("why", database, "com.example.Image").stdout
            self.assertIn("Screen.image3", holders)
            objects = self.json("query", database, "SELECT count(*) AS n FROM heap_graph_object")
            self.assertEqual(objects, [{"n": 9}])
            self.heaplapse("report", database, "-o", "report.html")


if __name__ == "__main__":
    sys.stdout.buffer.write(recording())
