"""A database is not trusted: each command ends with a result or a clear error."""
import contextlib
import os
import random
import re
import resource
import shutil
import sqlite3
import subprocess

import seeds
from harness import FULL, HEAPLAPSE, TIMEOUT, Case, sql

CASES = int(os.environ.get("HEAPLAPSE_DAMAGE_CASES", 1000 if FULL else 8))
FIRST_CASE = int(os.environ.get("HEAPLAPSE_DAMAGE_FIRST", 0))
CPU_SECONDS = 60

COMMANDS = [
    "info DB", "info DB --format json", "leaks DB", "leaks DB --format json", "why DB a.b",
    "check DB --no-leaks --max java=1KiB --max native=1KiB", "report DB -o page.html",
    "flame DB --heap native --format svg", "flame DB --heap native --all -o all --format pprof",
    "flame DB --heap java --metric retained --format speedscope",
    "flame DB --metric samples --format table", "diff DB --heap java --format json",
    "diff DB --heap native --range lap..last --format folded",
    "query DB SELECT(count(*))FROM(heap_dump)"]

VALUES = ["NULL", "-1", "0", "1", "{column} + 1", "rowid", "rowid + 1", "rowid - 1", "-{column}",
          "2147483647", "4294967294", "4294967295", "9223372036854775807", "-9223372036854775808",
          "9e999", "'text'", "''", "x'ff00fe'", "printf('%.70000c', 'x')"]


# Each with a command, its exit code and its message.
DAMAGES = [
    ("UPDATE stack_profile_callsite SET parent_id = id", "flame DB --heap native", 3, "damaged"),
    ("UPDATE java_tree_node SET parent_id = 1e6", "flame DB --heap java --metric retained", 3,
     "damaged"),
    ("UPDATE stack_profile_callsite SET parent_id = id", "info DB", 0, ""),
    ("DELETE FROM mark", "diff DB --heap native --range lap..last", 2, "no dump, mark or time"),
    ("DELETE FROM _dump", "top DB", 5, "no dump"),
    ("DELETE FROM _dump", "flame DB --heap java", 5, "no java heap"),
    ("DELETE FROM _dump", "info DB", 0, "")]


def exit_code_for(command, said, folder):
    """The one code that goes with what a command has said. Any other error has none."""
    if error := re.search("^error: (.*)", said, re.M):
        return next((code for code, words in (
            (3, "database is damaged|cannot read the database|add up to more than"),
            (2, "there is no dump, mark or time|several processes|more than one process|"
                "has no metric|nothing to compare"),
            (5, "was recorded|no heap dumps|too few dumps|no whole dump|knows no class|is partial"))
            if re.search(words, error[1])), None)
    if command.startswith("check"):
        return 1 if re.search("^FAIL", said, re.M) else 5 if "inconclusive" in said.lower() else 0
    if counts := re.search(r"graph of (?:each of )?(\d+) dump.*\n.*left out (\d+) partial", said):
        last = int(counts[1]) + int(counts[2])
        return 0 if any(folder.glob(f"all/dump-*{last}.*")) else 5
    return 0


def limit_cpu():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def without_constraints(table):
    return (f"PRAGMA legacy_alter_table = ON; CREATE TABLE copy AS SELECT * FROM {table};"
            f"DROP TABLE {table}; ALTER TABLE copy RENAME TO {table};")


class DamagedDatabases(Case):
    def setUp(self):
        super().setUp()
        self.sound = self.ingest(seeds.everything(), "--objects", "none")

    def damaged(self, script):
        path = shutil.copy(self.sound, self.dir / "DB")
        with contextlib.closing(sqlite3.connect(path)) as db:
            db.executescript("PRAGMA synchronous = OFF;" + script)

    def run_command(self, command):
        run = subprocess.run([HEAPLAPSE, *command.split()], cwd=self.dir, env=self.env,
                             capture_output=True, timeout=TIMEOUT, preexec_fn=limit_cpu)
        message = run.stderr.decode(errors="replace")
        if "Sanitizer" in message or "runtime error" in message or "out of memory" in message:
            self.fail(f"{command}: {message[:2000]}")
        said = f"{message}\n{run.stdout.decode(errors='replace')}"
        self.assertEqual(run.returncode, exit_code_for(command, said, self.dir),
                         f"{command}: {said[:2000]}")
        return run.returncode, message

    def test_every_command_works_before_the_damage(self):
        self.damaged("")
        for command in COMMANDS:
            code, message = self.run_command(command)
            self.assertEqual(code, 1 if command.startswith("check") else 0, f"{command}: {message}")

    def test_rows_with_wrong_ids_circles_nulls_types_and_sizes(self):
        tables = [name for name, in sql(self.sound, "SELECT name FROM sqlite_master "
                                        "WHERE type = 'table' AND name NOT LIKE 'sqlite%'")]
        columns = [(table, f'"{column[1]}"') for table in tables
                   if sql(self.sound, f"SELECT 1 FROM {table} LIMIT 1")
                   for column in sql(self.sound, f"PRAGMA table_info({table})")]

        def damage(rng):
            table, column = rng.choice(columns)
            rows = rng.choice(["1", "rowid = 1", "rowid % 2", "rowid % 3 = 2",
                               f"rowid = (SELECT max(rowid) FROM {table})"])
            change = rng.choices(
                [f"UPDATE {table} SET {column} = {rng.choice(VALUES).format(column=column)}",
                 f"DELETE FROM {table}", f"INSERT INTO {table} SELECT * FROM {table}"], [12, 1, 1])
            return table, f"{change[0]} WHERE {rows};"

        for case in range(FIRST_CASE, FIRST_CASE + CASES):
            rng = random.Random(case)
            changes = [damage(rng) for _ in range(rng.choice([2, 6, 12]))]
            with self.subTest(case=case, changes=[change for _, change in changes]):
                self.damaged("".join(without_constraints(table) + change
                                     for table, change in changes))
                for command in COMMANDS:
                    self.run_command(command)

    def test_damage_with_a_known_answer(self):
        for script, command, code, words in DAMAGES:
            with self.subTest(script=script, command=command):
                table = re.search(r"(UPDATE|FROM) (\w+)", script)[2]
                self.damaged(without_constraints(table) + script)
                self.assertIn(words, self.heaplapse(*command.split(), exit=code).stderr)

    def test_a_missing_table_or_column_is_an_input_error(self):
        for script in ("DROP TABLE _dump", "ALTER TABLE problem DROP COLUMN cause"):
            self.damaged(script)
            self.assertIn("cannot read the database", self.heaplapse("leaks", "DB", exit=3).stderr)

    def test_a_view_that_never_ends_is_given_up(self):
        tables = ["problem", "_dump", "_process", "mark", "stack_profile_callsite", "_counter",
                  "stack_function", "heap_stack_change", "java_tree_node", "java_path_size"]
        for table in tables if FULL else tables[:1]:
            for rows in ("n < 0", "1") if FULL else ("n < 0",):
                self.damaged(
                    f"PRAGMA legacy_alter_table = ON; ALTER TABLE {table} RENAME TO once;"
                    f"CREATE VIEW {table} AS WITH RECURSIVE ever(n) AS (SELECT 1 UNION ALL "
                    f"SELECT n + 1 FROM ever) SELECT once.* FROM ever CROSS JOIN once WHERE {rows}"
                    + "; INSERT INTO once(severity, code, cause) VALUES ('note', 'a', 'b')"
                    * (table == "problem"))
                with self.subTest(table=table, rows=rows):
                    code, message = self.run_command("report DB -o page.html")
                    self.assertEqual(code, 3)
                    self.assertIn("database", message)
