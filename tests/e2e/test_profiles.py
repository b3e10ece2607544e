"""Other tools' profiles, from small files whose answers can be worked out by hand."""
import gzip
import json
import struct

from graphs import GraphCase, read_folded
from harness import DATA, sql
from tracegen import message, packed

FOLDED = "main;load;parse 30\nmain;draw frame 12\nmain;load;parse 5\n[unknown];x 1\n"

PERF = """\
Render Thread 2  812/845 [003]  5076.100000:     250000 cpu-clock:u:
\t    7fa4b39f24f8 ns::draw(int, char)+0x18 (/usr/lib/libapp.so)
\t            1a2b [unknown] (/usr/lib/libc.so.6 (deleted))

app   812/812 [000]  5077.600000123:     250000 cpu-clock:u:
\tffffffff81000000 do_syscall_64+0x5d ([kernel.kallsyms])
\t          401000 main+0x1 (/bin/app)

             app   812/812  5078.000000:  250000 cpu-clock:u:      401020 main+0x20 (/bin/app)
"""
PERF_STACKS = {("libc.so.6 (deleted)+0x1a2b", "ns::draw(int, char)"): 1,
               ("main", "do_syscall_64"): 1, ("main",): 1}

LUAU = "300 a.lua,inner,7;a.lua,,1\n200 [C],print,;a.lua,inner,7;a.lua,,1\n50 GC,GC,\n"
OUTER = "(anonymous) a.lua:1"
LUAU_STACKS = {(OUTER, "inner"): 300, (OUTER, "inner", "print"): 200, ("GC",): 50}


def v8_node(node_id, name, **links):
    place = {"functionName": name, "url": "file:///app.js", "lineNumber": node_id}
    return {"id": node_id, "callFrame": place, **links}


CPUPROFILE = {
    "nodes": [v8_node(1, "(root)", children=[2]), v8_node(2, "main", children=[3], hitCount=1),
              v8_node(3, "", hitCount=2)],
    "startTime": 1_000_000, "endTime": 3_000_000,
    "samples": [2, 3, 3], "timeDeltas": [100, 1_000_000, 300]}
V8_STACKS = {("main",): 1, ("main", "(anonymous) app.js:4"): 2}


def event(phase, name, ts, tid=1, **more):
    return {"ph": phase, "name": name, "ts": ts, "pid": 1, "tid": tid, **more}


EVENTS = [
    event("X", "child", 10, dur=30), event("B", "parent", 10), event("X", "other", 0, 2, dur=7),
    event("E", "", 100), event("E", "stray", 200), event("i", "instant", 20),
    event("M", "thread_name", 0, 2, args={"name": "Worker"})]
EVENT_STACKS = {("parent",): 60, ("parent", "child"): 30, ("other",): 7}

PPROF = message({
    1: [{1: 1, 2: 2}, {1: 3, 2: 4}],
    2: [{1: packed([2, 1]), 2: packed([3, 4096])}, {1: [3, 1], 2: [1, 0]}],
    3: {1: 1, 2: 0x1000, 5: 8},
    4: [{1: 1, 2: 1, 4: {1: 1, 2: 5}}, {1: 2, 2: 1, 4: [{1: 3, 2: 9}, {1: 2, 2: 7}]},
        {1: 3, 2: 1, 3: 0x1234}],
    5: [{1: 1, 2: 5}, {1: 2, 2: 6}, {1: 3, 2: 7}],
    6: ["", "alloc_objects", "count", "inuse_space", "bytes", "main", "outer", "inlined",
        "/bin/app"]})


def nflxprofile(nodes, samples):
    times = b"\x09" + struct.pack("<d", 100) + b"\x11" + struct.pack("<d", 103)
    return times + message({
        3: packed(samples), 4: struct.pack(f"<{len(samples)}d", *[0.5] * len(samples)),
        5: [{1: key, 2: node} for key, node in nodes.items()]})


def speedscope(*profiles):
    return {"profiles": profiles, "shared": {"frames": [{"name": "main"}, {"name": "draw"}]}}


def sampled(unit, weights=(2, 3, 4)):
    return {"type": "sampled", "name": "ui", "unit": unit, "samples": [[0], [0, 1], [0, 1]],
            "weights": weights}


def evented(unit):
    steps = ("O", 0, 1), ("O", 1, 2), ("C", 1, 9), ("C", 0, 10)
    return {"type": "evented", "name": "worker", "unit": unit,
            "events": [dict(zip(("type", "frame", "at"), step)) for step in steps]}


class ProfileCase(GraphCase):
    def stacks(self, content, *args):
        """Each file gets a new name, which tells nothing of its format."""
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content)
        path = self.write(f"profile-{len(list(self.dir.iterdir()))}", content)
        return self.flame(path, "--raw", *args)

    def refusal(self, content, *args):
        return self.refused("flame", self.write("bad", content), *args, exit=3)


class Formats(ProfileCase):
    def test_folded_stacks_add_up(self):
        self.assertEqual(self.stacks(FOLDED), {
            ("main", "load", "parse"): 35, ("main", "draw frame"): 12, ("[unknown]", "x"): 1})

    def test_perf_script_gives_stacks_threads_times_and_periods(self):
        self.assertEqual(self.stacks(PERF), PERF_STACKS)
        self.assertEqual(sum(self.stacks(PERF, "--metric", "cpu-clock").values()), 750000)
        self.assertEqual(len(self.stacks(PERF, "--thread", "Render Thread 2")), 1)
        self.assertEqual(self.stacks(PERF, "--range", "1s..1.7s"), {("main", "do_syscall_64"): 1})
        self.assertEqual(
            sql(self.ingest(PERF.encode()), "SELECT DISTINCT ts FROM stack_sample ORDER BY 1"),
            [(5076100000000,), (5077600000123,), (5078000000000,)])

    def test_a_cpuprofile_counts_samples_and_their_time(self):
        self.assertEqual(self.stacks(CPUPROFILE), V8_STACKS)
        self.assertEqual(sum(self.stacks(CPUPROFILE, "--metric", "cpu").values()), 1_000_400)
        self.assertEqual(self.stacks(CPUPROFILE, "--range", "0s..0.5s"), {("main",): 1})
        self.assertEqual(self.stacks({**CPUPROFILE, "samples": []}), V8_STACKS)

    def test_trace_events_nest_in_both_forms_and_unclosed(self):
        for form in (EVENTS, {"meta": {"a": [1]}, "traceEvents": EVENTS, "z": 1},
                     json.dumps(EVENTS)[:-1] + ",\n"):
            self.assertEqual(self.stacks(form), EVENT_STACKS)
        self.assertEqual(self.stacks(EVENTS, "--thread", "Worker"), {("other",): 7})

    def test_a_range_gets_its_share_of_a_long_slice(self):
        events = [event("X", "long", 0, dur=2_000_000)]
        self.assertAlmostEqual(self.stacks(events, "--range", "1s..1.5s")[("long",)], 500_000,
                               delta=10_000)

    def test_v8_samples_among_trace_events_span_their_chunks(self):
        def chunk(nodes, samples):
            data = {"cpuProfile": {"nodes": nodes, "samples": samples},
                    "timeDeltas": [5] * len(samples)}
            return event("P", "ProfileChunk", 9, tid=8, id="0x1", args={"data": data})
        self.assertEqual(V8_STACKS, self.stacks([
            event("P", "Profile", 0, id="0x1", args={"data": {"startTime": 0}}),
            chunk([v8_node(1, "(root)"), v8_node(2, "main", parent=1)], [2]),
            chunk([v8_node(3, "", parent=2)], [3, 3])], "--metric", "samples", "--thread", "1"))

    def test_v8_chunks_may_come_in_any_order_or_be_lost(self):
        def chunk(ts, nodes, samples):
            data = {"cpuProfile": {"nodes": nodes, "samples": samples}}
            return event("P", "ProfileChunk", ts, id="0x1", args={"data": data})
        first = chunk(1, [v8_node(1, "(root)"), v8_node(2, "main", parent=1)], [2])
        second = chunk(2, [v8_node(3, "work", parent=2)], [2, 3])
        self.assertEqual(self.stacks([second, first]), {("main",): 2, ("main", "work"): 1})
        self.assertEqual(self.stacks([second]), {("[lost]",): 1, ("[lost]", "work"): 1})

    def test_a_trace_event_can_hold_a_whole_cpuprofile(self):
        whole = event("I", "CpuProfile", 5, args={"data": {"cpuProfile": CPUPROFILE}})
        self.assertEqual(self.stacks([whole]), V8_STACKS)

    def test_a_cpuprofile_can_nest_its_nodes(self):
        leaf = {"id": 3, "functionName": "", "url": "app.js", "lineNumber": 4, "children": []}
        head = {"id": 1, "functionName": "(root)",
                "children": [{"id": 2, "functionName": "main", "children": [leaf]}]}
        nested = {"head": head, "startTime": 1, "samples": [2, 3, 3],
                  "timestamps": [1_000_000, 1_000_100, 1_000_400]}
        self.assertEqual(self.stacks(nested), V8_STACKS)
        self.assertEqual(sum(self.stacks(nested, "--metric", "cpu").values()), 400)
        sampled_heap = json.dumps({"head": {**head, "selfSize": 0}})
        self.assertIn("V8 heap profile", self.refusal(sampled_heap))

    def test_trace_events_can_list_samples_and_frames_apart(self):
        self.assertEqual(self.stacks({
            "traceEvents": [event("M", "thread_name", "0", "76", args={"name": "js"})],
            "samples": [{"ts": "5", "pid": 1, "tid": "76", "sf": frame} for frame in (1, 2, 2)],
            "stackFrames": {"2": {"name": "draw", "parent": 1}, "1": {"name": "main"}},
        }, "--thread", "76"), {("main",): 1, ("main", "draw"): 2})

    def test_perf_script_keeps_events_apart_without_periods_or_indents(self):
        text = "app 7 cycles:\n1a2b main (/bin/app)\n\napp 7 faults:\n1a3b load (/bin/app)\n"
        self.assertEqual(self.stacks(text), {("main",): 1, ("load",): 1})
        self.assertEqual(self.stacks(text, "--metric", "faults"), {("load",): 1})

    def test_perf_script_tells_frames_apart_when_only_some_are_indented(self):
        kernel, user = "ffffffff81000001 idle ([kernel.kallsyms])\n", "    7f01 main (/bin/app)\n"
        text = "".join(f"app 7 1.0: cycles:\n{lines}\n" for lines in (kernel, kernel + user, user))
        self.assertEqual(self.stacks(text), {("idle",): 1, ("main", "idle"): 1, ("main",): 1})

    def test_each_pprof_sample_type_is_a_metric_and_the_last_the_default(self):
        self.assertEqual(self.stacks(PPROF), {("main", "outer", "inlined"): 4096})
        self.assertEqual(self.stacks(PPROF, "--metric", "alloc_objects"),
                         {("main", "outer", "inlined"): 3, ("main", "app+0x234"): 1})

    def test_nflxprofile_by_children_by_parents_and_by_whole_stacks(self):
        for nodes in ({0: {1: "root", 3: 1}, 1: {1: "java", 3: 2}, 2: {1: "run"}},
                      {2: {1: "run", 5: 1}, 1: {1: "java", 5: 0}},
                      {1: {1: "java"}, 2: {1: "java", 10: {1: "run"}}}):
            self.assertEqual(self.stacks(nflxprofile(nodes, [2, 1, 2])),
                             {("java",): 1, ("java", "run"): 2})

    def test_perf_script_with_any_choice_of_columns(self):
        def samples(columns):
            text = f"Thread 2 {columns} \n\t12 leaf+0x4 (/bin/app)\n\t13 main+0x4 (/bin/app)\n\n"
            return sql(self.ingest(text.encode()),
                       """SELECT thread.name, tid, ts, max(weight), stack
                FROM stack_sample JOIN thread USING (utid) JOIN stack_text USING (callsite_id)""")
        for columns in ("U", "K", "[001] KS", "2024-05-06 10:11:12.000100",
                        "U 2024-05-06 10:11:12.1"):
            self.assertEqual(samples(f"100 {columns}  10.000100:  250000 cpu-clock:"),
                             [("Thread 2", 100, 10_000_100_000, 250000, "main;leaf")])
        for columns in "100", "7/100", "100 [001]", "100 U":
            self.assertEqual(samples(columns), [("Thread 2", 100, None, 1, "main;leaf")])

    def test_fractions_are_kept_as_millionths(self):
        self.assertEqual(self.stacks("a 0.4\nb 3e-1\nc 2\n"),
                         {("a",): 400_000, ("b",): 300_000, ("c",): 2_000_000})
        self.assertEqual(self.stacks("a 4.0\nb 9007199254740993\n"), {("a",): 4, ("b",): 2**53 + 1})

    def test_speedscope_sampled_and_evented_in_each_unit(self):
        for profile, unit, scale in (
                (sampled, "none", 1), (sampled, "bytes", 1), (sampled, "milliseconds", 10**6),
                (evented, "none", 1), (evented, "bytes", 1), (evented, "milliseconds", 1000)):
            self.assertEqual(self.stacks(speedscope(profile(unit))),
                             {("main",): 2 * scale, ("main", "draw"): 7 * scale})
        both = speedscope(sampled("none", (1, 0.5, 0)), evented("none"))
        self.assertEqual(self.stacks(both, "--thread", "ui"),
                         {("main",): 1_000_000, ("main", "draw"): 500_000})
        self.assertEqual(self.stacks(speedscope(evented("seconds")), "--range", "0s..1s"),
                         {("main",): 1_000_000})
        for wrong, words in ({"samples": [[2]] * 3}, "not defined"), ({"weights": []}, "0 weights"):
            self.assertIn(words, self.refusal(json.dumps(speedscope({**sampled("none"), **wrong}))))

    def test_luau_in_its_three_forms(self):
        self.assertEqual(self.stacks(LUAU), LUAU_STACKS)
        self.assertEqual(LUAU_STACKS, self.stacks({"Version": 1, "Children": {
            "GC,GC,": {"TotalDuration": 50},
            "a.lua,,1": {"TotalDuration": 500, "Children": {"a.lua,inner,7": {
                "TotalDuration": 500, "Children": {"[C],print,": {"TotalDuration": 200}}}}}}}))
        second = {"Version": 2, "Categories": [{"Name": "Scripts", "NodeId": 3}],
                  "Functions": [{"Name": "f"}, {"Source": "a.lua", "Line": 1}],
                  "Nodes": [{"TotalDuration": 30},
                            {"TotalDuration": 90, "FunctionIds": [1], "NodeIds": [1]},
                            {"TotalDuration": 100, "FunctionIds": [2], "NodeIds": [2]}]}
        self.assertEqual(self.stacks(second),
                         {("Scripts",): 10, ("Scripts", OUTER): 60, ("Scripts", OUTER, "f"): 30})


class Differences(ProfileCase):
    def sides(self, *args):
        return read_folded(self.heaplapse("flame", *args, "--format", "folded").stdout, 2)

    def test_negative_samples_are_what_shrank(self):
        path = self.write("delta", PPROF + message({2: {1: 1, 2: packed([-1, -1024])}}))
        self.assertEqual(self.sides(path),
                         {("main", "outer", "inlined"): (0, 4096), ("main",): (1024, 0)})
        self.assertIn("+3.00 KiB (4.00 KiB grew, 1.00 KiB shrank)",
                      self.heaplapse("flame", path, "--format", "table").stdout)
        self.assertIn("a difference already", self.refused("diff", path, path))

    def test_our_own_diffs_read_back(self):
        source = DATA / "gallery-leak.pftrace", "--base-dump", "10", "--dump", "15"
        for name in "d.folded", "d.pb.gz", "d.speedscope.json":
            self.heaplapse("diff", *source, "-o", name)
            self.assertEqual(self.sides(name), self.diff(*source))

    def test_a_name_may_end_in_a_number(self):
        self.assertEqual(self.stacks("Thread 1 5\nThread 2 6\n"),
                         {("Thread 1",): 5, ("Thread 2",): 6})
        self.assertEqual(self.stacks("Thread 1 5\nmain 6\n"), {("Thread 1",): 5, ("main",): 6})
        self.assertEqual(self.stacks("Thread 1 5\n", "--input-format", "folded"),
                         {("Thread 1",): 5})


class FilesAsTheyCome(ProfileCase):
    def test_line_ends_marks_comments_and_compression_change_nothing(self):
        for text in (FOLDED, PERF, LUAU):
            clean = self.stacks(text)
            for saved in (text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16"),
                          "\n# made by hand 2024\n#\n" + text.replace("\n", "\n\n"),
                          text.replace("\n", "\r"), text.rstrip(), gzip.compress(text.encode())):
                self.assertEqual(self.stacks(saved), clean)
        saved = "\r\n" + json.dumps(CPUPROFILE, indent=1).replace("\n", "\r\n")
        self.assertEqual(self.stacks(gzip.compress(saved.encode("utf-8-sig"))), V8_STACKS)

    def test_standard_input_is_read_too(self):
        run = self.heaplapse("flame", "-", "--format", "folded", "--raw", stdin=PERF)
        self.assertEqual(read_folded(run.stdout), PERF_STACKS)

    def test_a_malformed_line_is_named_by_its_number(self):
        self.assertIn("line 6 is not a stack", self.refusal(FOLDED + "\nmain;no count\n"))
        self.assertIn("line 10 is not a sample's header", self.refusal(PERF + "what?\n"))
        self.assertIn("line 4 is not ticks", self.refusal(LUAU + "5 a.lua,f,1;bare\n"))
        self.assertIn("line 3", self.refusal('[\n{"ph": "X"},\n{"ph": }]'))

    def test_links_that_lead_nowhere_or_in_circles_are_refused(self):
        circle = [v8_node(2, "a", children=[3]), v8_node(3, "b", children=[2])]
        self.assertIn("circle", self.refusal(json.dumps({**CPUPROFILE, "nodes": circle})))
        self.assertIn("node 9", self.refusal(json.dumps({**CPUPROFILE, "samples": [9]})))
        self.assertIn("do not form a tree", self.refusal(json.dumps({
            "Version": 2, "Categories": [{"Name": "c", "NodeId": 1}], "Functions": [{}],
            "Nodes": [{"TotalDuration": 1, "FunctionIds": [1], "NodeIds": [1]}]})))
        self.assertIn("cut short", self.refusal(gzip.compress(FOLDED.encode() * 999)[:-20]))

    def test_anything_else_gets_the_list_of_formats(self):
        for content in ("Dear diary,\n", "Chapter 1\nIt was dark.\n", "width: 4\n", "1 2 3\n",
                        "01-02 10:00:00.123  100  100 E Tag: no luck\n" * 3,
                        '{"name": "package"}', b"\x89PNG\r\n\x1a\n\0\0"):
            self.assertRegex(self.refusal(content), "(?s)not a profile.*pprof.*Luau")

    def test_what_must_be_converted_first_gets_the_command(self):
        heap = "heap profile: 1: 8 [ 1: 8] @ heapprofile\n 1: 8 [ 1: 8] @ 0x401000 0x402000\n"
        for content, command in ((heap, "pprof -proto"), (heap.encode("utf-16"), "pprof -proto"),
                                 ("goroutine profile: total 1\n1 @ 0x1\n", "pprof -proto"),
                                 (struct.pack("<5Q", 0, 3, 0, 10000, 0), "pprof -proto"),
                                 (b"PERFILE2h" + bytes(99), "perf script -i")):
            self.assertIn(command, self.refusal(content))

    def test_the_format_can_be_forced_even_for_a_cached_file(self):
        path = self.write("either", "7 a,b,1;c,d,\n")
        self.assertEqual(self.total(path), 7)
        self.assertIn("line 1", self.refused("flame", path, "--input-format", "folded", exit=3))


class Uses(ProfileCase):
    def test_our_own_output_reads_back_to_the_same_tree(self):
        for heap in ("native", "java"):
            source = ("flame", DATA / "app-leak.pftrace", "--heap", heap, "--format")
            folded = self.heaplapse(*source, "folded").stdout
            self.assertEqual(self.stacks(folded), read_folded(folded))
            for other in "pprof", "speedscope":
                written = self.heaplapse(*source, other, binary=True).stdout
                self.assertEqual(self.stacks(written), read_folded(folded))

    def test_info_gives_the_format_and_each_metrics_total(self):
        path = self.write("heap", PPROF)
        self.assertRegex(self.heaplapse("info", path).stdout,
                         r"(?s)Format +pprof.*inuse_space +4\.00 KiB.*alloc_objects +4 ")
        self.assertEqual(self.json("info", self.write("cpu", PERF))["sample_metrics"], [
            {"name": "samples", "unit": "count", "total": 3, "has_times": True},
            {"name": "cpu-clock", "unit": "nanoseconds", "total": 750000, "has_times": True}])

    def test_info_weighs_unnamed_libraries_by_their_samples(self):
        text = "app 7 1.0: cycles:\n\t1a2b [unknown] (/lib/libgame.so)\n"
        self.assertRegex(self.heaplapse("info", self.write("cpu", text)).stdout,
                         r"\n +samples +library.*\n +\d +libgame\.so")

    def test_two_formats_can_be_compared_queried_and_reported(self):
        before, after = self.write("before", "main 5\nmain;gone 1\n"), self.write("after", PERF)
        changes = self.diff(before, after)
        self.assertEqual((changes[("main",)], changes[("main", "gone")]), ((5, 1), (1, 0)))
        rows = self.json("query", before, "SELECT stack, weight FROM stack_sample "
                         "JOIN stack_text USING (callsite_id) ORDER BY 1")
        self.assertEqual(
            rows, [{"stack": "main", "weight": 5}, {"stack": "main;gone", "weight": 1}])
        self.heaplapse("report", after, "-o", "page.html")
        self.assertGreater((self.dir / "page.html").stat().st_size, 10_000)
