"""Java names: R8 and ProGuard maps, from --mapping and from packets in a trace."""
import subprocess

from harness import PERFETTO, SHARED, TIMEOUT, Case, needs_perfetto, needs_shared, sql
from tracegen import SECOND, Heapprofd, JavaHeap, clocks, message, packet, process

APP = "com.example.app"
APK = f"/data/app/~~x/{APP}-y/base.apk"
OTHER_APK = "/data/app/com.other-z/base.apk"

MAP = """\
# compiler: R8
com.example.Inbox -> a.a:
# {"id":"sourceFile","fileName":"Inbox.kt"}
    com.example.Méssage[] messages -> a
    int count -> b
    com.example.Inbox com.example.Merged.parent -> c
      # {"id":"com.android.tools.r8.residualsignature","signature":"La/a;"}
    1:3:void com.example.Log.write(java.lang.String):70:72 -> a
    1:3:void add(com.example.Méssage):31 -> a
    4:4:void add():40:40 -> a
    void close() -> b
    5:6:void clear(int,int) -> b

com.example.Méssage -> a.b:
com.example.Absent -> a.c:
    int x -> a
com.example.Kept -> com.example.Kept:
"""


class TypedHeap(JavaHeap):
    """Its fields are given as "TYPE a.b.c"."""

    def dump(self, pid, ts, sequence=100):
        fields, self.fields = self.fields, {}
        typed = {1: pid, 4: [{1: key, 2: name} for name, key in fields.items()], 5: 1, 6: 2}
        roots, objects, types = self.packets(pid, ts, sequence)
        third, fourth = message({5: 0, 6: 2}), message({5: 0, 6: 3})
        return roots + objects + packet({56: typed}, ts, sequence) + types.replace(third, fourth)


def app(location=APK, pid=7, name=APP):
    heap = JavaHeap(location)
    messages = heap.add("a.b[][]", elements=[heap.add("a.b"), heap.add("com.example.Kept")])
    inbox = heap.add("a.a", fields={"a.a.a": messages, "a.a.c": None})
    heap.add("java.lang.Class<a.a>", elements=[], fields={"a.a.c": inbox}, root=heap.STICKY_CLASS)
    stack = ("a.a.a", ("a.a.b", "/memfd:jit-cache (deleted)"), "a.a.z", ("a.a.b", OTHER_APK))
    return (clocks() + process(pid, name) + heap.dump(pid, SECOND, 100 + pid)
            + Heapprofd(pid, location).dump(pid, SECOND, {stack: (4096, 0)}))


def names(database):
    return {table: sql(database, f"SELECT DISTINCT name, deobfuscated_name FROM {table} "
                       "WHERE deobfuscated_name NOTNULL ORDER BY 1")
            for table in ("heap_graph_class", "_java_field", "stack_profile_frame")}


def problems(database):
    return dict(sql(database, "SELECT code, cause FROM problem WHERE code GLOB 'mapping*'"))


EXPECTED = {
    "heap_graph_class": [
        ("a.a", "com.example.Inbox"), ("a.b", "com.example.Méssage"),
        ("a.b[][]", "com.example.Méssage[][]"), ("com.example.Kept", "com.example.Kept"),
        ("java.lang.Class<a.a>", "java.lang.Class<com.example.Inbox>")],
    "_java_field": [
        ("a.a.a", "com.example.Inbox.messages"), ("a.a.c", "com.example.Merged.parent")],
    "stack_profile_frame": [
        ("a.a.a", "com.example.Inbox.add | com.example.Log.write"),
        ("a.a.b", "com.example.Inbox.clear | com.example.Inbox.close")],
}


class Mappings(Case):
    def mapped(self, content=MAP, trace=None, prefix=""):
        self.write("mapping.txt", content)
        return self.ingest(trace or app(), "--mapping", prefix + "mapping.txt")

    def test_classes_fields_and_frames_are_renamed_and_counted(self):
        database = self.mapped()
        self.assertEqual(names(database), EXPECTED)
        self.assertEqual(problems(database), {
            "mapping_applied": "mapping.txt renamed 2 classes, 2 fields and 3 methods"})

    def test_a_frame_reads_as_its_method_without_what_was_inlined(self):
        self.assertEqual(sql(self.mapped(), "SELECT name FROM stack_function ORDER BY frame_id"), [
            ("com.example.Inbox.add",), ("com.example.Inbox.clear | com.example.Inbox.close",),
            ("com.example.Inbox.z",), ("a.a.b",)])

    def test_a_frame_with_a_line_becomes_its_chain_of_inlined_calls(self):
        line = packet({61: {1: APK, 3: {1: 16, 2: {1: "a.a.a", 2: "SourceFile", 3: 2}}}})
        database = self.mapped(trace=app() + line)
        self.assertEqual(
            sql(database, "SELECT name, line_number FROM stack_function WHERE frame_id = 0"),
            [("com.example.Inbox.add", 31), ("com.example.Log.write", 70)])

    def test_maps_as_editors_save_them(self):
        padded = "x.Filler -> x.y:\n" + "    1:1:void filler():1:1 -> a\n" * 20000 + MAP
        windows = padded.replace("\n", "\r\n")
        for content in (windows.encode("utf-8-sig"), windows.encode("utf-16"),
                        ("\ufeff" + padded).encode("utf-16-be"), padded.replace("\n", "\r"),
                        MAP.replace("    ", "\t").rstrip()):
            self.assertEqual(names(self.mapped(content)), EXPECTED)

    def test_only_one_package_is_renamed(self):
        trace = app(OTHER_APK, 8, "webview") + app()
        query = ("SELECT DISTINCT location FROM heap_graph_class "
                 "WHERE deobfuscated_name NOTNULL AND location NOTNULL")
        self.assertEqual(sql(self.mapped(trace=trace), query), [(APK,)])
        self.assertEqual(sql(self.mapped(trace=trace, prefix="com.other="), query), [(OTHER_APK,)])
        self.assertIn("no code of the package com.typo",
                      problems(self.mapped(prefix="com.typo="))["mapping_unused"])

    def test_a_field_of_another_package_s_class_keeps_its_name(self):
        ours, theirs = JavaHeap(APK), JavaHeap(OTHER_APK)
        ours.add("p.a", fields={"p.a.a": ours.add("p.a")}, root=1)
        theirs.add("p.b", fields={"p.b.a": theirs.add("p.b")}, root=1)
        database = self.mapped("x.A -> p.a:\n    x.A next -> a\nx.B -> p.b:\n    x.B next -> a\n",
                               trace=ours.dump(7, 5) + theirs.dump(8, 5, 101), prefix=f"{APP}=")
        fields = sql(database, "SELECT name FROM java_field WHERE name GLOB '*.*' ORDER BY 1")
        self.assertEqual(fields, [("p.b.a",), ("x.A.next",)])

    def test_code_of_no_known_package_is_renamed(self):
        database = self.mapped(trace=app("/data/local/tmp/a.jar"))
        self.assertEqual(names(database), EXPECTED)

    def test_the_environment_names_maps_too(self):
        self.env["PERFETTO_PROGUARD_MAP"] = f"{APP}={self.write('mapping.txt', MAP)}"
        self.assertEqual(names(self.ingest(app())), EXPECTED)

    def test_a_packet_in_the_trace_applies_wherever_it_lies(self):
        inbox = {1: "a.a", 2: "Inbox", 3: {1: "a", 2: "messages"}, 4: {1: "a", 2: "add"}}
        found = names(self.ingest(packet({64: {1: APP, 3: inbox}}) + app()))
        self.assertEqual(found["_java_field"], [("a.a.a", "Inbox.messages")])
        self.assertEqual(found["stack_profile_frame"], [("a.a.a", "Inbox.add")])
        self.assertIn("mapping_malformed", problems(self.ingest(app() + packet({64: b"\x1a\x7f"}))))

    def test_changing_nothing_is_a_warning(self):
        self.write("run.pftrace", app())
        for content in ("", "com.example.Gone -> z.z:\n"):
            run = self.heaplapse("ingest", "run.pftrace", "-o", "run.db",
                                 "--mapping", self.write("mapping.txt", content))
            self.assertRegex(run.stderr, "warning: .*changed no name")

    def test_what_is_no_map_is_named_by_line(self):
        self.write("run.pftrace", app())
        for content, words in (("com.example.Inbox\n", "line 1"), ("    int a -> b\n", "line 1"),
                               (MAP.replace("count -> b", "count"), "line 5"),
                               (MAP + "com.example.Twin -> a.b:\n", "line 18: a second class")):
            run = self.heaplapse("ingest", "run.pftrace", "-o", "run.db",
                                 "--mapping", self.write("mapping.txt", content), exit=3)
            self.assertIn(words, run.stderr)
        self.heaplapse("ingest", "run.pftrace", "-o", "run.db", "--mapping", "absent.txt", exit=3)
        self.assertFalse((self.dir / "run.db").exists())


def heap_of(map_text, every=1):
    """A heap with an object of each class of a map, and the reference fields that it lists."""
    classes, fields = {}, []
    for line in map_text.splitlines():
        words = line.split()
        if line.endswith(":") and line[0] not in "# ":
            classes[words[0]] = owner = words[2][:-1]
        elif len(words) == 4 and "(" not in line and "." in words[0] and words[0] != "#":
            fields.append((words[0], owner, words[3]))
    heap = TypedHeap()
    objects = {short: heap.add(short, root=1) for short in list(classes.values())[::every]}
    for kind, owner, name in fields:
        element = kind.rstrip("[]")
        if owner in objects:
            kind = classes.get(element, element) + kind[len(element):]
            heap.link(objects[owner], f"{kind} {owner}.{name}", objects[owner])
    return clocks() + process(7, APP) + heap.dump(7, SECOND)


def build(shift=0, count=40):
    """A map in which each class holds the next. A shift deals the short names out differently."""
    return "".join(f"com.example.C{n} -> p.{chr(97 + (n + shift * n * n) % count // 7)}"
                   f"{(n + shift * n * n) % count % 7}:\n"
                   f"    com.example.C{(n + 1) % count} next -> a\n" for n in range(count))


class Fit(Case):
    def verdict(self, heap, map_text):
        return problems(self.ingest(heap, "--mapping", self.write("mapping.txt", map_text)))

    def test_a_map_from_another_build_is_told_by_its_fields_or_classes(self):
        heap = heap_of(build())
        self.assertEqual(list(self.verdict(heap, build())), ["mapping_applied"])
        self.assertRegex(self.verdict(heap, build(shift=10))["mapping_mismatch"],
                         r"lacks 0 of the heap's 40 .* [1-4]\d of 40 fields")
        self.assertIn("lacks 20 of", self.verdict(heap, build(count=20))["mapping_mismatch"])

    def test_a_map_from_another_build_renames_nothing(self):
        wrong = self.write("mapping.txt", build(shift=10))
        database = self.ingest(heap_of(build()), "--mapping", wrong)
        self.assertEqual(list(problems(database)), ["mapping_mismatch"])
        self.assertEqual(sql(database, "SELECT * FROM heap_class WHERE class GLOB 'com.*'"), [])

    def test_short_names_of_the_platform_are_not_missed(self):
        heap = heap_of(build(count=2) + "a -> sun.misc.VM:\nb -> android.R:\n")
        self.assertEqual(list(self.verdict(heap, build(count=2))), ["mapping_applied"])

    @needs_shared
    def test_real_maps_fit_their_own_heap_and_not_each_others(self):
        maps = [(SHARED / f"traces/symbols/{tool}-mapping.txt").read_text()
                for tool in ("r8", "proguard")]
        for own in maps:
            for given in maps:
                found = self.verdict(heap_of(own, every=3), given)
                self.assertEqual(list(found) == ["mapping_applied"], own is given, found)


@needs_perfetto("trace_processor_shell")
class RealPerfetto(Case):
    def test_perfetto_gives_the_same_names(self):
        trace, bundle = self.write("run.pftrace", app()), self.dir / "bundle.tar"
        self.env["PERFETTO_PROGUARD_MAP"] = f"{APP}={self.write('mapping.txt', MAP)}"
        subprocess.run([PERFETTO / "trace_processor_shell", "bundle", trace, bundle], check=True,
                       env=self.env, cwd=self.dir, capture_output=True, timeout=TIMEOUT)
        ours = names(self.ingest(trace))
        del self.env["PERFETTO_PROGUARD_MAP"]
        self.assertEqual(ours, names(self.ingest(bundle)))
