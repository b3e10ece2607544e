"""Recordings that go to a file on the phone: --on-device, --detach and `collect`."""
import resource
import signal

from harness import full_only, needs_perfetto, sql
from perfetto_daemons import error_statistics, trace_processor
from phone import APP, Phone, wait_until
from recording import SECOND, TRACE, RecordingCase, Run
from traced_client import find
from tracegen import message

NATIVE = ("--dump-interval", "2s", "--no-java")


class OnDevice(RecordingCase):
    def collect(self, phone, *args, exit=0):
        return Run(self, "collect", *phone.via("tcp"), "-o", TRACE, *args).finish(exit=exit)

    def detach(self, phone, *args):
        return self.heaplapse("record", APP, *phone.via("tcp"), "--detach", *args).stdout.strip()

    def listed(self, phone):
        return self.json("collect", "--list", *phone.via("tcp"))["recordings"]

    def await_end(self, phone):
        wait_until(lambda: self.listed(phone)[0]["state"] == "finished", "its end")

    def assert_left_nothing(self, phone):
        state = phone.state()
        self.assertEqual((state["files"], state["recordings"], phone.events("violation")),
                         ({}, [], []))

    def test_it_survives_an_unplugged_cable(self):
        phone = Phone(self)
        run = self.begin(phone, "--native-interval", "2s", "--java-interval", "0", "--on-device")
        run.wait_for("state", state="recording")
        self.heaplapse("mark", "plugged")
        phone.do("unplug")
        run.wait_for("state", state="reconnecting")
        phone.plug()
        run.wait_for("state", count=2, state="recording")
        verdict = run.finish(signal.SIGINT)
        self.assertEqual(sum(verdict.dumps().values()), len(phone.events("dump")))
        self.assertEqual((verdict["problems"], phone.state()["files"]), ([], {}))
        self.assertEqual(sql(self.database(), "SELECT name FROM mark"), [("plugged",)])

    def test_it_is_the_fallback_where_the_socket_is_refused(self):
        phone = Phone(self, socket_refused=1, speed=50)
        verdict = self.record(phone, *NATIVE, "--duration", "5s")
        self.assertIn("--on-device", self.last.warnings())
        services = [event["service"] for event in phone.events("open")]
        self.assertTrue(next(s for s in services if "perfetto -c" in s).startswith("shell,v2"))
        self.assertEqual(verdict.dumps(), {"native": 3})

    def test_collect_stops_a_detached_recording_and_looks_back(self):
        phone = Phone(self)
        name = self.detach(phone, *NATIVE)
        listed, = self.listed(phone)
        self.assertEqual((listed["name"], listed["state"]), (name, "recording"))
        phone.wait_for("dump")
        phone.do("log", "heaplapse", "unwatched")
        phone.do("kill", APP, "lmk")
        verdict = self.collect(phone)
        self.assertEqual(verdict.dumps(), {"native": len(phone.events("dump"))})
        self.assertEqual(sql(self.dir / "run.db", "SELECT name FROM mark UNION ALL "
                             "SELECT reason FROM process_exit"), [("unwatched",), ("low_memory",)])
        self.assertEqual((self.listed(phone), phone.state()["files"]), ([], {}))

    def test_one_that_ended_by_itself_has_its_final_dump(self):
        phone = Phone(self, speed=50)
        self.detach(phone, *NATIVE, "--duration", "5s")
        self.await_end(phone)
        phone.do("advance", "1m")
        phone.do("log", "heaplapse", "too late")
        verdict = self.collect(phone)
        self.assertEqual((verdict.dumps(), verdict["problems"]), ({"native": 3}, []))
        self.assertEqual(sql(self.dir / "run.db", "SELECT name FROM mark"), [])

    def test_the_devices_copy_stays_unless_ours_is_whole(self):
        phone = Phone(self, speed=50)
        name = self.detach(phone, *NATIVE, "--compression", "none", "--duration", "9s")
        self.await_end(phone)
        run = Run(self, "collect", *phone.via("tcp"), "-o", TRACE, preexec_fn=lambda:
                  resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)))
        self.assertEqual(run.finish(exit=3)["on_device"], name)
        self.assertEqual(list(self.dir.glob("run*")), [])
        self.assertEqual(self.collect(phone, name, "--trace-only").dumps(), {"native": 5})

    def test_a_pull_with_the_wrong_checksum_is_not_kept_and_can_be_repeated(self):
        phone = Phone(self, speed=50, fault="checksum")
        name = self.detach(phone, *NATIVE, "--duration", "5s")
        self.await_end(phone)
        verdict = self.collect(phone, exit=4)
        self.assertIn("differs", verdict["error"]["cause"])
        self.assertEqual((verdict["on_device"], list(self.dir.glob("run*"))), (name, []))
        phone.set(fault="none")
        self.assertEqual(self.collect(phone, "--trace-only").dumps(), {"native": 3})

    @full_only
    def test_one_that_will_not_end_is_ended_by_force_and_fetched(self):
        phone = Phone(self, fault="deaf", speed=1)
        run = self.begin(phone, *NATIVE, "--on-device", "--flush-timeout", "1s",
                         "--stop-timeout", "5s")
        run.wait_for("state", state="recording")
        self.assertIn("recording_unfinished", run.finish(signal.SIGINT, exit=5).codes("loss"))
        self.assert_left_nothing(phone)

    def test_what_was_written_before_a_reboot_is_collected_as_unfinished(self):
        phone = Phone(self, speed=50)
        self.detach(phone, *NATIVE)
        phone.wait_for("dump", count=6)
        phone.do("reboot")
        phone.plug()
        phone.do("log", "heaplapse", "another boot")
        self.assertGreater(self.collect(phone, exit=5).dumps()["native"], 0)
        self.assertEqual(sql(self.dir / "run.db", "SELECT name FROM mark"), [])

    def test_a_detached_recording_outlives_adbd(self):
        for android in (11, 16):
            with self.subTest(android):
                phone = Phone(self, android=android)
                self.detach(phone, "--native-interval", "2s")
                phone.do("unplug")
                phone.do("advance", "21s")
                phone.wait_for("dump", count=3, heap="java")
                phone.plug()
                self.assertEqual(self.listed(phone)[0]["state"], "recording")
                verdict = self.collect(phone, "--trace-only")
                self.assertEqual(sum(verdict.dumps().values()), len(phone.events("dump")))
                self.assertEqual(verdict["problems"], [])
                last = phone.events("dump")[-1]
                self.assertEqual(last["heap"], "java")
                self.assertNotEqual(last["id"], phone.events("dump")[0]["id"])
                self.assert_left_nothing(phone)

    def test_the_last_dumps_fall_at_the_end_of_the_duration(self):
        for args in ((), ("--native-interval", "0")):
            phone = Phone(self, speed=100)
            self.detach(phone, "--duration", "25s", *args)
            self.await_end(phone)
            self.assertEqual(self.collect(phone, "--trace-only")["problems"], [])
            start = phone.events("started", heaps=True)[0]["ts"]
            for heap in ("native", "java"):
                self.assertGreaterEqual(phone.events("dump", heap=heap)[-1]["ts"],
                                        start + 25 * SECOND)

    def test_java_dumps_make_way_for_a_mark_and_go_on_without_the_cable(self):
        for android in (11, 16):
            with self.subTest(android):
                phone = Phone(self, android=android, speed=5)
                run = self.begin(phone, "--on-device", "--no-native")
                run.wait_for("state", state="recording")
                self.assertEqual(self.json("mark", "now", "--dump")["java_dumps"], 1)
                phone.do("unplug")
                run.wait_for("state", state="reconnecting")
                count = len(phone.events("dump"))
                phone.do("advance", "21s")
                phone.wait_for("dump", count=count + 2)
                phone.plug()
                run.wait_for("state", count=2, state="recording")
                verdict = run.finish(signal.SIGINT)
                self.assertEqual(verdict.dumps(), {"java": len(phone.events("dump"))})
                self.assert_left_nothing(phone)

    def test_collect_fetches_what_the_first_release_left(self):
        # That was a perfetto command in the background, and a handover with no size limit.
        name = "heaplapse-20260101-120000-00ab"
        config = self.heaplapse("config", APP, "--native-interval", "2s", "--format", "binary",
                                binary=True).stdout
        for still_runs in (True, False):
            phone = Phone(self, android=12 if still_runs else 16)
            start = phone.state()["now"]
            wall = int(phone.adb("shell", "date +%s").stdout) * SECOND
            phone.adb("shell", f"cat > /data/local/tmp/{name}.notes",
                      input=message({1: config, 2: start, 3: wall, 4: APP}))
            phone.adb("shell", f"perfetto -c - -o /data/misc/perfetto-traces/{name}.pftrace -d",
                      input=config + message({8: True, 9: 2000, 3: 0 if still_runs else 3000}))
            phone.wait_for("dump", heap="native")
            if not still_runs:
                self.await_end(phone)
            self.assertEqual([(found["name"], found["state"]) for found in self.listed(phone)],
                             [(name, "recording" if still_runs else "finished")])
            verdict = self.collect(phone, "--trace-only")
            self.assertEqual(sum(verdict.dumps().values()), len(phone.events("dump")))
            self.assert_left_nothing(phone)
            phone.detach()

    def test_a_link_lost_during_the_stop_leaves_the_earlier_dumps(self):
        phone = Phone(self, stop_time="1h")
        run = self.begin(phone, *NATIVE, "--on-device", "--stop-timeout", "1h", "--",
                         "sh", "-c", "until [ -e go ]; do sleep 0.01; done")
        phone.wait_for("dump", count=3)
        self.write("go", "")
        wait_until(lambda: phone.state()["recordings"][0]["state"] == "stopping", "the stop")
        phone.do("unplug")
        run.wait_for("state", state="reconnecting")
        phone.plug()
        self.assertGreaterEqual(run.finish(exit=5).dumps()["native"], 2)
        self.assert_left_nothing(phone)

    def test_a_late_starter_that_it_cannot_profile_is_a_loss(self):
        phone = Phone(self)
        run = self.begin(phone, *NATIVE, "--on-device", app=["--package", APP])
        run.wait_for("state", state="recording")
        run.wait_for("process_start", pid=phone.do("launch", f"{APP}:sync"))
        verdict = run.finish(signal.SIGINT, exit=5)
        self.assertIn(":sync started late", verdict.problem("late_process"))

    def test_collect_knows_whether_late_starters_were_wanted(self):
        for options, losses in (((), {"late_process"}), (("--only-running",), set())):
            phone = Phone(self)
            self.detach(phone, *NATIVE, "--package", APP, *options)
            phone.wait_for("dump")
            phone.do("launch", f"{APP}:sync")
            verdict = self.collect(phone, "--trace-only", exit=5 if losses else 0)
            self.assertEqual(verdict.codes("loss"), losses)

    def test_one_that_traced_stopped_at_max_size_keeps_its_dumps_and_says_why_it_ended(self):
        phone = Phone(self, speed=100)
        run = self.heaplapse("record", APP, *phone.via("tcp"), *NATIVE, "--detach",
                             "--compression", "none", "--max-size", "120KiB")
        self.assertIn("no final dump", run.stderr)
        self.await_end(phone)
        phone.do("kill", APP, "stop")
        path, = (path for path in phone.state()["files"] if path.endswith(".pftrace"))
        written = len(find(phone.file(path), 1, 37, 5))
        verdict = self.collect(phone, "--max", "native=1GiB", exit=5)
        self.assertIn("120 KiB", verdict.problem("max_size"))
        self.assertEqual(sql(self.dir / "run.db", "SELECT process, count(*) FROM heap_dump "
                             "WHERE whole GROUP BY 1"), [(APP, written)])
        self.assert_left_nothing(phone)

    def test_several_need_a_name_and_one_can_be_discarded(self):
        phone = Phone(self)
        self.assertIn("--detach", self.heaplapse("collect", *phone.via("tcp"), exit=4).stderr)
        names = [self.detach(phone, "--no-native", "--no-java") for _ in range(2)]
        self.assertIn(names[1], self.heaplapse("collect", *phone.via("tcp"), exit=2).stderr)
        self.heaplapse("collect", names[0], "--discard", *phone.via("tcp"))
        self.assertEqual([found["name"] for found in self.listed(phone)], names[1:])

    @needs_perfetto("trace_processor_shell")
    def test_perfetto_shows_the_marks_of_a_pulled_trace(self):
        phone = Phone(self, speed=50)
        phone.at("1s", "log", "heaplapse", "early")
        self.record(phone, "--on-device", "--duration", "25s")
        self.assertEqual(error_statistics(self.dir / TRACE), [])
        self.assertEqual(trace_processor(self.dir / TRACE, "SELECT name FROM slice"), [["early"]])
