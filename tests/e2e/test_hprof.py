"""HPROF heap dumps as the input of every command."""
import base64
import csv
import gzip
import re
import stat
import struct
import zipfile
import zlib

import dead_shapes as shapes
import hprof
from android import ACTIVITY, FRAGMENT, REFERENT, THREAD_OBJECT, heap_with
from apps import MIB, start
from harness import PERFETTO, SHARED, Case, needs_perfetto, needs_shared, sql

SECRET = "hunter2-token"
OBJECTS = """SELECT c.name, count(*) AS n, sum(self_size) AS bytes, sum(native_size) AS native,
    sum(reachable) AS reachable FROM heap_graph_object o JOIN heap_graph_class c ON c.id = type_id
    WHERE c.name NOT LIKE 'java.lang.Class<%' GROUP BY 1 ORDER BY 1"""
FIELDS = """SELECT field_name, field_type, coalesce(bool_value, byte_value, char_value, short_value,
    int_value, long_value, float_value, double_value) AS value
    FROM heap_graph_object o JOIN heap_graph_object_data d ON d.id = o.object_data_id
    JOIN heap_graph_primitive USING (field_set_id) WHERE field_name LIKE 'app.%' ORDER BY 1"""
STRINGS = "SELECT value_string FROM heap_graph_object_data WHERE value_string != '' ORDER BY 1"
ARRAYS = """SELECT array_element_type AS type, array_element_count AS n,
    count(DISTINCT array_data_hash) AS kinds FROM heap_graph_object_data
    WHERE array_element_type = 'int' GROUP BY 1, 2"""
VALUES = [("app.User.age", "int", -7), ("app.User.b", "byte", -2), ("app.User.c", "char", 233),
          ("app.User.d", "double", 0.1), ("app.User.f", "float", 1.5),
          ("app.User.id", "long", 2**60), ("app.User.ok", "boolean", 1),
          ("app.User.s", "short", -300)]
IN_TABLES = [(name, kind, value % 256 if kind == "byte" else value) for name, kind, value in VALUES]


def with_values(heap):
    numbers = [heap.add("int[]", 24) for _ in range(3)]
    for array, last in zip(numbers, (3, 3, 4)):
        heap.contents[array] = struct.pack(">3i", 1, -2, last)
    user = heap.add("app.User", 56, {"app.User.token": hprof.string(heap, SECRET),
                                     "app.User.name": hprof.string(heap, "Zoë 😀"),
                                     "app.User.numbers": heap.array_list(numbers)})
    heap.values[user] = {name: (kind, value) for name, kind, value in VALUES}
    heap.static("app.Session.user", user)


class HprofCase(Case):
    def dump(self, *course, name="app.hprof", **options):
        return self.write(name, hprof.write(heap_with(*course), **options))

    def rows(self, path, statement, *args, **options):
        return [tuple(row.values())
                for row in self.json("query", path, statement, *args, **options)]

    def leaks(self, path, *args):
        return {leak["class"]: set(leak["holders"])
                for leak in self.json("leaks", path, *args)["dead"]
                if leak["blame"] == "app"}


class Dialects(HprofCase):
    def test_each_gives_the_leaks_of_a_perfetto_graph(self):
        course = shapes.LEAKS + shapes.HARMLESS + shapes.NOT_THE_APPS
        for dialect in hprof.DIALECTS:
            with self.subTest(dialect):
                self.assertEqual(self.leaks(self.dump(*course, dialect=dialect)),
                                 dict(leak(heap_with()) for leak in shapes.LEAKS))

    def test_sizes_are_those_of_a_perfetto_graph(self):
        def shape(heap):
            heap.static("app.Cache.label", hprof.string(heap, "twelve chars"))
            heap.static("app.Cache.cover", heap.bitmap(3 * MIB))
            heap.static("app.Cache.data", heap.thing("app.Blob"))
            heap.thing("app.Garbage")
        trace = self.write("twin.pftrace", start() + heap_with(shape).dump(100, 1))
        ours, twin = ([row for row in self.rows(path, OBJECTS) if not row[0].endswith(
            ("Object[]", "Node[]"))] for path in (self.dump(shape), trace))
        self.assertEqual(ours, twin)
        self.assertIn(("android.graphics.Bitmap", 1, 16, 3 * MIB, 1), ours)

    def test_compressed_files_archives_and_pipes(self):
        data = self.dump(shapes.static_field).read_bytes()
        with zipfile.ZipFile(self.dir / "report.zip", "w") as archive:
            archive.writestr("notes.txt", "Steps to reproduce")
            archive.writestr("app.hprof", data)
        for path in self.write("app.hprof.gz", gzip.compress(data)), "report.zip":
            self.assertEqual(list(self.leaks(path)), ["app.Detail"])
        self.assertIn("app.Detail", self.heaplapse("leaks", "-", stdin=data).stdout)

    def test_a_map_applies(self):
        path = self.dump(lambda heap: heap.static("a.b.c", heap.activity("a.d")))
        mapping = self.write("m.txt", "app.Bus -> a.b:\n    app.Chat last -> c\napp.Chat -> a.d:\n")
        self.assertEqual(self.leaks(path, "--mapping", mapping), {"app.Chat": {"app.Bus.last"}})


class Values(HprofCase):
    def test_query_and_stock_sqlite_have_them(self):
        for dialect in "art", "dalvik":
            path = self.dump(with_values, dialect=dialect)
            database = self.ingest(path)
            for ask in (lambda text: self.rows(path, text)), (lambda text: sql(database, text)):
                self.assertEqual(ask(FIELDS), IN_TABLES)
                self.assertEqual(ask(STRINGS), [("Zoë 😀",), (SECRET,)])
                self.assertEqual(ask(ARRAYS), [("int", 3, 2)])
        self.assertEqual(self.rows(path, """SELECT __intrinsic_heap_graph_array_json(array_data_id)
            AS json, hex(__intrinsic_heap_graph_array(array_data_id)) AS bytes
            FROM heap_graph_object_data WHERE array_element_type = 'int' LIMIT 1"""),
                         [("[1,-2,3]", "01000000FEFFFFFF03000000")])

    def test_a_stripped_dump_has_no_strings_and_says_so(self):
        path = self.dump(with_values, dialect="stripped")
        self.assertEqual((self.rows(path, STRINGS), self.rows(path, FIELDS)), ([], IN_TABLES))
        self.assertIn("stripped", self.heaplapse("info", path).stdout)

    def test_the_rules_use_them(self):
        def shape(heap):
            for name, is_destroyed in ("app.Gone", True), ("app.Starting", False):
                activity = heap.activity(name, launching=is_destroyed)
                heap.values[activity] = {f"{ACTIVITY}.mDestroyed": ("boolean", is_destroyed)}
                heap.static(f"{name}.self", activity)
            fragment = heap.fragment("app.Tab")
            heap.values[fragment] = {f"{FRAGMENT}.mCalled": ("boolean", True)}
            heap.static("app.Nav.tab", fragment)
            presenter = heap.add("app.Presenter")
            heap.static("app.Nav.presenter", presenter)
            watcher = heap.add("leakcanary.KeyedWeakReference", kind=9,
                               fields={REFERENT: presenter})
            heap.values[watcher] = {
                "leakcanary.KeyedWeakReference.retainedUptimeMillis": ("long", 5000)}
        self.assertEqual(set(self.leaks(self.dump(shape))),
                         {"app.Gone", "app.Tab", "app.Presenter"})

    def test_they_stay_out_of_what_is_passed_around(self):
        def shape(heap):
            heap.make("app.Worker", "java.lang.Thread", root=THREAD_OBJECT, fields={
                "java.lang.Thread.name": hprof.string(heap, SECRET),
                "app.Worker.owner": heap.activity("app.Detail")})
        path = self.dump(shape, with_values)
        self.assertIn(f"named '{SECRET}'", self.heaplapse("leaks", path).stdout)
        self.heaplapse("report", path, "-o", "r.html")
        self.heaplapse("check", path, "--no-leaks", "--junit", "j.xml", "--markdown", "m.md",
                       exit=1)
        page = b"".join(zlib.decompress(base64.b64decode(data)) for data in re.findall(
            r'octet-stream" id="\w+">([^<]*)', (self.dir / "r.html").read_text()))
        for shared in page, (self.dir / "j.xml").read_bytes(), (self.dir / "m.md").read_bytes():
            self.assertIn(b"app.Worker.owner", shared)
            self.assertNotIn(SECRET.encode(), shared)
        summary = self.ingest(self.dump(with_values), "--objects", "none")
        self.assertEqual(sql(summary, STRINGS) + sql(summary, "SELECT id FROM _java_block"), [])

    def test_only_their_owner_reads_databases_with_them(self):
        path = self.dump(with_values)
        self.write("app.db", "").chmod(0o644)
        self.heaplapse("info", path)
        for database in self.ingest(path), *(self.home / "cache").rglob("*.db"):
            self.assertEqual(stat.S_IMODE(database.stat().st_mode), 0o600)
        self.assertEqual(len(list((self.home / "cache").rglob("*.db"))), 1)


class Several(HprofCase):
    def series(self):
        def grown(n):
            return lambda heap: heap.static("app.Bus.all", heap.array_list(
                [heap.thing("app.Row") for _ in range(10 * n)]))
        return [self.dump(grown(n), with_values, name=f"{n}.hprof", time_ms=60_000 * n)
                for n in range(1, 7)]

    def test_they_make_a_time_lapse_in_the_order_of_their_times(self):
        files = self.series()
        self.heaplapse("ingest", *files[3:], *files[:3], "-o", "run.db", "--objects", "last")
        self.assertEqual(self.rows("run.db", "SELECT live_count FROM heap_class "
                                   "WHERE class = 'app.Row' ORDER BY dump"),
                         [(10 * n,) for n in range(1, 7)])
        self.assertEqual([each["holder"] for each in self.json("leaks", "run.db")["suspects"]],
                         ["app.Bus.all"])
        self.assertEqual((len(self.rows("run.db", STRINGS)),
                          len(sql(self.dir / "run.db", STRINGS))),
                         (12, 2))

    def test_diff(self):
        first, *_, last = self.series()
        self.assertIn("app.Row", self.heaplapse("diff", first, last, "--format", "table").stdout)

    def test_a_trace_among_them_is_refused(self):
        run = self.heaplapse("ingest", self.dump(), self.write("t.pftrace", start()), "-o", "x.db",
                             exit=2)
        self.assertIn("t.pftrace is no HPROF file", run.stderr)


class Damage(HprofCase):
    def test_a_cut_file_gives_what_it_has(self):
        data = self.dump(shapes.listener).read_bytes()
        path = self.write("cut.hprof", data[:-9])
        self.assertIn("cut.hprof is cut off", self.heaplapse("info", path, exit=5).stdout)
        self.assertEqual(self.rows(path, OBJECTS, exit=5), self.rows("app.hprof", OBJECTS))
        self.heaplapse("check", path, "--max", "java=1GiB", exit=5)
        for size in 20, 40:
            self.assertIn("cut off", self.heaplapse(
                "info", self.write("cut.hprof", data[:size]), exit=3).stderr)

    def test_a_damaged_file_is_named_as_such(self):
        data = self.dump(*shapes.LEAKS).read_bytes()
        at = data.index(b"\xfe\0\0\0A")
        path = self.write("bad.hprof", data[:at] + b"\x77" + data[at + 1:])
        self.assertIn("bad.hprof is damaged", self.heaplapse("info", path, exit=5).stdout)


@needs_shared
class RealDumps(HprofCase):
    FOLDER = SHARED / "traces/hprof"

    def test_a_real_android_heap_has_ahat_s_counts(self):
        path = self.FOLDER / "android4-service-leak.hprof.gz"
        with open(self.FOLDER / "android4-service-leak.classes.tsv") as table:
            expected = list(csv.reader(table, delimiter="\t"))[1:]
        found = {name: (count, reachable)
                 for name, count, _, _, reachable in self.rows(path, OBJECTS)}
        self.assertEqual({name: found[name][0] for name, *_ in expected},
                         {name: int(count) for name, count, *_ in expected})
        service = "com.example.leakcanary.LeakyService"
        self.assertEqual(self.leaks(path), {service: {f"{service}.leakAllTheBinders"}})

    def test_hotspot_s_dumps_have_the_dead_objects_of_their_twins(self):
        for name, count in ("screens-leak", 3), ("screens-fixed", 0):
            leaks = self.leaks(self.FOLDER / f"{name}.hprof.gz")
            self.assertEqual(leaks, self.leaks(SHARED / f"traces/recorded/{name}.pftrace"))
            self.assertEqual(len(leaks), count)


@needs_perfetto("trace_processor_shell")
class TraceProcessor(HprofCase):
    def test_it_reads_the_same_values_from_art_s_dialect(self):
        path = self.dump(with_values)
        for statement in FIELDS, STRINGS.replace("!= ''", "LIKE 'h%'"), ARRAYS:
            printed = self.tool(PERFETTO / "trace_processor_shell", "-Q", statement, path).stdout
            theirs = list(csv.reader(printed.strip().splitlines()))[1:]
            self.assertEqual(theirs, [[f"{cell:f}" if isinstance(cell, float) else str(cell)
                                       for cell in row] for row in self.rows(path, statement)])
