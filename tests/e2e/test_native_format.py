"""What heapprofd's packets mean, in the ways that a reader most easily gets wrong."""
import tracegen as gen
from harness import Case, sql
from tracegen import SECOND

START = gen.clocks() + gen.process(7, "app")
F, G = ("main", "f"), ("main", "g")
LIVE = "SELECT live_bytes FROM heap_dump ORDER BY id"
ROWS = "SELECT count, size FROM heap_profile_allocation ORDER BY id"


class Native(Case):
    def folded(self, database, *args):
        return self.heaplapse("flame", database, "--format", "folded", *args).stdout.splitlines()


class Packets(Native):
    def test_lengths_may_be_padded_and_the_sequence_may_come_first_or_last(self):
        trace = START + gen.Heapprofd().dump(7, 5, {F: (64, 0)})
        self.assertEqual(trace[2:5], b"\x80\x80\x00")
        fields = gen.message({10: 3, 8: 9, 9: {1: {1: 7, 3: 5}}})
        tidy = b"\n" + gen.varint(len(fields)) + fields
        database = self.ingest(trace + tidy)
        self.assertEqual(sql(database, LIVE), [(64,)])
        self.assertEqual(sql(database, "SELECT ts, value FROM counter"), [(9, 5120)])

    def test_the_loss_flag_on_a_first_packet_is_no_loss_whatever_its_bits(self):
        heap = gen.Heapprofd()
        dump = heap.dump(7, 5, {F: (64, 0)})
        first = gen.packet({13: 1, 42: 1}, sequence=2)
        for mask in 1, 3, 65:
            trace = START + dump.replace(first, gen.packet({13: 1, 42: mask}, sequence=2))
            self.assertEqual(sql(self.ingest(trace), LIVE), [(64,)])

    def test_stacks_may_follow_their_samples_in_packets_of_their_own(self):
        heap = gen.Heapprofd()
        sample = {1: heap.callstack(F), 2: 64, 5: 1}
        trace = (START + gen.packet({41: 1}, sequence=2)  # how Android 11 clears the state
                 + gen.packet({37: {5: {1: 7, 2: sample, 9: 5}, 6: 1, 7: 0}}, 5, 2)
                 + b"".join(gen.packet({12: {table: entries}}, sequence=2)
                            for table, entries in reversed(list(heap.new.items())))
                 + gen.packet({37: {7: 1}}, 5, 2))
        database = self.ingest(trace)
        self.assertEqual(self.folded(database), ["main;f 64"])
        self.assertEqual(sql(database, "SELECT heap FROM heap_dump"), [("native",)])

    def test_ids_belong_to_one_sequence_and_last_from_dump_to_dump(self):
        one, two = gen.Heapprofd(2), gen.Heapprofd(4)
        database = self.ingest(
            START + one.dump(7, 1, {("a",): (1, 0)}) + two.dump(8, 1, {("b",): (2, 0)})
            + one.dump(7, 2, {("a",): (10, 0)}) + two.dump(8, 2, {("b",): (20, 0)}))
        self.assertEqual(self.folded(database, "--process", "7"), ["a 10"])
        self.assertEqual(self.folded(database, "--process", "8"), ["b 20"])


class Time(Native):
    def test_dump_times_follow_the_snapshot_that_was_in_force(self):
        hour, heap = 3600 * SECOND, gen.Heapprofd()
        trace = (gen.clocks(5 * hour, SECOND) + gen.process(7, "app", ts=5 * hour)
                 + heap.dump(7, 5 * hour + SECOND, {F: (1, 0)}, header={9: 2 * SECOND})
                 + heap.dump(7, 6 * hour + SECOND, {F: (2, 0)}, header={9: 11 * SECOND})
                 + gen.clocks(6 * hour, 10 * SECOND))
        self.assertEqual(
            sql(self.ingest(trace), "SELECT ts FROM heap_profile_allocation ORDER BY id"),
            [(5 * hour + SECOND,), (6 * hour + SECOND,)])

    def test_dumps_that_share_a_timestamp_or_change_nothing_keep_their_rows(self):
        heap = gen.Heapprofd()
        dumps = [heap.dump(7, ts, {F: (900, freed)}, header={9: 5})
                 for ts, freed in ((10, 0), (20, 0), (30, 400))]
        self.assertEqual(
            sql(self.ingest(START + b"".join(dumps)), "SELECT dump, ts, live_bytes FROM heap_dump"),
            [(1, 10, 900), (2, 20, 900), (3, 30, 500)])


class Totals(Native):
    def test_totals_become_changes_and_a_stack_may_return_under_a_new_id(self):
        heap = gen.Heapprofd()
        trace = (START + heap.dump(7, 1, {F: (4096, 0), G: (8, 0)})
                 + heap.dump(7, 2, {F: (12288, 12288), G: (8, 0)}) + heap.dump(7, 3, {G: (8, 0)}))
        heap.ids[7]["retired"] = heap.ids[7].pop(F)
        database = self.ingest(trace + heap.dump(7, 4, {F: (4096, 0), G: (8, 0)}))
        self.assertEqual(sql(database, LIVE), [(4104,), (8,), (8,), (4104,)])
        self.assertEqual(sql(database, ROWS),
                         [(1, 4096), (1, 8), (2, 8192), (-3, -12288), (1, 4096)])

    def test_a_stack_may_return_under_its_old_id_with_its_totals_restarted(self):
        heap = gen.Heapprofd()
        trace = (START + heap.dump(7, 1, {F: (900, 900), G: (8, 0)}) + heap.dump(7, 2, {G: (8, 0)})
                 + heap.dump(7, 3, {F: (100, 0), G: (8, 0)}))
        self.assertEqual(
            sql(self.ingest(trace), "SELECT live_bytes, allocated_bytes FROM heap_dump"),
            [(8, 908), (8, 908), (108, 1008)])

    def test_a_stack_that_a_dump_leaves_out_was_not_freed(self):
        heap = gen.Heapprofd()
        trace = START + heap.dump(7, 1, {F: (100, 0)}) + heap.dump(7, 2, {G: (8, 0)})
        self.assertEqual(sql(self.ingest(trace), LIVE), [(100,), (108,)])

    def test_sizes_and_counts_are_not_scaled_by_the_interval(self):
        trace = START + gen.Heapprofd().dump(7, 1, {F: (65536, 0, 2, 0)}, interval=32768)
        self.assertEqual(
            sql(self.ingest(trace),
                "SELECT live_bytes, live_count, sampling_interval FROM heap_dump"),
            [(65536, 2, 32768)])

    def test_heaps_stay_apart_and_each_keeps_its_meaning(self):
        heap = gen.Heapprofd()
        peak = {2: {1: heap.callstack(F), 8: 7000, 9: 2}}
        trace = (START + heap.dump(7, 1, {F: (100, 0)}, heap=None)
                 + heap.dump(7, 1, {F: (5000, 4000)}, heap="com.android.art")
                 + heap.dump(7, 1, {}, heap="pool", header=peak)
                 + heap.dump(7, 2, {F: (300, 0)}, heap=None))
        self.assertEqual(
            sql(self.ingest(trace),
                "SELECT heap, kind, dump, live_bytes FROM heap_dump ORDER BY 1, 3"),
            [("com.android.art", "allocations", 1, None), ("native", "stacks", 1, 100),
             ("native", "stacks", 2, 300), ("pool", "peak", 1, 7000)])

    def test_info_says_when_earlier_allocations_are_not_counted(self):
        for from_startup in 0, 1:
            trace = START + gen.Heapprofd().dump(7, 1, {F: (1, 0)}, header={3: from_startup})
            text = self.heaplapse("info", "-", stdin=trace).stdout
            self.assertEqual("before the recording is not counted" in text, not from_startup)


class Names(Native):
    def test_callstacks_run_outermost_first_and_symbol_lines_innermost_first(self):
        heap = gen.Heapprofd(library="/lib/libapp.so")
        trace = START + heap.dump(7, 1, {("main", ""): (64, 0)})
        lines = [{1: "inner", 2: "a.h", 3: 1}, {1: "outer", 2: "a.c", 3: 2}]
        symbols = gen.packet({61: {1: "/lib/libapp.so", 3: {1: 32, 2: lines}}})
        self.assertEqual(self.folded(self.ingest(trace + symbols)), ["main;outer;inner 64"])

    def test_build_ids_are_binary_and_names_are_any_bytes(self):
        heap, name = gen.Heapprofd(), b"a<b>&c | d\xff"
        heap.callstack((name,))
        heap.new[16] = [{1: 1, 2: b"\x00\xab\x00\xff"}]
        heap.new[19][0][2] = 1
        database = self.ingest(START + heap.dump(7, 1, {(name,): (64, 0)}))
        self.assertEqual(sql(database, "SELECT build_id FROM stack_profile_mapping"),
                         [("00ab00ff",)])
        self.assertEqual(self.json("query", database, "SELECT name FROM stack_profile_frame"),
                         [{"name": "a<b>&c | d\ufffd"}])

    def test_frames_of_one_function_merge_under_its_readable_name(self):
        heap = gen.Heapprofd()
        heap.callstack(("_ZN2ns1fEv",))
        heap.ids[6]["another call in it"] = heap.ids[6].pop(("_ZN2ns1fEv", heap.library))
        database = self.ingest(START + heap.dump(7, 1, {("_ZN2ns1fEv",): (1, 0),
                                                        ("_ZN2ns1fEv", "g"): (2, 0)}))
        self.assertEqual(
            sql(database, "SELECT count(*) FROM stack_profile_frame WHERE name = '_ZN2ns1fEv'"),
            [(2,)])
        self.assertEqual(sorted(self.folded(database)), ["ns::f 1", "ns::f;g 2"])

    def test_a_stack_counts_once_under_a_function_or_library_that_it_passes_twice(self):
        heap, other = gen.Heapprofd(library="/lib/a.so"), ("g", "/lib/b.so")
        totals = {("f", other, "f"): (100, 0), (other,): (1, 0)}
        database = self.ingest(START + heap.dump(7, 1, totals) + heap.dump(7, 2, totals))
        for view, names in ("function", "fg"), ("library", ["a.so", "b.so"]):
            self.assertEqual(
                sql(database, f"SELECT {view}, live_bytes FROM heap_{view} WHERE dump = 2"),
                list(zip(names, [100, 101])))


class System(Native):
    def test_counters_are_bytes_and_absent_is_not_zero(self):
        trace = (START + gen.packet({9: {1: {1: 7, 4: 2, 10: -900}}}, 1, 3)
                 + gen.packet({9: {1: {1: 7, 7: 0}}}, 2, 3)
                 + gen.packet({68: {1: 7, 2: {1: "/lib/a.so", 2: 12}}}, 3, 3))
        database = self.ingest(trace)
        self.assertEqual(sql(database, "SELECT ts, name, value FROM counters ORDER BY 1, 2"),
                         [(1, "mem.rss.anon", 2048), (1, "oom_score_adj", -900),
                          (2, "mem.swap", 0)])
        self.assertEqual(sql(database, "SELECT size_kb FROM profiler_smaps"), [(12,)])

    def test_a_process_may_be_named_late_renamed_or_never_named(self):
        heap = gen.Heapprofd()
        trace = (gen.clocks() + gen.process(8, "zygote64")
                 + b"".join(heap.dump(pid, 1, {F: (1, 0)}) for pid in (7, 8, 9))
                 + gen.process(7, "late", ts=2) + gen.process(8, "renamed", ts=2))
        self.assertEqual(sql(self.ingest(trace), "SELECT pid, process FROM heap_dump ORDER BY 1"),
                         [(7, "late"), (8, "renamed"), (9, None)])

    def test_ids_start_at_zero_and_high_addresses_are_negative(self):
        heap = gen.Heapprofd()
        heap.callstack(("", "f"))
        heap.new[19][0].update({4: 2**64 - 4096, 5: 2**64 - 1})
        database = self.ingest(START + heap.dump(7, 1, {("", "f"): (1, 0)}))
        self.assertEqual(sql(database, "SELECT id, parent_id FROM stack_profile_callsite"),
                         [(0, None), (1, 0)])
        self.assertEqual(sql(database, 'SELECT start, "end", build_id FROM stack_profile_mapping'),
                         [(-4096, -1, "")])
        self.assertEqual(sql(database, "SELECT name FROM stack_profile_frame WHERE id = 0"),
                         [("",)])
