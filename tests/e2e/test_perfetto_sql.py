"""Queries written for Perfetto: known answers, and the real trace processor's where it is there."""
import csv
import gzip
import io
import re
import textwrap
import unittest

import tracegen as gen
from graphs import read_pprof
from harness import DATA, PERFETTO, Case, needs_perfetto
from tracegen import SECOND

CHECKOUT = next((folder for folder in PERFETTO.resolve().parents if (folder / "ai").is_dir()), None)
DIAMOND = """(SELECT column1 AS source_node_id, column2 AS dest_node_id
             FROM (VALUES (1, 2), (1, 3), (2, 4), (3, 4), (4, 5)))"""
NUMBERS = "CREATE PERFETTO TABLE t(n LONG, s STRING) AS SELECT 1 n, 'a' s UNION SELECT 2, 'b';"

# A script, and its rows as CSV with a bar between them.
ANSWERS = [
    (NUMBERS + "CREATE OR REPLACE PERFETTO TABLE t AS SELECT n * 2 AS n FROM t;"
     "CREATE OR REPLACE PERFETTO TABLE t AS SELECT n + 1 AS n FROM t; SELECT n FROM t", "3|5"),
    ("CREATE OR REPLACE PERFETTO VIEW v AS SELECT 1 AS n; create or replace perfetto view v("
     "-- a comment, with a ; in it\n n JOINID(process.id)) AS SELECT 2 AS n; SELECT * FROM v", "2"),
    (NUMBERS + "CREATE PERFETTO INDEX i ON t(n, s); CREATE OR REPLACE PERFETTO INDEX i ON t(s);"
     "DROP PERFETTO INDEX i ON t; SELECT n FROM t WHERE s = 'b'", "2"),
    ("CREATE PERFETTO FUNCTION f(a LONG, b LONG) RETURNS LONG AS SELECT $b - $a;"
     "CREATE OR REPLACE PERFETTO FUNCTION g() RETURNS STRING AS SELECT '$a;' || f(1, f(2, 9));"
     "SELECT g()", "$a;6"),
    (NUMBERS + "CREATE PERFETTO FUNCTION from_(least LONG) RETURNS TABLE(n LONG, s STRING) AS"
     " SELECT n, s FROM t WHERE n >= $least;"
     "SELECT t.n, f.s FROM t JOIN from_(t.n) f ORDER BY 1, 2", "1,a|1,b|2,b"),
    (NUMBERS + "CREATE PERFETTO MACRO twice(x Expr) RETURNS Expr AS ($x) * 2; CREATE PERFETTO MACRO"
     " top(rows TableOrSubquery) RETURNS TableOrSubquery AS (SELECT twice!(max(n)) n FROM $rows);"
     "SELECT cast_string!(twice!(n)), 'twice!(n)' FROM top!((SELECT n FROM top!(t)))",
     "16,twice!(n)"),
    (f"INCLUDE PERFETTO MODULE graphs.search; SELECT * FROM graph_reachable_bfs!({DIAMOND},"
     " (SELECT 2 AS node_id)) WHERE node_id > 2", "4,2|5,4"),
    (f"INCLUDE PERFETTO MODULE graphs.search; SELECT node_id FROM graph_reachable_dfs!({DIAMOND},"
     " (SELECT 1 AS node_id))", "1|2|4|5|3"),
    (f"INCLUDE PERFETTO MODULE graphs.scan; SELECT path FROM _graph_scan!({DIAMOND},"
     " (SELECT 1 AS id, 'x' AS path), (path), (SELECT id, path || id AS path FROM $table))"
     " WHERE id = 5 ORDER BY 1", "x245|x345"),
    (f"INCLUDE PERFETTO MODULE graphs.scan; SELECT id, n FROM _graph_aggregating_scan!({DIAMOND},"
     " (SELECT 1 AS id, 1 AS n), (n), (SELECT id, sum(n) AS n FROM $table GROUP BY id)) ORDER BY 1",
     "1,1|2,1|3,1|4,2|5,2"),
    ("INCLUDE PERFETTO MODULE android.memory.heap_graph.class_relationship;"
     "SELECT name, ancestor_class_name FROM android_heap_graph_class_find_descendants!("
     " (SELECT id FROM heap_graph_class WHERE name = 'a.Base')) JOIN heap_graph_class USING (id)",
     "a.Base,a.Base"),
    ("SELECT name, depth, size, cumulative_size, cumulative_alloc_size"
     " FROM experimental_flamegraph("
     f"'native', {2 * SECOND}, NULL, (SELECT upid FROM process WHERE pid = 7), NULL, 'ADD')"
     " ORDER BY depth", "main,0,0,8192,12288|_ZN5Cache3addEv,1,8192,8192,12288"),
    ("SELECT name, count, cumulative_size FROM experimental_flamegraph("
     f"'graph', {SECOND}, NULL, (SELECT upid FROM process WHERE pid = 7), NULL, NULL)"
     " ORDER BY depth", "a.Base [ROOT_JNI_GLOBAL],1,96|a.Image,2,80"),
    ("SELECT f.name FROM experimental_ancestor_stack_profile_callsite((SELECT id FROM"
     " stack_profile_callsite WHERE depth = 2)) JOIN stack_profile_frame f ON f.id = frame_id"
     " ORDER BY depth", "main|draw"),
    ("INCLUDE PERFETTO MODULE android.memory.heap_profile.callstacks;"
     "SELECT name, self_size FROM _android_heap_profile_callstacks_for_allocations!((SELECT *,"
     " size AS alloc_size, count AS alloc_count FROM heap_profile_allocation)) ORDER BY 1",
     "Cache::add(),8192|draw,0|main,0|paint,4096"),
    ("INCLUDE PERFETTO MODULE callstacks.stack_profile; CREATE PERFETTO TABLE t AS SELECT * FROM"
     " _callstacks_for_callsites!((SELECT DISTINCT callsite_id FROM heap_profile_allocation));"
     "SELECT name, cumulative_count FROM _callstacks_self_to_cumulative!(t) JOIN t USING (id)"
     " ORDER BY 1", "Cache::add(),1|draw,1|main,2|paint,1"),
    ("INCLUDE PERFETTO MODULE android.memory.memory_breakdown;"
     "SELECT ts / 1000000000, dur / 1000000000, CAST(value AS INT), bucket"
     " FROM android_process_memory_intervals_by_oom_bucket"
     " WHERE memory_track_name = 'mem.rss.anon' ORDER BY 1",
     "1,1,1024,unknown|2,2,1024,unknown|4,1,1024,unknown|5,1,2048,unknown"),
    ("SELECT demangle('_ZN1a1bEi'), demangle('main') IS NULL, demangle(NULL) IS NULL",
     "a::b(int),1,1"),
    (r"SELECT 'libc.so' REGEXP '^lib\w+\.so$', 'b^a' REGEXP '^a', '' REGEXP 'x*', 'abc' REGEXP 'b'",
     "1,0,1,1"),
    ("SELECT str_split('a::b::c', '::', 1), str_split('a', ':', 1) IS NULL", "b,1"),
    ("INCLUDE PERFETTO MODULE time.conversion;"
     "SELECT time_to_s(trace_end()), trace_end() - trace_start() = trace_dur()", "6,1"),
]


def recording():
    native, java = gen.Heapprofd(), gen.JavaHeap()
    java.add("a.Base", root=1, fields={f"a.Base.{n}": java.add("a.Image", 40) for n in "xy"})
    add, paint = ("main", "_ZN5Cache3addEv"), ("main", "draw", "paint")
    return (gen.clocks() + gen.process(7, "com.example.app") + java.dump(7, SECOND)
            + native.dump(7, SECOND, {add: (4096, 0), paint: (4096, 0)})
            + native.dump(7, 2 * SECOND, {add: (12288, 4096), paint: (4096, 0)})
            + b"".join(gen.memory(7, n * SECOND, 1 + n // 5) for n in range(1, 7)))


class PerfettoCase(Case):
    def setUp(self):
        super().setUp()
        self.trace = self.write("t.pftrace", recording())

    def our_table(self, script, trace=None):
        run = self.heaplapse("query", trace or self.trace, "--format", "csv", stdin=script)
        return list(csv.reader(io.StringIO(run.stdout)))

    def ours(self, script, trace=None):
        return self.our_table(script, trace)[1:]


class Answers(PerfettoCase):
    def test_each_is_known(self):
        for script, answer in ANSWERS:
            with self.subTest(script):
                self.assertEqual("|".join(map(",".join, self.ours(script))), answer)

    def test_the_heaviest_stack_s_ancestors(self):
        self.assertEqual(self.ours("""
            INCLUDE PERFETTO MODULE graphs.hierarchy;
            SELECT count(*) FROM _tree_reachable_ancestors_or_self!(
              (SELECT id, parent_id FROM android_heap_profile_summary_tree),
              (SELECT id FROM android_heap_profile_summary_tree ORDER BY self_size DESC LIMIT 1))
            """, DATA / "app-leak.pftrace"), [["11"]])

    def test_a_profile_is_a_pprof_file(self):
        (blob,), = self.ours("""SELECT EXPERIMENTAL_PROFILE(
            CAT_STACKS('all', STACK_FROM_STACK_PROFILE_CALLSITE(callsite_id)),
            'size', 'bytes', size) FROM heap_profile_allocation""")
        self.assertEqual(read_pprof(gzip.compress(bytes.fromhex(blob))), {
            ("all", "main", "Cache::add()"): 8192, ("all", "main", "draw", "paint"): 4096})

    def test_what_is_built_in_may_be_defined_again_and_indexed(self):
        self.assertEqual(self.ours("""
            CREATE PERFETTO INDEX i ON heap_graph_object(self_size);
            CREATE PERFETTO FUNCTION time_to_s(n LONG) RETURNS LONG AS SELECT 7;
            SELECT time_to_s(1)"""), [["7"]])

    def test_mistakes_are_named(self):
        loop = "(SELECT 1 AS source_node_id, 1 AS dest_node_id), (SELECT 1 AS id, 1 AS n), (n)"
        function, macro = "CREATE PERFETTO FUNCTION f(a LONG) RETURNS", "CREATE PERFETTO MACRO m()"
        for script, words in (
                (NUMBERS + "\n" + NUMBERS, "line 2: table t already exists"),
                ("CREATE PERFETTO TABLE t(\na LONG) AS SELECT cast_int!(\n1),\nwrong",
                 "line [14]: no such column: wrong"),
                ("CREATE PERFETTO TABLE t SELECT 1", "expected 'AS'"),
                ("CREATE PERFETTO THING t", "takes TABLE, VIEW"),
                ("CREATE PERFETTO INDEX i ON process(wrong)", "no such column: wrong"),
                (f"{function} LONG AS SELECT $b", r"\$b is no parameter of f"),
                (f"{function} LONG AS SELECT * FROM absent", "no such table: absent"),
                (f"{function} LONG AS SELECT f($a); SELECT f(1)", "nested over 100 deep"),
                (f"{function} LONG AS VALUES (1), (2); SELECT f(1)", "more than one row"),
                (f"{function} TABLE(n LONG) AS SELECT 1 n; SELECT * FROM f", "takes 1 argument"),
                (f"{macro} RETURNS Expr AS m!() + m!(); SELECT m!()", "does not call itself"),
                ("SELECT cast_int!(1, 2)", "takes 1 argument, not 2"),
                ("SELECT absent!(1)", "no such macro: absent"),
                ("SELECT 'a' REGEXP '(a'", "not a regular expression"),
                (f"SELECT * FROM _graph_scan!({loop}, $table)", "cycle"),
                (f"SELECT * FROM _graph_aggregating_scan!({loop}, $table)", "cycle"),
                ("SELECT * FROM experimental_flamegraph('graph', 1, NULL, 1, NULL, NULL)",
                 "found no Java dump"),
                ("INCLUDE PERFETTO MODULE android.memory.lmk", "ftrace"),
                ("SELECT ts FROM instant JOIN process_track", "ftrace"),
                ("INCLUDE PERFETTO MODULE chrome.tasks", "memory modules"),
                ("SELECT extract_arg(1, 'a')", "Perfetto's own functions")):
            with self.subTest(script):
                run = self.heaplapse("query", self.trace, stdin=script, exit=2)
                self.assertRegex(run.stderr, words)


def documented_queries():
    """The memory queries of Perfetto's docs and skills, by where they stand."""
    for path in sorted([*CHECKOUT.glob("docs/**/*.md"), *CHECKOUT.glob("ai/skills/**/*.*")]):
        text = path.read_text() if path.suffix in (".md", ".sql") else ""
        blocks = [text] if path.suffix == ".sql" else re.findall(r"```sql\n(.*?)```", text, re.S)
        for number, block in enumerate(blocks):
            if re.search(r"(?is)select.*from.*(heap_(graph|profile)|'mem\.|_rss_)", block):
                yield f"{path.name} {number}", textwrap.dedent(block)


@needs_perfetto("trace_processor_shell")
class RealTraceProcessor(PerfettoCase):
    def theirs(self, script, trace=None):
        """Its heading and rows, or None if it fails."""
        run = self.tool(PERFETTO / "trace_processor_shell", "-q", self.write("q.sql", script),
                        trace or self.trace, check=False)
        rows = list(csv.reader(io.StringIO(run.stdout.strip())))
        return None if run.returncode else [[c.replace("[NULL]", "") for c in row] for row in rows]

    def test_it_gives_the_known_answers_too(self):
        for script, answer in ANSWERS:
            with self.subTest(script):
                self.assertEqual("|".join(map(",".join, self.theirs(script)[1:])), answer)

    @unittest.skipUnless(CHECKOUT, "PERFETTO_BIN is not in a checkout of Perfetto")
    def test_the_memory_queries_of_its_docs_have_its_answers(self):
        """Ids of tree nodes are each tool's own, and ties under a LIMIT fall either way."""
        trace, compared = DATA / "app-leak.pftrace", 0
        last = "(SELECT {} FROM heap_graph_object ORDER BY graph_sample_ts DESC LIMIT 1)"
        values = {
            "$upid": last.format("upid"), "$ts": last.format("graph_sample_ts"),
            "$object_id": "(SELECT min(owner_id) FROM heap_graph_reference)",
            "$target_id": "(SELECT id FROM android_heap_profile_summary_tree"
                          " ORDER BY self_size DESC LIMIT 1)",
            "com.example.LeakySingleton": "Inbox$ThreadScreen", "com.android.systemui": "org.",
            "<owner_classname>": "Inbox$ThreadScreen$1", "<owned_classname>": "Inbox$ThreadScreen"}
        for name, query in documented_queries():
            for placeholder, value in values.items():
                query = query.replace(placeholder, value)
            query = re.sub(r"(?m)^\s*(t\.)?(parent_)?id,$|LIMIT \d\d\b", "", query)
            theirs = None if re.search("instant|PROFILE\\(", query) else self.theirs(query, trace)
            if theirs is not None:
                with self.subTest(name):
                    compared += 1
                    self.assertEqual(comparable(self.our_table(query, trace)), comparable(theirs))
        self.assertGreaterEqual(compared, 25)


def comparable(table):
    """Rows in any order, with numbers rounded, and without the ids that each tool gives out."""
    return sorted([f"{float(cell):.3f}" if re.fullmatch(r"-?\d+(\.\d+)?", cell) else cell
                   for name, cell in zip(table[0], row)
                   if name not in ("id", "upid", "track_id", "counter_id")] for row in table[1:])
