"""`check --no-leaks`: growth that idle time, or the lack of a name, must not hide."""
import re

from apps import KIB, MIB, busy, java, native, ramp, start
from harness import SHARED, Case, needs_shared

FINALIZER = "java.lang.ref.FinalizerReference"


class Gate(Case):
    def check(self, trace, *args, exit):
        path = self.write("run.pftrace", start() + trace)
        return self.heaplapse("check", path, *(args or ["--no-leaks"]), exit=exit).stdout


def screens(last, garbage=lambda n: 0):
    """Keeps four more screens at each dump up to `last`."""
    def fill(heap, n):
        kept = [heap.thing("app.Screen", 50 * KIB) for _ in range(4 * min(n, last))]
        heap.static("app.Bus.listeners", heap.array_list(kept))
        heap.add("byte[]", 16 + garbage(n))
    return fill


class Idle(Gate):
    def test_a_leak_fails_though_the_app_then_sits_idle(self):
        self.assertIn("app.Screen held by", self.check(java(screens(6), count=12), exit=1))
        self.assertIn("leak: +5.00 MiB at 1.00 MiB/s",
                      self.check(native({("main", "leak"): ramp(MIB, 40, last=5)}), exit=1))

    def test_idle_is_nearly_still(self):
        def garbage(n):  # and the collector runs once more
            return n % 2 * MIB + MIB if n <= 6 else 2 * KIB * n + MIB * (n < 10)
        self.check(java(screens(6, garbage), count=14), exit=1)
        timer = ("main", "timer")
        self.check(native({("main", "leak"): ramp(MIB, 20, last=5), timer: [0, 4 * KIB] * 10},
                          churn={timer: 12 * KIB}), exit=1)

    def test_idle_dumps_count_towards_the_five(self):
        self.check(java(screens(4), count=9), exit=1)
        self.check(native({("main", "leak"): ramp(MIB, 5, last=3)}), exit=1)
        self.check(native({("main", "leak"): ramp(MIB, 4)}), exit=5)

    def test_a_load_before_idle_time_is_no_leak(self):
        self.check(native({("main", "load"): ramp(9 * MIB, 20, last=2)}), exit=0)

    def test_a_cache_that_stays_level_in_a_busy_app_passes_and_is_listed(self):
        text = self.check(busy({("main", "cache"): ramp(MIB, 20, last=5)}), exit=0)
        self.assertIn("Grew and levelled off: cache, +5.00 MiB in the native heap", text)
        text = self.check(java(screens(5, lambda n: n % 3 * MIB), count=12), exit=0)
        self.assertIn("Grew and levelled off: app.Screen held by app.Bus.listeners", text)

    def test_objects_that_change_are_work(self):
        def fill(heap, n):
            screens(5)(heap, n)
            heap.static("app.Main.page", heap.add(f"app.Page{n % 2}", 100 * KIB))
        self.check(java(fill, count=12), exit=0)

    def test_work_in_either_heap_counts_for_both(self):
        self.check(java(screens(5), count=12) + busy({("main", "init"): [MIB] * 12}), exit=0)
        self.check(java(screens(1, lambda n: n % 3 * MIB), count=12)
                   + native({("main", "cache"): ramp(MIB, 12, last=4)}), exit=0)
        timer = ("main", "timer")
        self.check(java(screens(5), count=12) + native({timer: [0] * 12}, churn={timer: 4 * KIB}),
                   exit=1)

    def test_idle_time_does_not_thin_out_a_rate(self):
        trace = native({("main", "leak"): ramp(MIB, 40, last=5)})
        self.assertIn("+1.00 MiB/s", self.check(trace, "--max-growth", "native=512KiB/s", exit=1))

    @needs_shared
    def test_the_inbox_leaks(self):
        run = self.heaplapse("check", SHARED / "traces/recorded/inbox-idle.pftrace", "--no-leaks",
                             exit=1)
        self.assertIn("Inbox$ThreadScreen held by Inbox$EventBus.listeners", run.stdout)
        self.assertIn("levelled off: Inbox.avatars", run.stdout)


class Nameless(Gate):
    @staticmethod
    def finalizable(field, root):
        def fill(heap, n):
            head = None
            for i in range(4 * n):
                head = heap.add(FINALIZER, 36, kind=10, fields={
                    f"{FINALIZER}.{field}" if field == "zombie" else field:
                        heap.thing(f"app.Chat{i % 2}", 20 * KIB),
                    f"{FINALIZER}.next": head})
            heap.static(f"{FINALIZER}.{root}", head)
        return java(fill)

    def test_names_the_finalizer_queue(self):
        for root in "queue", "head":
            text = self.check(self.finalizable("zombie", root), exit=1)
            self.assertEqual(len(re.findall(r"app\.Chat\d held by .*finalizer queue", text)), 1)
        self.check(self.finalizable("java.lang.ref.Reference.referent", "head"), exit=0)

    @staticmethod
    def one_more_holder(size, rest=0):
        def fill(heap, n):
            heap.static("app.Main.rest", heap.add("byte[]", 16 + rest))
            for i in range(n):
                heap.static(f"app.Feature{i}.data", heap.add(f"app.Data{i}", size))
        return java(fill)

    def test_a_heap_that_keeps_growing_fails_whatever_holds_it(self):
        self.assertIn("[spread over the heap]: +2.50 MiB",
                      self.check(self.one_more_holder(512 * KIB), exit=1))
        [suspect] = self.json("leaks", "run.pftrace")["suspects"]
        self.assertEqual((suspect["path"], suspect["named_frame"]), ([], None))
        self.heaplapse("report", "run.pftrace", "-o", "run.html")
        loads = {(f"thread{k}", f"load{k}"): [MIB * (i > k) for i in range(6)] for k in range(5)}
        self.assertIn("[spread over the heap]: +5.00 MiB", self.check(native(loads), exit=1))

    def test_loads_of_any_size_count_if_they_never_end_and_a_few_do_not(self):
        def loads(*sizes):
            return busy({(f"thread{k}", f"load{k}"): [size * MIB * (i > k) for i in range(7)]
                         for k, size in enumerate(sizes)})
        self.check(loads(2, 3, 2, 5, 2, 4), exit=1)
        self.check(loads(5, 0, 4, 0, 0, 4), exit=0)

    def test_registered_native_bytes_are_growth(self):
        def fill(heap, n):
            name = "libcore.util.NativeAllocationRegistry"
            bitmaps = [heap.add("android.graphics.Bitmap") for _ in range(n)]
            heap.static("app.Gallery.shown", heap.array_list(bitmaps))
            for bitmap in bitmaps:
                thunk = heap.add(f"{name}$CleanerThunk", fields={
                    f"{name}$CleanerThunk.this$0": heap.add(name, extra={8: MIB})})
                heap.static("sun.misc.Cleaner.first", heap.add("sun.misc.Cleaner", kind=11, fields={
                    "java.lang.ref.Reference.referent": bitmap, "sun.misc.Cleaner.thunk": thunk}))
        self.assertIn("app.Gallery.shown: +5.00 MiB", self.check(java(fill), exit=1))

    def test_it_takes_a_mebibyte_and_a_tenth_of_the_heap(self):
        self.check(self.one_more_holder(200 * KIB), exit=0)
        self.check(self.one_more_holder(512 * KIB, rest=26 * MIB), exit=0)
        self.check(self.one_more_holder(512 * KIB, rest=22 * MIB), exit=1)

    def test_an_allowed_suspect_hides_only_itself(self):
        known = {("main", "known"): ramp(8 * MIB, 6)}
        self.check(native(known), "--no-leaks", "--allow", "known", exit=0)
        loads = {(f"thread{k}", f"load{k}"): [MIB * (i > k) for i in range(6)] for k in range(5)}
        self.check(native({**known, **loads}), "--no-leaks", "--allow", "known", exit=1)


class Allow(Gate):
    def test_says_which_patterns_match_nothing(self):
        trace = native({("main", "known"): ramp(MIB)})
        for budget in ["--no-leaks"], ["--max-growth", "native=1KiB/s"]:
            text = self.check(trace, *budget, "--allow", "known", "--allow", "kn*n",
                              "--allow", "knwon", exit=0)
            self.assertEqual(re.findall("--allow '(.*)' matches nothing", text), ["knwon"])
