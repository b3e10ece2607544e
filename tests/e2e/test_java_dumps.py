"""How `record` gets Java dumps out of each Android, and what it asks about other apps."""
import signal

from phone import APP, Phone, wait_until
from recording import TRACE, RecordingCase, Run
from traced_client import find

OOM_ALONE = ("--oom", "--no-native", "--no-java")


class OneSession(RecordingCase):
    def mark_and_stop(self, phone, *args, **options):
        run = self.begin(phone, *args, **options)
        run.wait_for("state", state="recording")
        self.assertEqual(self.json("mark", "now", "--dump")["java_dumps"], 1)
        verdict = run.finish(signal.SIGINT)
        self.assertEqual((verdict["problems"], phone.events("violation")), ([], []))
        self.assertEqual(verdict.dumps()["java"], len(phone.events("dump", heap="java")))
        return verdict

    def test_a_mark_and_the_stop_get_one_dump_each_on_every_android(self):
        for android in (11, 12, 14, 16):
            with self.subTest(android):
                verdict = self.mark_and_stop(Phone(self, android=android), "--java-interval", "1h")
                self.assertEqual(verdict.dumps()["java"], 3)

    def test_so_they_do_with_a_users_config(self):
        self.write("own.cfg", f"""
            buffers {{ size_kb: 65536 }}
            data_source_stop_timeout_ms: 100000
            data_sources {{ config {{ name: "linux.process_stats" }} }}
            data_sources {{ config {{ name: "android.java_hprof" java_hprof_config {{
                process_cmdline: "{APP}" dump_smaps: true
                continuous_dump_config {{ dump_phase_ms: 3600000 dump_interval_ms: 3600000 }}
            }} }} }}""")
        self.mark_and_stop(Phone(self), "--config", "own.cfg", app=())
        self.assertEqual((len(self.packets(68))), 3)

    def test_android_11_dumps_a_pid(self):
        phone = Phone(self, android=11)
        verdict = self.mark_and_stop(phone, "--java-interval", "1h",
                                     app=("--pid", str(phone.pid())))
        self.assertEqual(verdict.dumps()["java"], 3)
        self.heaplapse("record", "--pid", str(phone.pid()), *phone.via("tcp"), "--detach")
        phone.wait_for("dump", count=4, heap="java")

    def test_repeated_dumps_go_on_after_a_mark(self):
        phone = Phone(self, speed=5)
        run = self.begin(phone, "--no-native")
        run.wait_for("state", state="recording")
        self.heaplapse("mark", "now", "--dump")
        count = len(phone.events("dump"))
        phone.do("advance", "21s")
        run.wait_for("dump", count=count + 2)
        run.finish(signal.SIGINT)

    def test_a_dump_that_does_not_come_is_asked_for_again(self):
        for interval in ("0", "1h"):
            phone = Phone(self, speed=50, java_skips=1)
            run = self.begin(phone, "--no-native", "--java-interval", interval)
            run.wait_for("dump")
            phone.set(java_skips=1)
            self.assertEqual(self.json("mark", "now", "--dump")["java_dumps"], 1)
            phone.set(java_skips=1)
            verdict = run.finish(signal.SIGINT)
            self.assertEqual((verdict.dumps(), verdict.dumps("expected_dumps"),
                              verdict["problems"]),
                             ({"java": 3}, {"java": 3}, []))

    def test_one_that_fails_twice_is_reported(self):
        phone = Phone(self, speed=100)
        run = self.begin(phone, "--no-native", "--java-interval", "0")
        run.wait_for("dump")
        phone.set(java_skips=2)
        self.assertIn("gave no whole Java dump", run.finish(signal.SIGINT).problem("no_final_dump"))

    def test_no_dump_of_an_isolated_process_is_awaited_where_android_refuses_it(self):
        for build, count in (("user", 1), ("userdebug", 3)):
            phone = Phone(self, build=build, speed=5)
            phone.do("launch", f"{APP}:early", "isolated")
            run = self.begin(phone, "--dump-interval", "1h", app=("--package", APP))
            run.wait_for("state", state="recording")
            phone.do("launch", f"{APP}:late", "isolated")
            receipt = self.json("mark", "now", "--dump")
            self.assertEqual(receipt["java_dumps"], count)
            verdict = run.finish(signal.SIGINT)
            if build == "user":
                self.assertEqual(verdict["problems"], [])
                self.assertEqual(verdict.dumps(), verdict.dumps("expected_dumps"))


class OutOfMemory(RecordingCase):
    def test_the_error_is_dumped_beside_the_time_lapse(self):
        phone = Phone(self, android=14)
        run = self.begin(phone, "--oom", "--native-interval", "2s", "--java-interval", "1h")
        run.wait_for("dump", heap="native")
        self.heaplapse("mark", "before", "--dump")
        phone.do("kill", APP, "oom")
        run.wait_for("dump", count=3, heap="java")
        run.wait_for("process_exit", reason="out_of_memory")
        self.assertEqual(run.finish(signal.SIGINT).dumps()["java"], 3)
        self.assertEqual(phone.events("violation"), [])

    def test_alone_it_waits_for_the_duration_and_says_so(self):
        phone = Phone(self, speed=100)
        verdict = self.record(phone, *OOM_ALONE, "--duration", "3s")
        self.assertEqual(verdict.codes(), {"no_out_of_memory"})
        self.assertIn("waits up to 3 s", self.last.seen("note")[0]["message"])
        self.assertIn("for 3 s", self.last.seen("state", state="recording")[0]["message"])
        run = self.begin(phone, *OOM_ALONE)
        run.wait_for("state", state="recording")
        phone.do("kill", APP, "oom")
        self.assertEqual(run.finish().dumps(), {"java": 1})

    def test_a_detached_wait_lasts_until_the_dump_is_whole(self):
        phone = Phone(self, speed=200, java_time="20s")
        self.heaplapse("record", APP, *phone.via("tcp"), *OOM_ALONE, "--detach")
        phone.do("kill", APP, "oom")
        wait_until(lambda: not phone.state()["recordings"], "its end")
        verdict = Run(self, "collect", *phone.via("tcp"), "-o", TRACE, "--trace-only").finish()
        self.assertEqual(verdict.dumps(), {"java": 1})


class OtherApps(RecordingCase):
    def test_a_trace_lists_only_the_profiled_packages(self):
        phone = Phone(self, speed=100)
        phone.do("launch", f"{APP}:sync")
        for target, packages in (([APP], [APP]), ([f"{APP}:sync"], [APP]),
                                 (["--package", APP], [APP]), (["--pid", str(phone.pid())], [APP]),
                                 ([APP, "org.sample.maps"], [APP, "org.sample.maps"]), ([], [])):
            with self.subTest(target):
                self.record(phone, "--no-native", "--no-java", "--duration", "1s", app=target)
                listed = [name.decode() for name in find(self.packets(47), 47, 1, 1)]
                self.assertEqual(sorted(listed), packages)
