"""Owners and waste: `top`, and the other places that speak of owners."""
import gzip
import random

import hprof
from android import heap_with
from apps import KIB, MIB, Heap, java, native, start
from harness import DATA, SHARED, Case, needs_shared, sql
from tracegen import SECOND, packet

SHARED_ROW, PLATFORM_ROW = "[shared by several owners]", "[Android and the runtime]"


class TopCase(Case):
    def trace(self, fill, name="run.pftrace", count=1):
        return self.write(name, start() + java(lambda heap, n: fill(heap), count))

    def owners(self, path, *args):
        return {row["name"]: row["retained_bytes"]
                for row in self.json("top", path, *args)["owners"]}


class Owners(TopCase):
    def test_collections_arrays_and_strings_are_passed_over(self):
        def fill(heap):
            images = [heap.add("byte[]", MIB) for _ in range(3)]
            heap.static("app.Cache.images", heap.hash_map([heap.array_list(images)]))
            heap.static("app.Gallery.cover", heap.bitmap(2 * MIB))
        first, second, *_ = self.json("top", self.trace(fill))["owners"]
        self.assertEqual((first["name"], first["heap"], first["retained_bytes"] // MIB),
                         ("app.Cache.images", "java", 3))
        self.assertEqual((second["name"], second["retained_bytes"], second["count"]),
                         ("app.Gallery.cover", 2 * MIB + 16, 1))

    def test_the_nearest_owner_is_charged_and_a_class_for_the_platform_s_fields(self):
        def fill(heap):
            screen = heap.add("app.Screen", fields={
                "app.Screen.photo": heap.add("byte[]", 5000),
                "android.app.Activity.mDecor": heap.add("android.view.View", 7000)})
            heap.static("app.Nav.top", screen)
        owners = self.owners(self.trace(fill))
        self.assertEqual([owners[name]
                          for name in ("app.Screen.photo", "app.Screen", "app.Nav.top")],
                         [5000, 7000, 16])

    def test_what_is_shared_goes_to_what_dominates_it_or_to_a_row_of_its_own(self):
        def fill(heap):
            both, inner = heap.add("byte[]", 9000), heap.add("byte[]", 4000)
            heap.static("app.A.data", both)
            heap.static("app.B.data", heap.array_list([both]))
            pair = heap.add("app.Pair", fields={"app.Pair.x": inner, "app.Pair.y": inner})
            heap.link(inner, "app.Pair.back", None)
            heap.static("app.C.pair", pair)
        owners = self.owners(self.trace(fill))
        self.assertEqual((owners[SHARED_ROW], owners["app.Pair"]), (9000, 4000))

    def test_the_rows_add_up_in_any_graph(self):
        names = "app.A", "app.B$1", "java.util.HashMap", "okio.Buffer", "android.view.View"
        for seed in range(10):
            choose, heap = random.Random(seed), Heap()
            classes = [choose.choice(names) for _ in range(60)]
            objects = [heap.add(name, choose.randrange(8, 999),
                                root=choose.choice([1, 3] + [None] * 9))
                       for name in classes]
            for _ in range(90):
                owner = choose.randrange(60)
                heap.link(objects[owner], f"{classes[owner]}.f{choose.randrange(2)}",
                          choose.choice(objects))
            database = self.ingest(start() + heap.dump(100, 1), "--objects", "none")
            self.assertEqual(sql(database,
                                 "SELECT sum(retained_bytes), sum(count) FROM heap_owner"),
                             sql(database, "SELECT live_bytes, live_count FROM heap_dump"))

    def test_native_bytes_go_to_the_innermost_function_of_the_app(self):
        libc = "/apex/com.android.runtime/lib64/bionic/libc.so"
        path = self.write("n.pftrace", start() + native({
            ("main", "img::decode", ("strdup", libc), ("malloc", libc)): [MIB],
            ("main", "net::read", "img::decode", ("malloc", libc)): [2 * MIB],
            ("main", "net::read", ("malloc", libc)): [MIB]}))
        self.assertEqual(self.owners(path), {"img::decode": 3 * MIB, "net::read": MIB})
        self.assertEqual(self.owners(path, "--group", "library"), {"libapp.so": 4 * MIB})

    def test_the_known_answer_and_its_groups(self):
        screens = DATA / "screens-leak.pftrace"
        name, size = next(iter(self.owners(screens).items()))
        self.assertEqual((name, size // MIB), ("com.example.mail.Library.covers", 6))
        self.assertEqual(self.owners(screens, "--group", "package")["com.example.mail"] // MIB, 13)
        table = self.heaplapse("flame", screens, "--group", "package", "--format", "table").stdout
        self.assertRegex(table, r"Package\n13\.0 MiB .* com.example.mail\n")
        self.assertNotIn("[other]", table)

    def test_a_database_of_version_1_has_them_with_or_without_its_objects(self):
        for name in "schema-1", "objects-none-1":
            database = self.write("old.db", gzip.decompress((DATA / f"{name}.db.gz").read_bytes()))
            self.assertEqual(self.owners(database, "--heap", "java")["com.example.Screen.image3"],
                             40)

    def test_diffs_and_failed_budgets_speak_in_owners(self):
        def cache(size):
            return lambda heap: heap.static("app.Cache.all",
                                            heap.array_list([heap.add("byte[]", size)]))
        old, new = self.trace(cache(MIB), "old.pftrace"), self.trace(cache(3 * MIB))
        self.assertRegex(self.heaplapse("diff", old, new, "--format", "table").stdout,
                         r"\n\n +Change +Before +After +Owner\n\+2.00 MiB .* app.Cache.all\n\n")
        budgets = self.json("check", new, "--max", "java=2MiB", "--baseline", old,
                            exit=1)["budgets"]
        self.assertEqual([budget["causes"] for budget in budgets[1:]],
                         [["3.00 MiB retained by app.Cache.all"],
                          ["+2.00 MiB retained by app.Cache.all"]])


class Waste(TopCase):
    def test_equal_strings_arrays_and_bitmaps(self):
        def bitmap(heap, pixels):
            buffer = heap.add("byte[]", 12 + len(pixels))
            heap.contents[buffer] = pixels
            made = heap.add("android.graphics.Bitmap",
                            fields={"android.graphics.Bitmap.mBuffer": buffer})
            heap.values[made] = {f"android.graphics.Bitmap.m{side}": ("int", 8)
                                 for side in ("Width", "Height")}
            return made

        def shape(heap):
            arrays = [heap.add("byte[]", 1012) for _ in range(4)]
            heap.contents.update(zip(arrays, [b"a" * 1000] * 3 + [b"b" * 1000]))
            heap.static("app.Lib.icons", heap.array_list(arrays))
            heap.static("app.Lib.labels",
                        heap.array_list([hprof.string(heap, "x" * 80) for _ in range(5)]))
            heap.static("app.Lib.covers",
                        heap.array_list([bitmap(heap, b"p" * 256) for _ in range(2)]))
        found = self.json("top", self.write("a.hprof", hprof.write(heap_with(shape))))["duplicates"]
        self.assertEqual([tuple(row.values()) for row in found], [
            ("byte[]", "app.Lib.icons", 3, 2024), ("java.lang.String", "app.Lib.labels", 5, 4 * 96),
            ("android.graphics.Bitmap", "app.Lib.covers", 2, 16 + 268)])

    def test_a_collection_that_is_mostly_empty(self):
        def fill(heap):
            item = heap.add("app.Item")
            heap.static("app.Pool.roomy", heap.array_list([item] + [0] * 9999))
            heap.static("app.Pool.full", heap.array_list([item] * 5000 + [0] * 5000))
        self.assertEqual(self.json("top", self.trace(fill))["sparse_collections"], [
            {"class": "java.util.ArrayList", "owner": "app.Pool.roomy", "count": 1,
             "wasted_bytes": 40000}])

    @needs_shared
    def test_the_known_answer(self):
        found = self.json("top", SHARED / "traces/hprof/screens-leak.hprof.gz")["duplicates"]
        self.assertEqual([(row["owner"], row["count"]) for row in found[:2]],
                         [("com.example.mail.Library.icons", 20),
                          ("com.example.mail.Library.labels", 500)])


def out_of_memory():
    def fill(heap, n):
        heap.static("app.Fonts.table", heap.add("byte[]", 9 * MIB))
        heap.static("app.Feed.pages",
                    heap.array_list([heap.add("byte[]", MIB) for _ in range(2 * n)]))
    frames = [{1: "app.Decoder.decode", 2: "Decoder.kt", 3: 7},
              {1: "app.Feed.load", 2: "Feed.kt", 3: 9}]
    error = {1: 100, 3: "com.example.app", 5: 24 * MIB, 6: 512 * KIB, 7: 3 * MIB, 8: {1: frames}}
    return start() + java(fill, 3) + packet({131: error}, 3 * SECOND, 100003)


class OutOfMemory(Case):
    def test_each_command_opens_with_it(self):
        path = self.write("oom.pftrace", out_of_memory())
        for command, exit in (["info"], 0), (["leaks"], 0), (["check", "--max", "java=1GiB"], 1):
            lines = self.heaplapse(*command, path, exit=exit).stdout.splitlines()
            self.assertIn("com.example.app (pid 100) threw an OutOfMemoryError", lines[0])
            self.assertEqual([line.strip() for line in lines[1:6]], [
                "it asked for 24.0 MiB, with 512 KiB free and 3.00 MiB left until the limit",
                "in app.Decoder.decode < app.Feed.load",
                "largest then: 9.00 MiB app.Fonts.table (Java heap)",
                "largest then: 6.00 MiB app.Feed.pages (Java heap)",
                "grew before: +4.00 MiB app.Feed.pages (Java heap)"])
        found, = self.json("leaks", path)["out_of_memory"]
        self.assertEqual((found["requested_bytes"], found["stack"][0], found["grown"][0]["name"]),
                         (24 * MIB, "app.Decoder.decode", "app.Feed.pages"))

    def test_a_kill_gets_the_same_from_its_last_dumps(self):
        database = self.ingest(DATA / "app-leak.pftrace", "--objects", "none")
        self.tool("sqlite3", database, "UPDATE _process SET exit_reason = 'low_memory', "
                  "end_ts = (SELECT max(ts) FROM _dump) WHERE pid = 6")
        self.assertRegex(self.heaplapse("leaks", database).stdout,
                         r"^Out of memory: .* was killed for low memory\n"
                         r"  largest then: 12.5 MiB gallery::Analytics::record_event \(native")


class TwoBuilds(TopCase):
    def test_query_has_the_baseline_s_tables(self):
        def cache(count):
            return lambda heap: heap.static("app.Cache.all", heap.array_list(
                [heap.thing(f"app.Item{i % 9}") for i in range(count)]))
        old, new = self.trace(cache(9), "old.pftrace"), self.trace(cache(27))

        def rows(statement):
            return [tuple(row.values())
                    for row in self.json("query", new, statement, "--baseline", old)]
        self.assertEqual(rows("""SELECT sum(n.live_count - o.live_count), count(*) FROM heap_class n
            CROSS JOIN baseline.heap_class o USING (class) WHERE class LIKE 'app.Item%'"""),
                         [(18, 9)])
        self.assertEqual(rows("""SELECT count(*) FROM baseline.heap_graph_object o
            JOIN baseline.heap_graph_class c ON c.id = o.type_id
            WHERE c.name = 'byte[]' OR o.self_size = 10240"""), [(9,)])
        self.heaplapse("query", new, "DELETE FROM baseline.mark", "--baseline", old, exit=2)
