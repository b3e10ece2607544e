"""Samples that were dropped or badly unwound are told in every view."""
from apps import start
from harness import SHARED, Case, needs_shared, sql
from tracegen import SECOND, Heapprofd, packet

ANDROID = SHARED / "traces/android"


def samples(seconds):
    writer = Heapprofd(9)
    sample = {1: 0, 2: 100, 3: 100, 4: writer.callstack(("main", "draw"))}
    return start() + packet({13: 1, 12: writer.new}, sequence=9) + b"".join(
        packet({66: sample}, second * SECOND, 9) for second in range(1, seconds + 1))


def lost(second, fields):
    """The first sample starts the recording."""
    return packet({66: {1: 0, **fields}}, int((second + 1.5) * SECOND), 9)


class Dropped(Case):
    def assert_told(self, trace, words):
        info = self.heaplapse("info", trace).stdout
        self.assertIn(words, " ".join(info.split()))
        self.assertIn("CPU samples were lost", info)
        for args in (["flame", trace], ["diff", trace, trace], ["query", trace, "SELECT 1"],
                     ["report", trace, "-o", "run.html"]):
            self.assertIn(words, " ".join(self.heaplapse(*args).stderr.split()), args)

    def test_how_many_and_when(self):
        trace = self.write("run.pftrace", samples(10) + lost(2, {17: 1000}) + lost(3, {17: 200})
                           + lost(7, {2: 100, 3: 100, 18: 3}))
        self.assert_told(trace, "missing at 2 to 4 s, 7 to 8 s: the kernel dropped 1,200 records, "
                                "1 sample found the unwinder's queue full, and 10 were kept")
        self.assertEqual(sql(self.ingest(trace), "SELECT count, dropped_by FROM sample_loss"),
                         [(1000, "kernel"), (200, "kernel"), (1, "unwinder")])

    def test_many_stretches_are_counted(self):
        trace = samples(20) + b"".join(lost(second, {17: 1}) for second in range(0, 16, 2))
        self.assert_told(self.write("run.pftrace", trace), "8 to 9 s and 3 more: the kernel")

    def test_those_without_a_stack_are_counted(self):
        trace = self.write("run.pftrace", samples(3) + lost(1, {2: 100, 3: 100, 18: 2}))
        self.assertIn("1 of the 4 CPU samples came without", self.heaplapse("flame", trace).stderr)

    def test_none_is_no_problem(self):
        self.assertEqual(self.json("info", self.write("run.pftrace", samples(3)))["problems"], [])

    @needs_shared
    def test_those_of_android_12(self):
        self.assert_told(ANDROID / "android12-cpu-samples.pftrace",
                         "the kernel dropped 9,127 records, and 5,200 were kept")


class UnwindingErrors(Case):
    WORDS = r"3,803 of the 3,835 sampled stacks of .* had unwinding errors"

    def test_android_10_has_them_too(self):
        tables = {1: {1: 1, 2: "main"}, 4: {1: 1}, 2: {1: 1, 2: 1, 3: 1}, 3: {1: 1, 2: 1}}
        dump = {1: 100, 2: {1: 1, 2: 4096, 5: 1}, 5: {1: 3803, 2: 3835}}
        trace = self.write("run.pftrace", start() + packet({37: {**tables, 5: dump}}, SECOND, 2))
        self.assertRegex(self.heaplapse("flame", trace).stderr, self.WORDS)

    @needs_shared
    def test_those_of_a_unity_game(self):
        self.assertRegex(self.heaplapse("info", ANDROID / "android10-unity.heapprofd").stdout,
                         self.WORDS)
