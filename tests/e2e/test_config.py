"""The config command: what it builds, what it refuses, and the configs that users bring."""
import os
import re
import subprocess

from harness import DATA, PERFETTO, ROOT, TIMEOUT, Case, needs_perfetto, sql
from tracegen import message, packet

APP = "com.example.app"
MIB = 2**20

# Between them they use every flag that shapes a config.
VARIED = [
    [APP],
    [APP, "--android", "10"],
    ["--no-native", "--no-java", "--system-memory", "--dmabuf", "--smaps-rollup", "--thread-names",
     "--counter-interval", "250ms", "--counter-buffer", "1MiB", "--compression", "none"],
    ["--package", APP, "--pid", "4242", "--cpu", "--cpu-rate", "250", "--cpu-kernel",
     "--cpu-buffer", "8MiB", "--installed-by", "@null", "--compression", "zstd",
     "--zstd-level", "5"],
    ['odd "name" \\ é\t', "--java-allocations", "--custom-heap", "pool=1KiB", "--all-heaps",
     "--exclude-heap", "noise", "--sampling", "4KiB", "--adaptive-sampling", "1MiB",
     "--shared-memory", "32MiB", "--block-timeout", "2s", "--skip-symbols", "/system",
     "--max-profiler-memory", "1GiB", "--max-profiler-cpu", "10m", "--no-fork-teardown",
     "--no-vfork-detection", "--only-new", "--min-memory", "1MiB", "--native-interval", "1s",
     "--java-interval", "1m", "--smaps", "--ignore-class", "a.B", "--min-java-heap", "1MiB",
     "--buffer-policy", "discard", "--native-buffer", "8MiB", "--java-buffer", "8MiB",
     "--flush-timeout", "9s", "--stop-timeout", "20s"],
    ["--all-processes", "--peak", "--no-block", "--only-running"],
    [APP, "--oom"],
    [APP, "--oom", "--no-native", "--no-java"],
]


def settings(text):
    """Each value of a text config, as 'path.to.field: value'. Data sources go by their names."""
    path, found = [], []
    for line in text.splitlines():
        line = re.sub(r"\s+# .*|:(?= \{$)", "", line).strip()
        if line.endswith("{"):
            path.append(line[:-1].strip())
        elif line == "}":
            path.pop()
        elif line:
            found.append(".".join(path + [line]).removeprefix("data_sources.config."))
    return found


def own(heapprofd="", rest="", buffer="size_kb: 4096", target="pid: 1", sampling=4096):
    return f"""buffers {{ {buffer} }}
data_sources {{ config {{
  name: "android.heapprofd"
  heapprofd_config {{ sampling_interval_bytes: {sampling} {target} {heapprofd} }}
}} }}
data_source_stop_timeout_ms: 60000
{rest}
"""


def source(name, body=""):
    return f'data_sources {{ config {{ name: "{name}" {body} }} }}'


class ConfigCase(Case):
    def settings(self, *args):
        return settings(self.heaplapse("config", *args).stdout)

    def binary(self, *args):
        return self.heaplapse("config", *args, "--format", "binary", binary=True).stdout

    def assert_has(self, args, *wanted):
        found = self.settings(*args)
        for setting in wanted:
            self.assertIn(setting, found)

    def assert_refused(self, args, words, exit=2):
        with self.subTest(args=args):
            run = self.heaplapse("config", *args, exit=exit)
            self.assertIn(words, run.stderr)
            self.assertEqual(run.stdout, "")


class Building(ConfigCase):
    def test_default_in_binary(self):
        ours = self.binary(APP)
        expected = message({
            1: [{1: 4096, 4: 2}, {1: 128 * 1024, 4: 1}, {1: 256 * 1024, 4: 1}],
            2: [{1: {1: "linux.process_stats", 2: 0, 103: {2: 1, 4: 1000}}},
                {1: {1: "android.packages_list", 2: 0, 109: {1: APP}}},
                {1: {1: "android.heapprofd", 2: 1, 105: {
                    1: 32768, 2: APP, 6: {5: 10000, 6: 10000}, 8: 16 * MIB, 9: 1}}},
                {1: {1: "android.java_hprof", 2: 2, 110: {1: APP, 3: {1: 10000, 2: 10000}}}}],
            14: 30000, 23: 100000, 24: 1})
        self.assertEqual(self.settings("--config", self.write("ours.pb", ours)),
                         self.settings("--config", self.write("expected.pb", expected)))

    def test_buffer_names_are_only_comments(self):
        run = self.heaplapse("config", APP)
        self.assertEqual(re.findall(r"buffers \{  # (\w+)", run.stdout),
                         ["process_stats", "heapprofd", "java_hprof"])
        self.assertNotIn("buffer_name", run.stdout)
        self.assertEqual(run.stderr, "")

    def test_text_reads_back_as_the_same_config(self):
        for args in VARIED:
            with self.subTest(args=args):
                text = self.heaplapse("config", *args).stdout
                again = self.write("again.pb", self.binary("--config", self.write("c.txt", text)))
                self.assertEqual(self.heaplapse("config", "--config", again).stdout, text)

    def test_pids_have_their_own_field_in_each_profiler(self):
        self.assert_has(["--pid", "7", "--pid", "8", "--cpu"],
                        "heapprofd_config.pid: 7", "java_hprof_config.pid: 8",
                        "perf_event_config.callstack_sampling.scope.target_pid: 7")

    def test_package_covers_its_other_processes_where_patterns_work(self):
        for android, names in (("13", [APP, APP + ":*"]), ("12", [APP])):
            summary = self.json("config", APP, "--package", APP, "--android", android)
            self.assertEqual(summary["java"]["names"], names)
            self.assertEqual(summary["native"]["names"], [APP])

    def test_naming_a_heap_keeps_malloc(self):
        self.assertEqual(self.json("config", APP, "--java-allocations")["heaps"],
                         ["libc.malloc", "com.android.art"])
        self.assertEqual(self.json("config", APP, "--java-allocations", "--no-native")["heaps"],
                         ["com.android.art"])
        found = self.settings(APP, "--custom-heap", "pool=1KiB")
        self.assertEqual([line.split()[1] for line in found if "heap_sampling" in line],
                         ["32768", "1024"])

    def test_peak_and_a_zero_interval_take_one_dump(self):
        self.assertEqual(self.json("config", APP, "--peak")["native"]["dump_interval_ms"], 0)
        self.assertNotIn("continuous", str(self.settings(APP, "--dump-interval", "0")))

    def test_oom_comes_beside_the_time_lapse(self):
        summary = self.json("config", APP, "--oom", "--duration", "2m")
        self.assertEqual([summary[key]["names"] for key in ("native", "java", "oom")], [[APP]] * 3)
        self.assertEqual(summary["duration_ms"], 120000)
        self.assertNotIn("trigger", summary["text"])

    def test_oom_alone_waits_for_its_trigger(self):
        found = self.settings(APP, "--oom", "--no-native", "--no-java", "--duration", "2h")
        self.assertIn('name: "android.java_hprof.oom"', found)
        self.assertIn("trigger_config.trigger_timeout_ms: 7200000", found)
        self.assertNotRegex(str(found), "duration_ms|heapprofd|continuous")

    def test_cpu_alone(self):
        summary = self.json("config", APP, "--cpu", "--no-native", "--no-java")
        self.assertEqual([b["label"] for b in summary["buffers"]], ["process_stats", "perf"])
        self.assertEqual(summary["cpu"]["names"], [APP])

    def test_intervals_suit_a_long_duration(self):
        def intervals(*args):
            summary = self.json("config", APP, *args)
            return (summary["native"]["dump_interval_ms"], summary["java"]["dump_interval_ms"],
                    summary["counter_interval_ms"], len(summary["notes"]))
        self.assertEqual(intervals("--duration", "10m"), (10000, 10000, 1000, 0))
        self.assertEqual(intervals("--duration", "8h"), (120000, 600000, 10000, 3))
        self.assertEqual(intervals("--duration", "8h", "--dump-interval", "5s",
                                   "--java-interval", "7s"), (5000, 7000, 10000, 1))

    def test_default_buffers_shrink_with_little_ram(self):
        def sizes(*args):
            summary = self.json("config", APP, *args)
            return [b["size_bytes"] // MIB for b in summary["buffers"]], len(summary["notes"])
        self.assertEqual(sizes("--ram", "8GiB"), ([4, 128, 256], 0))
        self.assertEqual(sizes("--ram", "2GiB"), ([4, 64, 128], 1))
        self.assertEqual(sizes("--ram", "900MiB", "--java-buffer", "100MiB"), ([4, 64, 100], 1))

    def test_buffer_sizes_become_whole_pages(self):
        self.assert_has([APP, "--native-buffer", "1023KiB"], "buffers.size_kb: 1024")

    def test_risks_are_noted(self):
        for args, words in ((["--java-buffer", "1GiB"], "RAM"), (["--sampling", "1B"], "slow"),
                            (["--stop-timeout", "2s"], "last dump is lost")):
            self.assertIn(words, self.heaplapse("config", APP, *args).stderr)

    def test_what_a_version_lacks_is_left_out(self):
        run = self.heaplapse("config", APP, "--android", "10", "--compression", "zstd",
                             "--adaptive-sampling", "1MiB", "--block-timeout", "1s")
        self.assertNotRegex(run.stdout, "java_hprof|adaptive|timeout_us|stop_timeout|compression")
        for words in ("Java dumps", "--adaptive-sampling", "--block-timeout", "zstd"):
            self.assertIn(words, run.stderr)
        self.assertNotIn("smaps_config", self.heaplapse(
            "config", APP, "--smaps", "--android", "16").stdout)

    def test_each_feature_is_refused_just_below_its_version(self):
        for flag, first in (("--java", 11), ("--peak", 11), ("--java-allocations", 12),
                            ("--all-heaps", 12), ("--cpu", 12), ("--oom", 14)):
            self.heaplapse("config", APP, flag, "--android", str(first))
            self.assert_refused([APP, flag, "--android", str(first - 1)], f"needs Android {first}")
        self.assertEqual(self.binary(APP, "--android", "29"), self.binary(APP, "--android", "10"))

    def test_refusals(self):
        for args, words in (
                ("", "no process is named"),
                ("--cpu --no-native --no-java", "no process is named"),
                ("4242", "--pid 4242"),
                ("--pid app", "not a pid"),
                ("dir/", "no process can have"),
                ("app*", "only from Perfetto v57"),
                ("app* --no-native --android 12", "needs Android 13"),
                ("app --android 9", "needs Android 10"),
                ("app --android 10 --no-native", "no heap"),
                ("app --android 3", "neither a release"),
                ("app --sampling 0", "crashes the app"),
                ("app --sampling 1B --shared-memory 16KiB --android 11", "lock the app up"),
                ("app --shared-memory 500MiB", "to 256"),
                ("app --shared-memory 24MiB", "power of two"),
                ("app --native-buffer 4GiB", "--native-buffer must be"),
                ("app --duration 200h", "--duration must be"),
                ("app --custom-heap a=0", "sampling interval is 0"),
                ("app --custom-heap " + "x" * 64, "no heap can have"),
                ("app --adaptive-sampling 1KiB", "must be above"),
                ("app --only-new --only-running", "no process to profile"),
                ("--pid 1 --only-new", "running process"),
                ("--pid 1 --restart", "by name"),
                ("--pid 1 --oom", "ignores pids"),
                ("app --smaps --no-java", "no Java dump"),
                ("app --peak --no-native", "no heap")):
            self.assert_refused(args.split(), words)


class OwnConfig(ConfigCase):
    def load(self, content):
        return ["--config", self.write("own.cfg", content)]

    def test_binary_is_passed_byte_for_byte(self):
        config = message({900: 7, 2: {1: {1: "track_event", 901: {2: "x"}}}, 1: {1: 4096}})
        self.assertEqual(self.binary(*self.load(config)), config)
        run = self.heaplapse("config", *self.load(config))
        self.assertIn("# field 901", run.stdout)
        self.assertIn("lacks 2 fields", run.stderr)

    def test_every_spelling_of_the_text_form(self):
        text = """# a comment with { and "
            buffers: [{size_kb: 0x1000, fill_policy: 2}, <size_kb: 8>];
            data_sources: { config { name: 'linux.' "perf"  # another
              perf_event_config { callstack_sampling { kernel_frames: t scope {
                target_cmdline: ["a\\x41\\101\\'#", 'b'] exclude_pid: -1 target_pid: [] }}}}}"""
        stacks = "perf_event_config.callstack_sampling."
        self.assertEqual(self.settings(*self.load(text)), [
            "buffers.size_kb: 4096", "buffers.fill_policy: DISCARD", "buffers.size_kb: 8",
            'name: "linux.perf"', stacks + 'scope.target_cmdline: "aAA\'#"',
            stacks + 'scope.target_cmdline: "b"', stacks + "scope.exclude_pid: -1",
            stacks + "kernel_frames: true"])

    def test_other_sources_may_stand_beside_the_heaps(self):
        self.assert_has(self.load(own(rest="".join([
            source("linux.ftrace", "ftrace_config { compact_sched { enabled: true } }"),
            source("android.log", "android_log_config { log_ids: LID_CRASH }"),
            source("track_event", 'track_event_config { enabled_categories: "*" }'),
            source("android.power", "android_power_config { collect_power_rails: true }"),
            source("linux.sys_stats", "sys_stats_config { meminfo_counters: MEMINFO_COMMITED_AS }"),
        ]))), "ftrace_config.compact_sched.enabled: true", "android_log_config.log_ids: LID_CRASH",
            "sys_stats_config.meminfo_counters: MEMINFO_COMMITED_AS")

    def test_every_vmstat_counter_that_is_ingested_can_be_asked_for(self):
        trace = packet({7: {2: [{1: key, 2: key} for key in range(1, 189)]}}, 1)
        counters = sql(self.ingest(trace), "SELECT upper(name) FROM counters ORDER BY value")
        self.assertEqual(len(counters), 188)

        def asking_for(values):
            stats = f"sys_stats_config {{ vmstat_counters: [{', '.join(values)}] }}"
            return self.binary(*self.load(own(rest=source("linux.sys_stats", stats))))
        self.assertEqual(asking_for(f"VMSTAT_{name}" for name, in counters),
                         asking_for(map(str, range(1, 189))))

    def test_cpu_samples_in_the_older_form_have_their_targets(self):
        perf = source("linux.perf", 'perf_event_config { all_cpus: true target_cmdline: "old" }')
        self.assertEqual(self.json("config", *self.load(own(rest=perf)))["cpu"]["names"],
                         ["old"])

    def test_text_as_editors_save_it(self):
        expected = self.binary(*self.load(own()))
        windows = own().replace("\n", "\r\n")
        for content in ("\n" + own(), windows.encode("utf-8-sig"), windows.encode("utf-16")):
            self.assertEqual(self.binary(*self.load(content)), expected)

    def test_faults_in_text_are_named_by_line(self):
        for text, words in (
                (own("frob: 1"), "line 4: heaplapse does not know the field 'frob' of heapprofd_c"),
                (own("block_clent: true"), "Did you mean 'block_client'?"),
                (own("frob: 1"), "protoc --encode"),
                (own(rest="compression_type: COMPRESSION_TYPE_DEFLAT"), "Did you mean COMPRESSION"),
                (own(rest="compression_type: LZ4"), "write the number"),
                (f"adb shell perfetto -c - --txt <<EOF\n{own()}EOF", "keep only the lines"),
                (own("block_client: maybe"), "line 4: block_client is true or false"),
                (own(rest="\n# note\nduration_ms: 4294967296"), "line 9: duration_ms cannot be"),
                (own(rest="duration_ms: -1"), "line 7: duration_ms cannot be -1"),
                (own(rest="duration_ms: 1 duration_ms: 2"), "line 7: duration_ms is given twice"),
                (own(rest="compression_type: LZ4"), "line 7: heaplapse does not know the value"),
                (own(rest='output_path: "a\n"'), "line 7: the closing quote"),
                (own(rest="buffers {\n\n"), "line 7: buffers is never closed"),
                (own(rest="}"), "line 7: expected a field's name")):
            self.assert_refused(self.load(text), words, exit=3)

    def test_other_files_are_not_configs(self):
        self.assert_refused(["--config", DATA / "gallery.debug"], "not a TraceConfig", exit=3)
        self.assert_refused(["--config", "absent.cfg"], "absent.cfg", exit=3)
        self.assert_refused(self.load(""), "no data source")

    def test_it_is_checked_like_ours(self):
        for text, words in (
                (own(sampling=0), "crashes the app"),
                (own(target=""), "names no process"),
                (own(buffer="size_kb: 1023"), "crashes traced"),
                (own(buffer=""), "size_kb 0"),
                (own("shmem_size_bytes: 524288000"), "empty profile"),
                (own('heaps: ["a", "b"] heap_sampling_intervals: 1'), "1 heap_sampling_intervals"),
                (own(rest=source("android.java_hprof")), "names no process"),
                (own(rest=source("heapprofd", "heapprofd_config {}")), "not its name"),
                (own(rest=source("linux.ftrace", "target_buffer: 1")), "does not have"),
                (own(rest=source("linux.sys_stats", "sys_stats_config { meminfo_period_ms: 100"
                                 " vmstat_period_ms: 250 }")), "polls nothing"),
                (own(rest='duration_ms: 1 trigger_config { triggers { name: "a" } }'), "triggers"),
                (own(f'skip_symbol_prefix: "{"x" * 140000}"'), "128 KiB")):
            self.assert_refused(self.load(text), words)
        self.assert_refused(self.load(message({1: {1: 4}, 2: {1: {
            1: "android.heapprofd", 105: {4: 1}}}})), "crashes the app")

    def test_it_is_checked_against_the_version(self):
        named = own(rest='buffers { size_kb: 8 name: "b" }'
                    + source("linux.ftrace", 'target_buffer_name: "b"'))
        self.heaplapse("config", *self.load(named))
        self.assert_refused([*self.load(named), "--android", "15"], "first buffer")
        self.assert_refused([*self.load(own('heaps: "a"')), "--android", "11"], "needs Android 12")
        self.heaplapse("config", *self.load(own(buffer="size_kb: 1023")), "--android", "12")
        run = self.heaplapse("config", *self.load(own()), "--android", "10")
        self.assertIn("data_source_stop_timeout_ms will be ignored", run.stderr)

    def test_only_duration_changes_it(self):
        self.assert_has([*self.load(own(rest="duration_ms: 1")), "--duration", "3s"],
                        "duration_ms: 3000")
        self.assert_refused([*self.load(own()), "--sampling", "1KiB"], "--sampling would have no")
        self.assert_refused([*self.load(own()), "-o", "own.cfg"], "replace the input")


def every_field():
    """A message with each field and enum value of our definitions, and their names."""
    text = re.sub(r"//.*", "", (ROOT / "protos/config.proto").read_text())
    bodies = dict(re.findall(r"message (\w+) \{(.*?)\}\s*(?=message |\Z)", text, re.S))

    def build(kind, prefix):
        fields, lines = {}, []
        for type_, name, number in re.findall(r"(?:optional|repeated) ([\w.]+) (\w+) = (\d+)",
                                              bodies[kind]):
            owner, _, type_ = type_.rpartition(".")
            enum = re.search(rf"enum {type_} \{{(.*?)\}}", bodies[owner or kind], re.S)
            if enum:
                pairs = [(int(n), word) for word, n in re.findall(r"(\w+) = (\d+)", enum[1])]
            elif type_ in bodies:
                fields[int(number)], inner = build(type_, f"{prefix}{name}.")
                lines += inner
                continue
            else:
                pairs = [{"string": ("x", '"x"'), "bool": (1, "true")}.get(type_, (5, "5"))]
            fields[int(number)] = [value for value, _ in pairs]
            lines += [f"{prefix}{name}: {word}" for _, word in pairs]
        return fields, lines

    fields, lines = build("TraceConfig", "")
    return message(fields), [line.removeprefix("data_sources.config.") for line in lines]


@needs_perfetto("trace_processor_shell")
class RealPerfetto(ConfigCase):
    def config_in(self, trace):
        """The config that a trace records, as Perfetto's own definitions spell it."""
        query = "SELECT hex(str_value) FROM metadata WHERE name = 'trace_config_pbtxt'"
        run = subprocess.run([PERFETTO / "trace_processor_shell", "-Q", query, trace],
                             capture_output=True, text=True, check=True, timeout=TIMEOUT)
        return settings(bytes.fromhex(run.stdout.split()[-1].strip('"')).decode())

    def test_our_numbers_have_perfettos_names(self):
        config, lines = every_field()
        self.assertGreater(len(lines), 150)
        self.assertCountEqual(self.config_in(self.write("t.pftrace", packet({33: config}))), lines)

    def start_traced(self):
        ready, notify = os.pipe()
        self.env.update(PERFETTO_CONSUMER_SOCK_NAME=str(self.dir / "consumer"),
                        PERFETTO_PRODUCER_SOCK_NAME=str(self.dir / "producer"))
        self.start(PERFETTO / "traced", env={"TRACED_NOTIFY_FD": str(notify)}, pass_fds=[notify],
                   stderr=subprocess.DEVNULL)
        os.close(notify)
        with open(ready, "rb") as pipe:
            self.assertEqual(pipe.read(1), b"1")

    def recorded_with(self, config, *flags):
        run = subprocess.run([PERFETTO / "perfetto", "-c", "-", "-o", "out.pftrace", *flags],
                             input=config, cwd=self.dir, env=self.env, capture_output=True,
                             timeout=TIMEOUT)
        self.assertEqual(run.returncode, 0, run.stderr)
        trace = self.dir / "out.pftrace"
        if not trace.stat().st_size:
            return "no trigger fired"
        return sorted(line for line in self.config_in(trace) if "trace_uuid" not in line)

    @needs_perfetto("perfetto", "traced")
    def test_traced_gets_the_same_from_text_and_binary(self):
        self.start_traced()
        for args in VARIED:
            with self.subTest(args=args):
                args = [*args, "--duration", "20ms"]
                text = self.heaplapse("config", *args).stdout
                from_text = self.recorded_with(text.encode(), "--txt")
                self.assertEqual(from_text, self.recorded_with(self.binary(*args)))
                self.assertTrue("--oom" in args or "duration_ms: 20" in from_text, from_text)
