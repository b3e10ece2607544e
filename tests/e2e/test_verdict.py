"""Whether a trace is whole, and if not why: the same answer from `info` as from a recording."""
import tracegen as gen
from harness import DATA, SHARED, Case, needs_shared
from tracegen import SECOND

STACK = {("main", "f"): (4096, 0)}
NATIVE = {1: "android.heapprofd", 2: 1, 105: {1: 4096, 2: "com.example.app"}}
JAVA = {1: "android.java_hprof", 2: 1, 110: {1: "com.example.app"}}
START = gen.clocks() + gen.process(7, "com.example.app")


def config(*sources):
    return gen.packet({33: {1: [{1: 64}, {1: 64}], 2: [{1: s} for s in sources]}}, sequence=1)


def stats(*buffers):
    return gen.packet({35: {1: list(buffers)}}, sequence=1)


def event(number):
    return gen.packet({69: {number: 1}}, 1, sequence=1)


def note(fields):
    return gen.packet({7212: fields})


def request(heap, expected=None):
    return note({2: {1: heap, 2: expected}})


def native(count=1, pid=7, **options):
    heap = gen.Heapprofd()
    return [heap.dump(pid, (n + 1) * SECOND, STACK, **options) for n in range(count)]


def java(ts=SECOND, sequence=100):
    heap = gen.JavaHeap()
    heap.add("a.A", root=1)
    return heap.packets(7, ts, sequence)


class Verdict(Case):
    def judge(self, *parts, exit):
        """Maps each problem's code to its severity."""
        self.info = self.json("info", "-", stdin=b"".join(parts), exit=exit)
        self.assertEqual(self.info["whole"], exit == 0)
        self.causes = "\n".join(problem["cause"] for problem in self.info["problems"])
        return {problem["code"]: problem["severity"] for problem in self.info["problems"]}

    def sizes(self):
        return [dump["size_bytes"] for process in self.info["processes"]
                for heap in process["heaps"] for dump in heap["dumps"]]


class Recordings(Verdict):
    def test_an_overwritten_ring_is_explained(self):
        problems = self.judge((DATA / "clang-wrapped.pftrace").read_bytes(), exit=5)
        self.assertEqual(problems["buffer_overwritten"], "loss")
        self.assertRegex(self.causes, "ring buffer 1 .* 889 chunks were overwritten")
        self.assertEqual(self.sizes(), [None] * 8)

    def test_our_other_recordings_are_whole(self):
        for path in set(DATA.glob("gallery-*.pftrace")) | {DATA / "traced-wire.pftrace"}:
            with self.subTest(path.name):
                problems = self.judge(path.read_bytes(), exit=0)
                self.assertLessEqual(set(problems.values()), {"note"})

    @needs_shared
    def test_real_android_traces_raise_no_false_alarm(self):
        paths = sorted((SHARED / "traces/android").iterdir())
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                problems = self.judge(path.read_bytes(), exit=0)
                self.assertEqual([code for code in problems if problems[code] != "note"], {
                    "android10-unity": ["not_unwound"],
                    "android12-cpu-samples": ["samples_dropped"]}.get(path.stem, []))

    def test_a_loss_in_any_part_of_a_joined_trace_counts(self):
        sound = config(NATIVE) + START + native()[0] + stats({}, {})
        lossy = config(NATIVE) + START + native(pid=8)[0] + stats({}, {3: 2})
        self.assertEqual(self.judge(sound, sound, exit=0), {})
        for parts in (sound, lossy), (lossy, sound):
            self.assertEqual(self.judge(*parts, exit=5), {"buffer_overwritten": "loss"})


class Buffers(Verdict):
    def test_each_kind_of_loss_in_a_heap_buffer(self):
        for field, code in (3, "buffer_overwritten"), (18, "buffer_full"), (19, "packets_dropped"):
            problems = self.judge(config(NATIVE), START, *native(), stats({}, {field: 1}), exit=5)
            self.assertEqual(problems, {code: "loss"})

    def test_loss_in_another_buffer_is_a_warning(self):
        problems = self.judge(config(NATIVE), START, *native(), stats({18: 5}, {}), exit=0)
        self.assertEqual(problems, {"buffer_full": "warning"})

    def test_a_ring_that_wrapped_over_read_data_lost_nothing(self):
        self.assertEqual(self.judge(config(NATIVE), START, *native(), stats({}, {4: 9}), exit=0),
                         {})

    def test_a_trace_that_ends_before_its_recording(self):
        recording = config(NATIVE) + event(2) + START + native()[0]
        for end in b"", event(5):
            self.assertEqual(self.judge(recording, end, exit=5), {"recording_unfinished": "loss"})
        for end in event(5) + event(4), event(5) + stats({}), event(10):
            self.assertEqual(self.judge(recording, end, exit=0), {})


class Dumps(Verdict):
    def test_a_native_dump_that_never_ends_is_partial(self):
        first, second = native(2)
        cut = second[:-len(gen.packet({37: {7: 3}}, 2 * SECOND, 2))]
        self.assertEqual(self.judge(START, first, cut, exit=5), {"dump_unfinished": "loss"})
        self.assertEqual(self.sizes(), [4096, None])

    def test_native_totals_heal_after_a_lost_dump(self):
        dumps = native(4)
        del dumps[1]
        self.assertEqual(self.judge(START, *dumps, exit=5), {"packets_missing": "loss"})
        self.assertEqual(self.sizes(), [4096, None, 4096])

    def test_a_stack_that_was_freed_in_a_lost_dump_does_not_stay_live(self):
        heap = gen.Heapprofd()
        dumps = [heap.dump(7, 1, {**STACK, ("g",): (9000, 0)}),
                 heap.dump(7, 2, {**STACK, ("g",): (9000, 9000)}),
                 heap.dump(7, 3, STACK), heap.dump(7, 4, STACK)]
        self.judge(START, dumps[0], *dumps[2:], exit=5)
        self.assertEqual(self.sizes(), [13096, None, 4096])

    def test_stacks_that_were_lost_spoil_later_dumps(self):
        heap = gen.Heapprofd()
        later = {**STACK, ("g",): (64, 0)}
        dumps = [heap.dump(7, n + 1, later if n else STACK) for n in range(4)]
        self.assertEqual(self.judge(START, dumps[0], *dumps[2:], exit=5)["stacks_missing"], "loss")
        self.assertEqual(self.sizes(), [4096, None, None])

    def test_a_java_dump_lacking_any_packet_is_partial(self):
        for lost, code in enumerate(["packets_missing", "packets_missing", "dump_unfinished"]):
            packets = java()
            del packets[lost]
            problems = self.judge(START, *packets, *java(2 * SECOND), exit=5)
            self.assertEqual(problems, {code: "loss"})
            self.assertEqual(self.sizes(), [None, 16])

    def test_interleaved_java_dumps_are_whole(self):
        packets = [p for pair in zip(java(), java(2 * SECOND, sequence=101)) for p in pair]
        self.assertEqual(self.judge(START, *packets, exit=0), {})
        self.assertEqual(self.sizes(), [16, 16])

    def test_each_way_in_which_heapprofd_gives_up(self):
        for header, code in (({7: 1}, "shared_memory_overrun"), ({14: 1}, "shared_memory_overrun"),
                             ({8: 1}, "shared_memory_corrupt"), ({10: 1}, "guardrail_hit"),
                             ({14: 2}, "invalid_stack_bounds")):
            heap = gen.Heapprofd()
            problems = self.judge(
                START, heap.dump(7, 1, STACK), heap.dump(7, 2, STACK, header=header), exit=5)
            self.assertEqual(problems[code], "loss")
            self.assertIn("com.example.app (pid 7)", self.causes)
            self.assertEqual(self.sizes()[0], 4096)

    def test_a_rejection_is_no_dump_and_no_gap(self):
        first, second = native(2)
        rejection = gen.packet({37: {5: {1: 8, 4: 1}}}, SECOND, 2)
        problems = self.judge(START, first, rejection, second, exit=5)
        self.assertEqual(problems, {"profiled_elsewhere": "loss"})
        self.assertEqual(self.sizes(), [4096, 4096])


class EmptyHeaps(Verdict):
    def test_each_cause_has_its_own_message(self):
        phone = gen.packet({45: {2: "google/a/b:14/UP1A/1:user/release-keys", 5: 34}}, sequence=1)
        locked = gen.packet({47: {1: {1: "com.example.app", 2: 10001}}}, sequence=3)
        idle = gen.packet({37: {7: 0}}, SECOND, 2)
        cases = {
            "not_profileable": [config(NATIVE), phone, locked, START],
            "process_not_found": [config(NATIVE), gen.process(9, "com.example.ap")],
            "no_allocations": [config(NATIVE), START, idle],
            "never_attached": [config(NATIVE), phone, START],
            "bad_config": [config({**NATIVE, 105: {2: "com.example.app"}}), START],
            "unsupported": [config(JAVA), gen.packet({45: {5: 29}}, sequence=1), START],
            "no_java_dump": [config(JAVA), phone, START],
        }
        for code, parts in cases.items():
            with self.subTest(code):
                self.assertEqual(self.judge(*parts, exit=0), {code: "warning"})
                heap = self.info["problems"][0]["heap"]
                self.assertEqual(self.judge(*parts, request(heap), exit=5), {code: "loss"})
                self.assertTrue(self.info["problems"][0]["remedy"])

    def test_the_recorder_s_explanation_replaces_a_guess(self):
        told = note({5: {1: 2, 2: "malloc_debug", 4: "native", 5: "malloc debug is on"}})
        self.assertEqual(self.judge(START, request("native"), told, exit=5),
                         {"malloc_debug": "loss"})

    def test_a_trace_of_counters_is_whole(self):
        self.assertEqual(self.judge(START, gen.memory(7, SECOND, 100), exit=0), {})


class Notes(Verdict):
    def test_dumps_expected_against_dumps_received(self):
        for expected, problems in ((1, {"dump_count": "note"}), (3, {}), (4, {}),
                                   (9, {"dump_count": "warning"})):
            self.assertEqual(self.judge(START, request("native", expected), *native(3), exit=0),
                             problems)

    def test_an_exit_is_no_loss_and_dates_the_last_java_dump(self):
        for reason, severity in ("stopped", "note"), ("low_memory", "warning"):
            gone = note({3: {1: 7, 2: 5 * SECOND, 3: reason}})
            self.assertEqual(self.judge(START, *java(), gone, exit=0), {"process_exited": severity})
            self.assertRegex(self.causes, r"4(\.0)? s after its last whole Java dump")
            self.assertEqual(self.info["processes"][0]["exit"]["reason"], reason)

    def test_a_java_dump_that_a_requested_stop_cut_short_is_no_loss(self):
        cases = (java(), "stopped", 0), (java(), "crash", 5), ([], "stopped", 5)
        for earlier, reason, exit in cases:
            gone = note({3: {1: 7, 2: 5 * SECOND, 3: reason}})
            problems = self.judge(START, *earlier, java(4 * SECOND, 101)[0], gone, exit=exit)
            self.assertIn("dump_unfinished", problems)
            self.assertIsNone(self.sizes()[-1])

    def test_the_profiler_s_cost_is_not_summed_over_dumps(self):
        dumps = native(3, header={5: {1: 30, 2: 100, 5: 9000, 6: 250000}, 12: 8192})
        self.assertEqual(set(self.judge(START, *dumps, exit=0)),
                         {"app_blocked", "not_unwound", "sampling_widened"})
        self.assertIn("for 250 ms", self.causes)
        self.assertEqual(self.info["processes"][0]["profiler_cost"], {
            "samples": 100,
            "unwinding_errors": 30,
            "unwinding_ns": 9000000,
            "blocked_ns": 250000000
        })

    def test_time_suspended_and_time_without_the_link(self):
        problems = self.judge(
            gen.clocks(SECOND), gen.process(7, "app"), *native(),
            gen.clocks(70 * SECOND, 10 * SECOND), note({4: {1: 80 * SECOND, 2: 85 * SECOND}}),
            exit=0)
        self.assertEqual(problems, {"device_suspended": "note", "link_gap": "warning"})
        self.assertEqual(self.info["suspended_ns"], 60 * SECOND)
        self.assertEqual([(gap["reason"], gap["duration_ns"]) for gap in self.info["gaps"]],
                         [("suspend", 60 * SECOND), ("link", 5 * SECOND)])

    def test_sleep_between_joined_recordings_is_not_counted(self):
        parts = [
            gen.clocks(boot, SECOND) + config(NATIVE) + native()[0]
            for boot in (SECOND, 99 * SECOND)
        ]
        self.assertEqual(self.judge(*parts, exit=0), {})
