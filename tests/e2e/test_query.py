"""`query`: where its SQL comes from, how results are written, and what it will not do."""
import csv
import io
import os
import pty
import select
import signal
import subprocess

import tracegen as gen
from harness import HEAPLAPSE, TIMEOUT, Case, sql


class Query(Case):
    def setUp(self):
        super().setUp()
        heap = gen.JavaHeap()
        heap.add("a.A", root=1, fields={"a.A.b": heap.add("a.B")})
        self.trace = gen.process(7, "app") + heap.dump(7, 1) + heap.dump(7, 2)
        self.db = self.ingest(self.trace)

    def query(self, *args, **options):
        return self.heaplapse("query", self.db, *args, **options)


class Formats(Query):
    VALUES = """SELECT 'a"b,é' AS text, -12 AS n, 0.1 AS real, NULL AS "null", x'00ff' AS blob,
        '' AS e"""

    def test_table(self):
        run = self.query(
            "SELECT 'x' || char(27, 10) AS name, 5 AS size UNION ALL SELECT NULL, 12345")
        self.assertEqual(run.stdout, "name      size\nx\\x1b\\n      5\nNULL     12345\n")

    def test_csv(self):
        self.assertEqual(self.query(self.VALUES, "--format", "csv").stdout,
                         'text,n,real,null,blob,e\n"a""b,é",-12,0.1,,00ff,""\n')

    def test_json(self):
        self.assertEqual(self.json("query", self.db, self.VALUES), [
            {"text": 'a"b,é', "n": -12, "real": 0.1, "null": None, "blob": "00ff", "e": ""}])
        self.assertEqual(self.json("query", self.db, "SELECT 1 WHERE 0"), [])
        self.assertEqual(
            self.json("query", self.db, f"SELECT {2**63 - 1} a, 1e999 a, CAST(x'ff' AS TEXT) a"),
            [{"a": 2**63 - 1, "a:1": None, "a:2": "\ufffd"}])

    def test_csv_cells_cannot_turn_into_formulas(self):
        texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\tx", "\rx", "  =1"]
        cells = ", ".join(f"CAST(x'{text.encode().hex()}' AS TEXT) AS \"=h\"" for text in texts)
        out = self.query(f"SELECT {cells}, 'a;=1' AS b", "--format", "csv").stdout
        header, row = csv.reader(io.StringIO(out, newline=""))
        self.assertEqual(header[0], "'=h")
        self.assertEqual(row[:-1], ["'" + text for text in texts])
        self.assertTrue(out.endswith(',"a;=1"\n'))

    def test_a_long_table_loses_no_row(self):
        out = self.query("WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20001) "
                         "SELECT i FROM n").stdout
        self.assertEqual([int(word) for word in out.split() if word != "i"], list(range(1, 20002)))

    def test_an_output_file_appears_whole_or_not_at_all(self):
        self.query("SELECT 1; SELECT nothing", "-o", "out.csv", exit=2)
        self.assertFalse((self.dir / "out.csv").exists())
        self.query("SELECT 1 AS a", "-o", "out.csv", "--format", "csv")
        self.assertEqual((self.dir / "out.csv").read_text(), "a\n1\n")
        self.query("SELECT 1", "-o", self.db, exit=2)


class Sources(Query):
    SCRIPT = "-- é; a comment\nSELECT count(*) AS n,\n  'a;\n.b' AS text\nFROM heap_dump\n"

    def test_an_argument_a_file_and_standard_input_are_alike(self):
        expected = [{"n": 2, "text": "a;\n.b"}]
        self.assertEqual(self.json("query", self.db, self.SCRIPT), expected)
        windows = self.SCRIPT.replace("\n", "\r\n")
        for data in self.SCRIPT.encode(), windows.encode("utf-8-sig"), windows.encode("utf-16"):
            self.assertEqual(self.json("query", self.db, "-f", self.write("q.sql", data)), expected)
            self.assertEqual(self.json("query", self.db, stdin=data), expected)

    def test_no_break_spaces_are_spaces_outside_quotes(self):
        statement = "-- it's pasted\nSELECT 'a b' AS text".replace(" ", "\xa0")
        self.assertEqual(self.json("query", self.db, stdin=statement), [{"text": "a\xa0b"}])

    def test_sources_that_clash_or_are_empty(self):
        self.assertIn("empty", self.query(stdin="\n", exit=2).stderr)
        self.query("SELECT 1", "-f", self.write("q.sql", "SELECT 2"), exit=2)
        self.assertIn("both", self.heaplapse("query", "-", stdin=self.trace, exit=2).stderr)
        self.query("-f", "absent.sql", exit=3)

    def test_an_error_names_its_line_and_keeps_earlier_results(self):
        run = self.query(
            stdin="SELECT 41 + 1;\n\nSELECT *\nFROM heap_dump WHERE wrong;\nSELECT 43;", exit=2)
        self.assertRegex(run.stderr, "line [34]: no such column: wrong")
        self.assertEqual(run.stdout.split()[-1], "42")
        self.assertIn("Did you mean heap_dump?",
                      self.query("SELECT * FROM heap_dumps", exit=2).stderr)

    def test_dot_commands(self):
        tables = self.query(".tables").stdout.split()
        self.assertIn("heap_graph_object", tables)
        self.assertNotIn("_dump", tables)
        self.assertIn("CREATE VIEW heap_dump", self.query(".schema heap_dump").stdout)
        self.assertEqual(
            self.query(stdin=".mode csv\nSELECT 1 a;\n.quit\nSELECT 2;").stdout, "a\n1\n")
        self.query(".schema absent", exit=2)
        self.query(".shell ls", exit=2)


class Limits(Query):
    def test_nothing_is_written_anywhere(self):
        before = self.db.read_bytes()
        for statement in ("DELETE FROM mark", "DROP VIEW heap_dump", "CREATE TABLE t(a)", "VACUUM",
                          "PRAGMA user_version = 9", "PRAGMA journal_mode = WAL",
                          "ATTACH 'new.db' AS new", "VACUUM INTO 'copy.db'"):
            with self.subTest(statement):
                self.assertIn("reading only", self.query(statement, exit=2).stderr)
        self.assertEqual(self.db.read_bytes(), before)
        self.assertEqual(sorted(os.listdir(self.dir)), ["built.db", "built.pftrace", "home"])

    def test_perfetto_s_includes_and_tables_work(self):
        rows = self.json("query", self.db, """
            include perfetto module android.memory.heap_graph.dominator_tree;
            INCLUDE PERFETTO MODULE
                linux.memory.*; CREATE OR REPLACE PERFETTO TABLE tops AS
            SELECT * FROM heap_graph_dominator_tree WHERE idom_id IS NULL;
            SELECT count(*) AS n, 'INCLUDE PERFETTO MODULE a;' AS text FROM tops;""")
        self.assertEqual(rows, [{"n": 2, "text": "INCLUDE PERFETTO MODULE a;"}])

    def test_omitted_objects_are_told_of_when_they_matter(self):
        self.assertEqual(self.query("SELECT count(*) FROM heap_graph_object").stderr, "")
        for objects, rows, served in ("last", [0, 1], [1, 1]), ("none", [0, 0], [0, 0]):
            self.ingest(self.trace, "--objects", objects)
            question = "SELECT has_objects FROM heap_dump ORDER BY dump"
            self.assertEqual([kept for kept, in sql(self.db, question)], rows)
            self.assertEqual([row["has_objects"] for row in self.json("query", self.db, question)],
                             served)
            self.assertEqual(self.query("SELECT * FROM heap_class").stderr, "")
            for table in "heap_graph_object", "heap_graph_reference", "heap_graph_dominator_tree":
                self.assertEqual("2 of 2 Java dumps were omitted" in self.query(
                    f"SELECT count(*) FROM {table}").stderr, objects == "none")


class Prompt(Query):
    def open(self):
        self.terminal, far_end = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        self.process = self.start(HEAPLAPSE, "query", self.db, stdin=far_end, stdout=far_end,
                                  stderr=subprocess.STDOUT, env={"TERM": "vt100"})
        os.close(far_end)
        self.seen = b""
        self.expect("heaplapse> ")

    def expect(self, text):
        while text.encode() not in self.seen:
            self.assertTrue(select.select([self.terminal], [], [], TIMEOUT)[0], self.seen)
            self.seen += os.read(self.terminal, 4096)
        self.seen = self.seen.split(text.encode(), 1)[1]

    def type(self, keys, *answers):
        os.write(self.terminal, keys.encode())
        for answer in answers:
            self.expect(answer)

    def test_it_goes_on_after_errors_and_remembers_statements(self):
        self.open()
        self.type("SELECT wrong;\n", "no such column", "heaplapse> ")
        self.type("SELECT 600\n", "...> ")
        self.type("* 7;\n", "4200", "heaplapse> ")
        self.type(".quit\n")
        self.assertEqual(self.process.wait(TIMEOUT), 0)
        self.open()
        self.type("\x10\x10\n", "4200")

    def test_an_interrupt_stops_the_statement_alone(self):
        self.open()
        self.type(".mode csv\n", ".mode csv", "heaplapse> ")
        self.type("WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n;\n", "999")
        self.process.send_signal(signal.SIGINT)
        self.expect("interrupted")
        self.expect("heaplapse> ")
        self.type("SELECT 600 * 7;\n", "4200")
