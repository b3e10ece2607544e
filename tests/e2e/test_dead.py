"""Dead objects: which count as leaks, what holds them, and how each output shows them."""
import random
import xml.etree.ElementTree as XML

import dead_shapes as shapes
from android import dumps, heap_with
from apps import KIB, MIB, Heap, java, start
from harness import DATA, FULL, SHARED, Case, needs_shared, sql
from tracegen import SECOND, mark, process

SCREENS = DATA / "screens-leak.pftrace"
MAIL = "com.example.mail."


class DeadCase(Case):
    def trace(self, content, name="run.pftrace"):
        return self.write(name, start() + content)

    def dead(self, content, *args):
        return self.json("leaks", self.trace(content), *args)["dead"]

    def leaks(self, content, *args):
        return {leak["class"]: set(leak["holders"]) for leak in self.dead(content, *args)
                if leak["blame"] == "app" and leak["confirmed"]}

    def check(self, content, *args, exit):
        return self.heaplapse("check", self.trace(content), *(args or ["--no-leaks"]),
                              exit=exit).stdout


class Rules(DeadCase):
    def test_each_leak_is_found_with_all_its_holders(self):
        for shape in shapes.LEAKS:
            with self.subTest(shape.__name__):
                name, holders = shape(heap_with())
                self.assertEqual(self.leaks(dumps(shape)), {name: holders})

    def test_what_is_harmless_is_not_even_listed(self):
        for shape in shapes.HARMLESS:
            with self.subTest(shape.__name__):
                self.assertEqual(self.dead(dumps(shape)), [])

    def test_what_others_hold_is_listed_apart_and_fails_nothing(self):
        for shape in shapes.NOT_THE_APPS:
            with self.subTest(shape.__name__):
                self.assertEqual({leak["blame"] for leak in self.dead(dumps(shape))}, {"framework"})
                self.assertIn("Not the app's leak", self.check(dumps(*[shape] * 5), exit=0))

    def test_nothing_is_dead_without_an_activity_thread(self):
        def fill(heap, n):
            heap.extend("app.Detail", "android.app.Activity")
            heap.static("app.Tracker.screen", heap.add("app.Detail"))
        result = self.json("leaks", self.trace(java(fill)))
        self.assertEqual((result["dead"], result["dead_dump_count"]), ([], 0))

    def test_equal_leaks_are_one_entry_with_their_native_bytes(self):
        def shape(heap):
            screens = [heap.activity("app.Detail") for _ in range(3)]
            heap.link(screens[0], "app.Detail.cover", heap.bitmap(2 * MIB))
            heap.static("app.Tracker.screens", heap.array_list(screens))
        leak, = self.dead(dumps(shape))
        self.assertEqual((leak["count"], leak["retained_bytes"], leak["retained_native_bytes"]),
                         (3, 300 * KIB + 16 + 2 * MIB, 2 * MIB))

    def test_the_path_marks_where_the_bug_must_lie(self):
        leak, = self.dead(dumps(shapes.listener))
        self.assertEqual(
            [(step["field"], step["state"], step["suspect"]) for step in leak["paths"][0]["steps"]],
            [(None, "alive", False), ("app.Bus.instance", "unknown", True),
             ("app.Bus.listeners", "unknown", True), (None, "unknown", True),
             ("app.Chat$1.this$0", "dead", True)])

    def test_a_constant_is_found_in_any_copy_of_its_class(self):
        trace = heap_with(shapes.idle_recomposer, shapes.shut_down_recomposer).dump(100, SECOND)
        self.assertEqual(list(self.leaks(trace)), ["androidx.compose.runtime.Recomposer"])

    def test_mixed_shapes_in_many_dumps(self):
        """Something is caught on its way out in every other dump."""
        for seed in range(200 if FULL else 12):
            choose = random.Random(seed)
            leaks = choose.sample(shapes.LEAKS, choose.randrange(3))
            steady = leaks + [shape for shape in shapes.HARMLESS + shapes.NOT_THE_APPS
                              if choose.random() < 0.5]
            trace = b""
            for n in range(1, choose.randrange(3, 9)):
                mixed = steady + [choose.choice(shapes.PASSING)] * (n % 2)
                choose.shuffle(mixed)
                trace += heap_with(*mixed).dump(100, n * SECOND, 1000 + n)
            with self.subTest(seed=seed):
                self.assertEqual(self.leaks(trace), dict(leak(heap_with()) for leak in leaks))


class Confirmation(DeadCase):
    def test_one_dump_of_several_is_not_enough(self):
        trace = dumps(None, None, shapes.static_field, None, None)
        self.assertEqual([leak["confirmed"] for leak in self.dead(trace)], [False])
        self.assertIn("Not seen again, so not counted: app.Detail", self.check(trace, exit=0))

    def test_a_single_dump_decides(self):
        self.assertIn("app.Detail", self.check(dumps(shapes.static_field), exit=1))

    def test_two_lifetimes_confirm_a_field_but_not_a_message(self):
        for shape, found in (shapes.static_field, ["app.Detail"]), (shapes.message, []):
            trace = (dumps(None, shape) + process(101, "com.example.app", ts=3 * SECOND)
                     + dumps(shape, None, pid=101, first=4))
            self.assertEqual(list(self.leaks(trace)), found)

    def test_the_queue_and_the_stack_need_successive_dumps(self):
        for shape in shapes.PASSING:
            self.assertEqual(self.leaks(dumps(shape, None, shape)), {})
            self.assertEqual(len(self.leaks(dumps(None, shape, shape))), 1)

    def test_a_failure_names_the_tests_before_it(self):
        marks = b"".join(
            mark(f"test started: app.T#{name}", int(begin * SECOND))
            + mark(f"test finished: app.T#{name}", int((begin + 0.3) * SECOND))
            for name, begin in (("early", 1.1), ("opens", 2.1), ("closes", 2.5), ("late", 3.1)))
        trace = marks + dumps(None, None, shapes.static_field, shapes.static_field)
        self.assertIn("first seen after the tests app.T#opens and app.T#closes",
                      self.check(trace, exit=1))


class Signatures(DeadCase):
    def test_they_never_change(self):
        """Users keep them in their settings."""
        self.assertEqual(
            {leak["class"]: leak["signature"] for leak in self.json("leaks", SCREENS)["dead"]
             if leak["blame"] == "app"},
            {f"{MAIL}MainActivity": "78febc2ea3c8", f"{MAIL}DetailActivity": "b367b8df73f3",
             f"{MAIL}SyncService": "683db8318aec"})

    def test_they_outlast_obfuscation(self):
        def obfuscated(heap):
            listeners = heap.array_list([heap.add("b.c", fields={"b.c.a": heap.activity("b.a")})])
            heap.static("b.b.a", heap.add("b.b", fields={"b.b.b": listeners}))
        mapping = self.write("mapping.txt", "app.Chat -> b.a:\napp.Bus -> b.b:\n"
                             "    app.Bus instance -> a\n    java.util.List listeners -> b\n"
                             "app.Chat$7 -> b.c:\n    app.Chat this$0 -> a\n")
        plain, = self.dead(dumps(shapes.listener))
        mapped, = self.dead(dumps(obfuscated), "--mapping", mapping)
        self.assertEqual((mapped["signature"], mapped["holders"]),
                         (plain["signature"], ["app.Bus.listeners"]))
        self.assertEqual(list(self.leaks(dumps(obfuscated))), ["b.a"])

    def test_a_library_rule_works_through_a_map(self):
        def obfuscated(heap):
            heap.static("app.Nav.tab", heap.make("app.Tab", "x.f", {
                "x.f.a": None, "x.f.b": heap.add("java.lang.String")}))
        mapping = self.write("mapping.txt", "androidx.fragment.app.Fragment -> x.f:\n"
                             "    androidx.fragment.app.FragmentManager mFragmentManager -> a\n"
                             "    java.lang.String mPreviousWho -> b\n")
        self.assertEqual(self.leaks(dumps(obfuscated)), {})
        self.assertEqual(self.leaks(dumps(obfuscated), "--mapping", mapping),
                         {"app.Tab": {"app.Nav.tab"}})

    def test_allow_takes_signatures_and_holders(self):
        trace = dumps(*[shapes.two_holders] * 5)
        signature = self.dead(trace)[0]["signature"]
        for allowed, exit in (([signature], 0), (["Viewer.last"], 1),
                              (["Viewer.last", "Loader.pending"], 0)):
            self.check(trace, "--no-leaks", *(f"--allow={each}" for each in allowed), exit=exit)

    def test_a_growing_leak_has_one_too(self):
        def fill(heap, n):
            heap.static("app.Bus.all", heap.array_list([heap.thing("app.A") for _ in range(9 * n)]))
        suspect, = self.json("leaks", self.trace(java(fill)))["suspects"]
        self.assertEqual(self.json("leaks", self.trace(java(fill, 9)))["suspects"][0]["signature"],
                         suspect["signature"])
        self.check(java(fill), "--no-leaks", "--allow", suspect["signature"], exit=0)


class Baselines(DeadCase):
    def setUp(self):
        super().setUp()
        self.old = dumps(*[shapes.static_field] * 5)
        self.new = dumps(*[lambda heap: (shapes.static_field(heap), shapes.listener(heap))] * 5)
        self.baseline = ["--baseline", self.ingest(self.trace(self.old, "main.pftrace"),
                                                   "--objects", "none")]

    def test_only_new_leaks_fail_no_new_leaks(self):
        self.assertIn("1 known", self.check(self.old, "--no-new-leaks", *self.baseline, exit=0))
        text = self.check(self.new, "--no-new-leaks", *self.baseline, exit=1)
        self.assertRegex(text, r"(?i)new: app.Chat")
        self.assertRegex(text, r"(?i)known: app.Detail")

    def test_known_leaks_fail_no_leaks(self):
        self.check(self.old, "--no-leaks", *self.baseline, exit=1)

    def test_a_baseline_that_cannot_tell_is_inconclusive(self):
        path = self.baseline[1]
        self.tool("sqlite3", path, "DROP VIEW dead_object; DROP TABLE _dead_search; "
                  "DROP TABLE _dead_leak; DROP TABLE dead_object_step; PRAGMA user_version = 1")
        self.assertIn("the baseline cannot tell what is new",
                      self.check(self.new, "--no-new-leaks", *self.baseline, exit=5))

    def test_no_new_leaks_needs_a_baseline(self):
        self.check(self.old, "--no-new-leaks", exit=2)


class Outputs(DeadCase):
    def test_the_known_answers(self):
        database = self.ingest(SCREENS, "--objects", "none")
        rows = sql(database, "SELECT class, holders, count(*) FROM dead_object WHERE blame = 'app' "
                   "GROUP BY 1, 2 ORDER BY 1")
        self.assertEqual([(name, set(holders.split(", "))) for name, holders, _ in rows], [
            (f"{MAIL}DetailActivity", {f"{MAIL}Tracker.screen", f"{MAIL}Prefetcher.pending"}),
            (f"{MAIL}MainActivity", {f"{MAIL}Session.lastScreen"}),
            (f"{MAIL}SyncService", {f"{MAIL}Scheduler.last"})])
        for form in "text", "markdown", "junit":
            text = self.heaplapse("check", database, "--no-leaks", "--format", form, exit=1).stdout
            for name, _, _ in rows:
                self.assertIn(name, text)
        self.assertIsNotNone(XML.fromstring(text).find(".//failure"))
        self.assertRegex(self.heaplapse("leaks", database).stdout, "^3 leaks of dead objects")

    @needs_shared
    def test_the_fixed_app_passes(self):
        fixed = SHARED / "traces/recorded/screens-fixed.pftrace"
        self.assertIn("no dead objects", self.heaplapse("check", fixed, "--no-leaks").stdout)

    def test_why_names_every_holder_and_what_a_cut_frees(self):
        trace = self.trace(dumps(shapes.two_holders))
        group, = self.json("why", trace, "Photo")["groups"]
        self.assertEqual(set(group["holders"]), {"app.Viewer.last", "app.Loader.pending"})

        def freed(*fields):
            words = [word for field in fields for word in ("--without", field)]
            return self.json("why", trace, "Photo", *words)["without"]["freed_bytes"]
        self.assertEqual(freed("Viewer.last"), 0)
        self.assertGreater(freed("Viewer.last", "Loader.pending"), 100 * KIB)

    def test_a_field_is_preferred_to_a_local_variable(self):
        def fill(heap: Heap, n):
            listeners = heap.array_list([heap.thing("app.Screen") for _ in range(9 * n)])
            heap.roots[3] = [listeners]
            heap.static("app.Bus.listeners", listeners)
        suspect, = self.json("leaks", self.trace(java(fill)))["suspects"]
        self.assertEqual(suspect["holder"], "app.Bus.listeners")
