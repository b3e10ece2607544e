"""The per-object tables that `query` serves from the packed graphs, against their plain rows."""
import contextlib
import gzip
import json
import re
import shutil
import sqlite3
import subprocess

import seeds
import test_old_databases
from harness import BUILD, DATA, Case, full_only, sql

OBJECT, REFERENCE, DOMINATOR = (
    "heap_graph_object", "heap_graph_reference", "heap_graph_dominator_tree")
# Each table's columns that are indexed, and a column that has such ids.
KEYS = [(OBJECT, "id", f"{REFERENCE} a", "a.owned_id"),
        (OBJECT, "type_id", "heap_graph_class a", "a.id"),
        (OBJECT, "reference_set_id", f"{REFERENCE} a", "a.id"),
        (OBJECT, "graph_sample_ts", "heap_graph a", "a.ts"),
        (OBJECT, "upid", "process a", "a.upid"),
        (REFERENCE, "id", f"{OBJECT} a", "a.reference_set_id"),
        (REFERENCE, "owner_id", f"{OBJECT} a", "a.id"),
        (REFERENCE, "owned_id", f"{OBJECT} a", "a.id"),
        (REFERENCE, "reference_set_id", f"{REFERENCE} a", "a.id"),
        (DOMINATOR, "id", f"{OBJECT} a", "a.id"),
        (DOMINATOR, "idom_id", f"{OBJECT} a", "a.id")]
JOINS = [f"SELECT a.id AS source, b.* FROM {source} LEFT JOIN {table} b ON b.{key} = {value}"
         for table, key, source, value in KEYS]


def made(shape, size, dumps):
    return subprocess.check_output([BUILD / "tests/make_trace", shape, str(size), str(dumps)])


class ObjectTables(Case):
    def answers(self, database, questions):
        text = self.heaplapse("query", database, ";".join(questions), "--format=json").stdout
        results = []
        while text.strip():
            rows, end = json.JSONDecoder().raw_decode(text.lstrip())
            results.append([tuple(row.values()) for row in rows])
            text = text.lstrip()[end:]
        self.assertEqual(len(results), len(questions))
        return results

    def assert_same_as_rows(self, trace, questions):
        rows = self.ingest(trace).rename(self.dir / "rows.db")
        last = self.ingest(trace, "--objects", "last")
        for question, answer in zip(questions, self.answers(last, questions)):
            with self.subTest(question):
                self.assertEqual(sorted(answer, key=str), sorted(sql(rows, question), key=str))

    def test_every_column_and_look_up(self):
        """With garbage, bitmaps, native sizes, a map, and objects that are never defined."""
        undefined = seeds.apps.Heap()
        undefined.add("a.c", root=1, fields={"a.c.lost": 77})
        undefined.add("a.c")
        trace = (seeds.java(3) + undefined.dump(200, seeds.SECOND, 9)
                 + seeds.native_sizes_and_bitmaps())
        self.assert_same_as_rows(
            trace, [f"SELECT * FROM {table}" for table in (OBJECT, REFERENCE, DOMINATOR)] + JOINS)
        self.assertEqual(sql(self.dir / "rows.db", f"""SELECT min(self_size), max(native_size),
            count(object_data_id), min(reachable) FROM {OBJECT}"""), [(-1, 4096, 1, 0)])

    def test_keys_of_any_type_and_ranges_across_blocks_and_dumps(self):
        keys = ["NULL", "-1", "0", "16384", "19999", "20000", "40000", "7.0", "7.5", "'7'", "'x'",
                "x'07'", "9223372036854775807", "-9223372036854775808", "1e300"]
        self.assert_same_as_rows(made("heap", 20_000, 2), [
            *(f"SELECT count(*), sum(id) FROM {table} WHERE {column} IN ({', '.join(keys)})"
              for table, column, _, _ in KEYS),
            *(f"SELECT count(*), sum(id) FROM {OBJECT} WHERE id {operator} {key}"
              for operator in ("=", "<", ">=") for key in keys),
            f"SELECT * FROM {REFERENCE} WHERE id BETWEEN 16380 AND 16390",
            f"SELECT * FROM {REFERENCE} WHERE owner_id = 5 OR owned_id = 20005",
            f"SELECT id FROM {DOMINATOR} WHERE id > 19990 ORDER BY id LIMIT 20",
            f"SELECT id FROM {OBJECT} WHERE type_id IN (9, 3) ORDER BY id LIMIT 20"])

    def test_look_ups_are_indexed_on_the_right_of_a_left_join(self):
        database = self.ingest(made("heap", 1000, 2), "--objects", "last")
        plans = self.answers(database, [f"EXPLAIN QUERY PLAN {join}" for join in JOINS])
        for join, plan in zip(JOINS, plans):
            with self.subTest(join):
                step, = (row[3] for row in plan if re.search(r"\bb\b", row[3]))
                self.assertRegex(step, "VIRTUAL TABLE INDEX [1-9]")

    @full_only
    def test_answers_hold_when_the_dumps_do_not_fit_in_the_cache(self):
        database = self.ingest(made("heap", 300_000, 12), "--objects", "last")
        question = f"""SELECT count(*), sum(o.self_size), sum(d.dominated_size_bytes * (depth = 1)),
              sum(length(o.heap_type) + o.native_size + o.root_distance + o.reference_set_id),
              sum((SELECT count(*) + sum(owner_id * 0) FROM {REFERENCE} WHERE owned_id = o.id))
            FROM {OBJECT} o JOIN {DOMINATOR} d USING (id)"""
        first, second = self.answers(database, [question] * 2)
        self.assertEqual(first, second)
        self.assertEqual([first[0][:3]], sql(
            database, "SELECT sum(live_count), sum(live_bytes), sum(live_bytes) FROM heap_dump"))

    def test_damage_is_an_input_error(self):
        sound = self.ingest(made("heap", 1000, 2), "--objects", "last")
        for damage in ("UPDATE _java_block SET data = substr(data, 1, length(data) - 1)",
                       "UPDATE _java_block SET data = zeroblob(9)",
                       "UPDATE _java_block SET data = ''",
                       "DELETE FROM _java_block WHERE id = 16 << 24",
                       "UPDATE _java_graph SET object_count = 4000000000",
                       "UPDATE _java_graph SET object_count = 999",
                       "UPDATE _java_graph SET class_count = -1",
                       "DELETE FROM _java_field WHERE id > 0"):
            with self.subTest(damage):
                with contextlib.closing(sqlite3.connect(shutil.copy(sound, self.dir / "x"))) as db:
                    db.executescript(damage)
                run = self.heaplapse("query", "x", JOINS[6], exit=3)
                self.assertIn("the objects of a Java dump are damaged", run.stderr)
                self.assertIn("heaplapse ingest", run.stderr)

    def test_version_1_gives_the_rows_that_it_has_and_says_what_it_lacks(self):
        """Each file is what version 0.1.0 made of test_old_databases.recording()."""
        current = self.ingest(test_old_databases.recording())
        question = f"""SELECT o.id, o.self_size, r.field_name, d.dominated_size_bytes
            FROM {OBJECT} o JOIN {DOMINATOR} d USING (id) JOIN {REFERENCE} r ON r.owned_id = o.id
            ORDER BY 1"""
        everything = self.json("query", current, question)
        for name, rows in ("schema-1", 6), ("objects-last-1", 3), ("objects-none-1", 0):
            with self.subTest(name):
                old = self.write(name, gzip.decompress((DATA / f"{name}.db.gz").read_bytes()))
                run = self.heaplapse("query", old, question, "--format=json")
                self.assertEqual(json.loads(run.stdout), everything[6 - rows:])
                self.assertEqual("ingest it again" in run.stderr, rows < 6)
