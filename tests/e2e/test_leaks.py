"""`leaks`: on real recordings, and on the shapes that growth takes in each heap."""
import contextlib
import sqlite3

from apps import KIB, MIB, busy, java, native, ramp, start
from harness import DATA, SHARED, Case, needs_shared
from tracegen import SECOND, mark, memory, process

LIBC = "/apex/com.android.runtime/lib64/bionic/libc.so"


class Leaks(Case):
    def search(self, trace, *args, **options):
        return self.json("leaks", self.write("run.pftrace", start() + trace), *args, **options)

    def names(self, trace, *args):
        return [suspect["name"] for suspect in self.search(trace, *args)["suspects"]]


class Recordings(Leaks):
    def test_finds_one_cause_in_each_heap(self):
        found = self.json("leaks", DATA / "app-leak.pftrace")
        first, second = found["suspects"]
        self.assertEqual((first["heap"], first["name"]),
                         ("native", "gallery::Analytics::record_event"))
        self.assertAlmostEqual(first["bytes_per_second"], 320 * KIB, delta=32 * KIB)
        self.assertEqual(first["path"][-2:], ["gallery::Analytics::record_event", "malloc"])
        self.assertEqual((second["name"], second["holder"], second["instance_growth"]),
                         ("Inbox$ThreadScreen", "Inbox$EventBus.listeners", 15))
        self.assertIn("Inbox$EventBus.listeners -> java.util.ArrayList", second["path"])
        self.assertEqual([entry["name"] for entry in found["levelled_off"]],
                         ["gallery::ThumbnailCache::insert", "Inbox.avatars"])
        self.assertEqual(found["unexplained"], [])

    def test_finds_nothing_once_fixed(self):
        for name in "app-fixed", "gallery-fixed", "gallery-fixed-plain":
            found = self.json("leaks", DATA / f"{name}.pftrace")
            self.assertEqual((found["suspects"], found["unexplained"]), ([], []), name)

    def test_shows_the_source_line_and_the_same_name_with_symbols(self):
        text = self.heaplapse("leaks", DATA / "gallery-bundle.tar").stdout
        self.assertIn(" 1. gallery::Analytics::record_event\n", text)
        self.assertIn("> gallery::Analytics::record_event (gallery.cc:87)", text)
        self.assertRegex(text, r"▁[▁-█]+█  \+3\.\d+ MiB at 3\d\d KiB/s")

    @needs_shared
    def test_finds_the_leak_of_a_real_phone(self):
        found = self.json("leaks", SHARED / "traces/android/android16-native-leak.pftrace")
        [suspect] = found["suspects"]
        self.assertIn("NativeHeapActivity_allocate", suspect["name"])


class Scope(Leaks):
    def test_five_dumps_are_enough_and_four_are_not(self):
        self.assertEqual(self.names(native({("main", "leak"): ramp(MIB, 5)})), ["leak"])
        trace = self.write("four.pftrace", start() + native({("main", "leak"): ramp(MIB, 4)}))
        run = self.heaplapse("leaks", trace, exit=5)
        self.assertIn("not judged, with 4 whole dumps; it takes 5", run.stdout)

    def test_never_judges_a_heap_without_frees(self):
        trace = native({("main", "churn"): ramp(MIB)}, heap="com.android.art")
        found = self.search(trace, exit=5)
        self.assertEqual((found["suspects"], found["heaps"][0]["state"]), ([], "no_frees"))
        self.heaplapse("leaks", DATA / "gallery-peak.pftrace", exit=5)

    def test_range_and_warmup_choose_the_dumps(self):
        trace = mark("warm", 2 * SECOND) + busy({("main", "fill"): ramp(MIB, 21, last=10)})
        self.assertEqual(self.names(trace), [])
        self.assertEqual(self.names(trace, "--range", "1..10"), ["fill"])
        for warmup, count in ("3", 18), ("warm", 20):
            [heap] = self.search(trace, "--warmup", warmup)["heaps"]
            self.assertEqual(heap["dump_count"], count)

    def test_growth_per_mark_ignores_other_work(self):
        marks = b"".join(mark("scroll", n * SECOND - 1000) for n in range(1, 7))
        trace = marks + busy({("main", "leak"): ramp(MIB, 20, last=5)})
        self.assertEqual(self.names(trace), [])
        [suspect] = self.search(trace, "--per", "scroll")["suspects"]
        self.assertEqual(suspect["bytes_per_repetition"], MIB)
        run = self.heaplapse("leaks", "run.pftrace", "--per", "swipe", exit=5)
        self.assertIn("no mark 'swipe'", run.stderr)

    def search_edited(self, trace, statement):
        database = self.ingest(start() + trace)
        with contextlib.closing(sqlite3.connect(database)) as db:
            db.executescript(statement)
        return self.json("leaks", database)["suspects"]

    def test_sleep_does_not_count_and_a_dropped_link_cuts_the_series(self):
        trace = native({("main", "leak"): ramp(MIB)}, times=[1, 2, 3, *range(104, 112)])
        gap = f"INSERT INTO gap(ts, dur, reason) VALUES ({3 * SECOND + 1}, {100 * SECOND}, '%s')"
        [suspect] = self.search_edited(trace, gap % "suspend")
        self.assertEqual((suspect["growth_bytes"], suspect["bytes_per_second"]), (10 * MIB, MIB))
        [suspect] = self.search_edited(trace, gap % "link")
        self.assertEqual(suspect["dumps"], list(range(4, 12)))

    def test_what_is_freed_only_on_the_way_out_still_grew(self):
        trace = native({("main", "hoard"): ramp(MIB) + [0]})
        self.assertEqual(self.names(trace), [])
        [suspect] = self.search_edited(
            trace, f"UPDATE _process SET end_ts = {12 * SECOND}, exit_reason = 'exited'")
        self.assertEqual(suspect["growth_bytes"], 10 * MIB)
        disconnected = native({("main", "hoard"): ramp(MIB) + [0]}, header={6: 1})
        self.assertEqual(self.names(disconnected), ["hoard"])

    def test_judges_every_process(self):
        trace = (native({("main", "small"): ramp(MIB)}) + process(200, "com.example.app:sync")
                 + native({("main", "large"): ramp(2 * MIB)}, pid=200, sequence=4))
        self.assertEqual(self.names(trace), ["large", "small"])
        self.assertEqual(self.names(trace, "--process", "100"), ["small"])
        self.heaplapse("leaks", "run.pftrace", "--process", "nobody", exit=2)

    def test_reports_memory_that_the_heaps_do_not_explain(self):
        heap = native({("main", "leak"): ramp(MIB)})
        for kb, expected in (1100, []), (3072, [2 * MIB]):
            rss = b"".join(memory(100, (i + 1) * SECOND, 50000 + i * kb // 2, swap_kb=i * kb // 2)
                           for i in range(11))
            found = self.search(heap + rss)
            self.assertEqual([rest["bytes_per_second"] for rest in found["unexplained"]], expected)
            self.assertEqual(len(found["suspects"]), 1)

    def test_names_stay_text(self):
        trace = start() + native({("main", b"a\x1b[2J\xff</b>"): ramp(MIB)})
        text = self.heaplapse("leaks", self.write("run.pftrace", trace)).stdout
        self.assertIn("a\\x1b[2J", text)
        self.assertIn("\ufffd", self.json("leaks", "run.pftrace")["suspects"][0]["name"])


class Native(Leaks):
    def test_tells_growth_from_its_look_alikes(self):
        n = 21
        courses = {
            "steady": ramp(700 * KIB, n),
            "steps": [3 * MIB * ((i + 3) // 6) for i in range(n)],
            "late": ramp(MIB, n, first=14),
            "stops": ramp(300 * KIB, n, last=16),
            "behind_cache": [min(i, 5) * 4 * MIB + i * 40 * KIB for i in range(n)],
            "slow": ramp(8 * KIB, n),
            "with_spike": [i * 5 * KIB + 30 * MIB * (8 < i < 12) for i in range(n)],
            "cache": ramp(MIB, n, last=13),
            "cache_then_load": [min(i, 8) * MIB + 2 * MIB * (i > 17) for i in range(n)],
            "early_load": [0] + [9 * MIB] * (n - 1),
            "late_load": [0] * (n - 2) + [4 * MIB, 8 * MIB],
            "spike": [40 * MIB * (8 < i < 12) for i in range(n)],
            "pool": [MIB * ((i + 1) % 8) for i in range(n)],
        }
        found = self.search(native({("main", name): sizes for name, sizes in courses.items()}))
        rates = {suspect["name"]: suspect["bytes_per_second"] for suspect in found["suspects"]}
        self.assertEqual(list(rates), list(courses)[:7])
        self.assertEqual((rates["late"], rates["stops"], rates["behind_cache"]),
                         (MIB, 300 * KIB, 40 * KIB))
        self.assertEqual([entry["name"] for entry in found["levelled_off"]],
                         ["cache", "cache_then_load", "early_load", "late_load"])

    def test_finds_a_small_leak_on_a_stack_that_has_work_under_way(self):
        stack, under_way = ("main", "decode"), [0, 9, 2, 7, 0, 10, 3]
        sizes = [4 * KIB * (5 * i + under_way[i % 7]) for i in range(21)]
        found = self.search(native({stack: sizes}, churn={stack: 2 * MIB}))
        self.assertEqual([suspect["name"] for suspect in found["suspects"]], ["decode"])

    def test_names_the_apps_function_and_not_its_libraries(self):
        stack = ("main", "Feed::append", "std::vector<int>::push_back(int)", "xmalloc",
                 ("sqlite3_step", "/system/lib64/libsqlite.so"), ("malloc", LIBC))
        self.assertEqual(self.names(native({stack: ramp(MIB)})), ["Feed::append"])

    def test_growth_spread_over_many_stacks_is_one_cause(self):
        for size in 8 * KIB, MIB:
            once = [[size * (i > k // 10) for i in range(11)] for k in range(100)]
            for stack in ("main", "caller%d", "shared"), ("main", "shared", "callee%d"):
                courses = {tuple(name.replace("%d", str(k)) for name in stack): sizes
                           for k, sizes in enumerate(once)}
                found = self.search(native({**courses, ("main", "other"): ramp(20 * KIB)}))
                self.assertEqual([(s["name"], s["growth_bytes"]) for s in found["suspects"]],
                                 [("shared", 100 * size), ("other", 200 * KIB)])
                self.assertEqual(found["levelled_off"], [])

    def test_blames_the_caller_of_a_helper_that_others_use_well(self):
        tidy = ("main", "decode", "make_buffer")
        courses = {tidy: [0] * 11, ("main", "a", "make_buffer"): ramp(2 * MIB),
                   ("main", "b", "make_buffer"): ramp(MIB)}
        self.assertEqual(self.names(native(courses, churn={tidy: MIB})), ["a", "b"])

    def test_an_object_leaks_once_with_all_its_parts(self):
        courses = {("main", "tick", "Session::Session", "Buffer::init"): ramp(2 * MIB),
                   ("main", "tick", "Session::Session", "Parser::init"): ramp(MIB),
                   ("main", "tick", "log"): ramp(MIB)}
        self.assertEqual(self.names(native(courses)), ["Session::Session", "log"])

    def test_objects_and_the_vector_that_keeps_them_are_one_cause(self):
        add = ("main", "Log::add")
        found = self.search(native({
            ("main", "draw"): [MIB] * 21,
            (*add, "Item::Item"): ramp(200 * KIB, 21),
            (*add, "std::vector::grow"): [8 << (3000 * i).bit_length() for i in range(21)]}))
        self.assertEqual([suspect["name"] for suspect in found["suspects"]], ["Log::add"])

    def test_blames_a_function_with_many_callers_and_not_the_helper_that_it_shares(self):
        courses = {("main", f"screen{i}", "note", "make_buffer"): ramp(4 * KIB) for i in range(100)}
        courses["main", "cache", "make_buffer"] = ramp(MIB, last=3)
        found = self.search(native(courses))
        self.assertEqual([suspect["name"] for suspect in found["suspects"]], ["note"])

    def test_a_full_cache_whose_callers_change_does_not_grow(self):
        courses = {("main", "old", "insert"): ramp(MIB)[::-1], ("main", "new", "insert"): ramp(MIB)}
        self.assertEqual(self.names(native(courses)), [])


class Java(Leaks):
    def causes(self, fill, **options):
        return [(s["name"], s["holder"]) for s in self.search(java(fill, **options))["suspects"]]

    def test_names_the_class_and_its_collection(self):
        def fill(heap, n):
            for kind in "hash_map", "linked_list", "array_list":
                things = [heap.thing(f"app.In_{kind}") for _ in range(4 * n)]
                heap.static(f"app.Store.{kind}", getattr(heap, kind)(things))
            first, last = heap.chain("app.Log$Node", "event",
                                     [heap.thing("app.Event") for _ in range(4 * n)])
            heap.static("app.Store.log", heap.add("app.Log", fields={
                "app.Log.first": first, "app.Log.last": last}))
        causes = dict(self.causes(fill))
        self.assertIn(causes.pop("app.Event"), ("app.Log.first", "app.Log.last"))
        self.assertEqual(causes, {f"app.In_{kind}": f"app.Store.{kind}"
                                  for kind in ("hash_map", "linked_list", "array_list")})

    def test_names_listeners_by_their_outer_instances(self):
        def fill(heap, n):
            listeners = [
                heap.add(name, fields={f"{name}.{field}": heap.thing(name.split("$")[0], size)})
                for name, field, size in [("app.A$$ExternalSyntheticLambda0", "f$0", 9000),
                                          ("app.B$onCreate$1", "this$0", 8000)] * n]
            heap.static("app.Bus.listeners", heap.array_list(listeners))
        self.assertEqual(self.causes(fill),
                         [("app.A", "app.Bus.listeners"), ("app.B", "app.Bus.listeners")])

    def test_names_plain_data_by_the_apps_field(self):
        def fill(heap, n):
            bodies = [heap.add("byte[]", MIB) for _ in range(n)]
            heap.static("app.Net.bodies", heap.hash_map(bodies))
            heap.static("app.Net.log", heap.add("java.lang.StringBuilder", fields={
                "java.lang.AbstractStringBuilder.value": heap.add("byte[]", 4 * KIB << n)}))
        self.assertEqual(self.names(java(fill)), ["app.Net.bodies", "app.Net.log"])

    def test_objects_in_two_collections_are_one_cause(self):
        def fill(heap, n):
            users = [heap.thing("app.User", 100) for _ in range(200 * n)]
            heap.static("app.Users.all", heap.array_list(users))
            heap.static("app.Users.byName", heap.hash_map(users))
        [suspect] = self.search(java(fill))["suspects"]
        self.assertEqual((suspect["name"], suspect["other_holders"]),
                         ("app.User", ["app.Users.byName"]))

    def test_a_set_that_grows_in_step_with_a_list_is_another_cause(self):
        def fill(heap, n):
            heap.static("app.A.list", heap.array_list([heap.thing("app.Big") for _ in range(n)]))
            entries = [heap.add("java.util.HashMap$Node", fields={
                "java.util.HashMap$Node.key": heap.thing("app.Member", 9000)}) for _ in range(n)]
            heap.add("java.util.HashMap$Node[]", elements=entries, root=heap.STICKY_CLASS)
        self.assertEqual(self.causes(fill), [("app.Big", "app.A.list"),
                                             ("app.Member", "java.util.HashMap$Node[]")])

    def test_finds_growth_inside_a_steady_set_of_objects(self):
        def fill(heap, n):
            heap.static("app.Tabs.open", heap.array_list([
                heap.add("app.Tab", fields={
                    "app.Tab.history": heap.array_list([heap.thing("app.Page") for _ in range(n)])})
                for _ in range(3)]))
        self.assertEqual(self.causes(fill), [("app.Page", "app.Tab.history")])

    def test_caches_garbage_weak_references_and_moves_are_no_suspects(self):
        def fill(heap, n):
            heap.static("app.Cache.entries", heap.hash_map(
                [heap.thing("app.Entry", 50 * KIB + n * KIB) for _ in range(min(n, 3) * 5)]))
            heap.static("app.Seen.all", heap.array_list([
                heap.add("java.lang.ref.WeakReference", kind=heap.WEAK_REFERENCE, fields={
                    "java.lang.ref.Reference.referent": heap.thing("app.Gone", MIB)})
                for _ in range(n)]))
            jobs = [heap.thing("app.Job", MIB) for _ in range(8)]
            heap.static("app.Jobs.done", heap.array_list(jobs[:n]))
            heap.static("app.Jobs.waiting", heap.array_list(jobs[n:]))
        found = self.search(java(fill, count=8))
        self.assertEqual(found["suspects"], [])
        self.assertEqual([full["holder"] for full in found["levelled_off"]], ["app.Cache.entries"])


class Why(Case):
    def test_groups_instances_that_are_held_alike(self):
        found = self.json("why", DATA / "app-leak.pftrace", "Message", "--dump", "2")
        [path] = found["paths"]
        self.assertEqual((found["dump"], path["class"], path["count"]), (2, "Inbox$Message", 600))
        self.assertEqual(path["retained_bytes"], found["classes"][0]["retained_bytes"])
        self.assertGreater(path["retained_bytes"], 600 * 2048)
        fields = [frame["field"] for frame in path["frames"]]
        self.assertLess(fields.index("Inbox$EventBus.listeners"),
                        fields.index("Inbox$ThreadScreen.messages"))

    def test_weak_references_do_not_hold(self):
        def fill(heap, n):
            kept, gone = heap.thing("app.Screen", 1000), heap.thing("app.Screen")
            for screen in kept, gone:
                heap.static("app.Seen.last", heap.add(
                    "java.lang.ref.WeakReference", kind=heap.WEAK_REFERENCE,
                    fields={"java.lang.ref.Reference.referent": screen}))
            heap.static("app.Stack.screens", heap.hash_map([kept]))
        trace = self.write("run.pftrace", start() + java(fill, count=1))
        text = self.heaplapse("why", trace, "app.Scr*").stdout
        self.assertIn("app.Screen: 1 reachable instance, retaining 1016 B; 1 held weakly", text)
        self.assertIn("app.Stack.screens -> java.util.HashMap", text)
        self.assertNotIn("app.Seen", text)

    def test_says_what_is_missing(self):
        run = self.heaplapse("why", DATA / "app-leak.pftrace", "ThreadScren", exit=5)
        self.assertIn("Inbox$ThreadScreen", run.stderr)
        run = self.heaplapse("why", DATA / "gallery-leak.pftrace", "Screen", exit=5)
        self.assertIn("no java heap", run.stderr)
        found = self.json("why", DATA / "app-fixed.pftrace", "Inbox$Message")
        self.assertLessEqual(found["classes"][0]["count"], 100)
