"""What ART leaves out of its graphs is told from the graph, and said where it changes a result."""
import tracegen as gen
from harness import Case, sql
from test_report import summary_of

SOFT, NATIVE = "soft references", "native sizes"
REFERENT = "java.lang.ref.Reference.referent"


def dump(ts, kinds=True, referents=True, sizes=True, cached=True):
    heap = gen.JavaHeap()
    bitmap = heap.add("android.graphics.Bitmap", root=heap.STICKY_CLASS)
    registry = heap.add("libcore.util.NativeAllocationRegistry", extra={8: 4096 if sizes else None})
    thunk = heap.add("libcore.util.NativeAllocationRegistry$CleanerThunk",
                     fields={"libcore.util.NativeAllocationRegistry$CleanerThunk.this$0": registry})
    cleaner = heap.add("sun.misc.Cleaner", fields={"sun.misc.Cleaner.thunk": thunk},
                       kind=11 if kinds else None, root=heap.STICKY_CLASS)
    soft = heap.add("java.lang.ref.SoftReference", fields={"java.lang.ref.Reference.queue": None},
                    kind=8 if kinds else None, root=heap.STICKY_CLASS)
    if sizes:
        heap.link(cleaner, REFERENT, bitmap)
    if referents:
        heap.link(soft, REFERENT, heap.add("app.Cache") if cached else None)
    return heap.dump(7, ts * gen.SECOND)


def topics(text):
    return [topic for topic in (SOFT, NATIVE) if topic in text]


class Omissions(Case):
    def database(self, sdk=30, **art):
        native = gen.Heapprofd()
        return self.ingest(gen.packet({45: {5: sdk}}) + gen.process(7, "app") + b"".join(
            dump(ts, **art) + native.dump(7, ts * gen.SECOND, {("f",): (8, 0)})
            for ts in range(1, 7)))

    def test_the_graph_tells_and_not_the_api_level(self):
        for art, expected in (
                (dict(sdk=36, kinds=False, referents=False, sizes=False), [SOFT, NATIVE]),
                (dict(referents=False), [SOFT]), (dict(sizes=False), [NATIVE]),
                (dict(), []), (dict(cached=False), [])):
            with self.subTest(art):
                rows = sql(self.database(**art), "SELECT severity, heap, cause FROM problem")
                self.assertCountEqual([(*row[:2], *topics(row[2])) for row in rows],
                                      [("note", "java", topic) for topic in expected])

    def test_it_is_said_with_java_results_and_with_no_others(self):
        database = self.database(referents=False, sizes=False)
        for command, expected in (
                ("info", True), ("leaks", True), ("why Bitmap", True),
                ("check --max java=1MiB", True), ("check --no-leaks", True),
                ("check --max java=1MiB --format junit", True),
                ("leaks --heap native", False), ("check --max native=1MiB", False),
                ("check --no-leaks --heap native", False)):
            with self.subTest(command):
                name, *rest = command.split()
                run = self.heaplapse(name, database, *rest)
                self.assertEqual(topics(run.stdout + run.stderr), [SOFT, NATIVE] * expected)
        self.heaplapse("report", database, "-o", "page.html")
        problems = summary_of((self.dir / "page.html").read_text())["problems"]
        self.assertEqual(topics(str(problems)), [SOFT, NATIVE])
