"""Recording around a command, of apps that come and go, with marks, and without a steady link."""
import json
import os
import re
import signal
import sys

from harness import HEAPLAPSE, ROOT, needs_perfetto, sql
from perfetto_daemons import error_statistics
from phone import APP, Phone
from recording import SECOND, TRACE, RecordingCase

NATIVE = ("--dump-interval", "2s", "--no-java")


class Commands(RecordingCase):
    def test_the_command_knows_the_device_and_its_failure_spoils_no_output(self):
        phone = Phone(self)
        verdict = self.record(phone, *NATIVE, "--", "sh", "-c", "echo on $ANDROID_SERIAL; exit 3",
                              full=True, exit=6)
        self.assertEqual(self.last.stderr(), f"on {phone.serial}\n")
        self.assertEqual((verdict["command_status"], verdict["whole"]), (3, True))
        self.assertTrue((self.dir / "run.html").exists())

    def test_a_command_that_is_not_there_fails_as_in_a_shell(self):
        verdict = self.record(Phone(self), *NATIVE, "--", "no-such-program", exit=6)
        self.assertEqual(verdict["command_status"], 127)
        self.assertIn("no-such-program", self.last.warnings())

    def test_a_stop_ends_the_command_and_is_no_failure_of_it(self):
        run = self.begin(Phone(self), *NATIVE, "--", "sleep", "600")
        run.wait_for("dump")
        self.assertEqual(run.finish(signal.SIGTERM)["command_status"], 128 + signal.SIGTERM)

    def test_a_command_may_outlast_the_recording(self):
        waiter = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.01)\nexit(7)"
        run = self.begin(Phone(self, speed=50), *NATIVE, "--duration", "2s", "--",
                         sys.executable, "-c", waiter)
        run.wait_for("note", message="the recording has ended; waiting for the command")
        self.write("go", "")
        self.assertEqual(run.finish(exit=6)["command_status"], 7)

    def test_restart_launches_the_app_only_once_heapprofd_is_armed(self):
        phone = Phone(self)
        before = phone.pid()
        verdict = self.record(phone, *NATIVE, "--restart", "--duration", "5s")
        self.assertEqual(verdict["problems"], [])
        self.assertEqual(sql(self.database(), "SELECT DISTINCT pid, from_startup FROM heap_dump"),
                         [(phone.pid(), 1)])
        self.assertNotEqual(phone.pid(), before)

    def test_restart_starts_the_apps_own_launcher_activity_and_minds_no_frozen_app(self):
        phone = Phone(self, fault="frozen", speed=100)
        self.record(phone, *NATIVE, "--restart", "--duration", "1s", exit=5)
        commands = [event["argv"] for event in phone.events("run")]
        started, = [argv for argv in commands if argv[:2] == ["am", "start"]]
        self.assertEqual(started[-1], f"{APP}/.MainActivity")
        self.assertNotIn("in the background", self.last.warnings())

    def test_a_launch_that_fails_is_told_though_am_exits_with_0(self):
        phone = Phone(self, android=12, fault="no_launch")
        verdict = self.record(phone, *NATIVE, "--restart", "--duration", "5s", exit=4)
        self.assertRegex(verdict["error"]["cause"], "did not start .*does not exist")

    def test_an_app_installed_later_is_checked_when_it_appears(self):
        phone = Phone(self, installed=0, running=0)
        run = self.begin(phone, *NATIVE, "--wait")
        run.wait_for("state", state="recording")
        phone.do("install", APP)
        phone.do("launch", APP)
        self.assertIn("neither profileable", run.wait_for("warning")["message"])
        self.assertEqual(run.finish(signal.SIGINT, exit=5).codes("loss"), {"not_profileable"})


class Lifetimes(RecordingCase):
    def test_each_lifetime_is_a_series_with_its_exit(self):
        reasons = {"stop": "stopped", "crash": "crash", "lmk": "low_memory", "oom": "out_of_memory"}
        phone = Phone(self, running=0)
        run = self.begin(phone, *NATIVE, "--wait")
        run.wait_for("state", state="recording")
        for how in reasons:
            phone.do("launch", APP)
            pid = phone.pid()
            run.wait_for("process_start", pid=pid)
            run.wait_for("dump", pid=pid)
            phone.do("kill", APP, how)
            run.wait_for("process_exit", pid=pid)
        self.assertTrue(run.finish(signal.SIGINT)["whole"])

        database, killed = self.database(), phone.events("killed")
        exits = sql(database, "SELECT pid, process, reason, ts FROM process_exit ORDER BY ts")
        self.assertEqual([row[:3] for row in exits],
                         [(kill["pid"], APP, reasons[kill["reason"]]) for kill in killed])
        for row, kill in zip(exits, killed):
            self.assertAlmostEqual(row[3], kill["ts"], delta=SECOND)
        self.assertEqual(sql(database, "SELECT count(DISTINCT upid) FROM heap_dump"), [(4,)])

    def test_a_pid_is_not_followed_through_a_restart(self):
        phone = Phone(self, speed=50)
        phone.at("3s", "kill", APP, "exit")
        phone.at("4s", "launch", APP)
        verdict = self.record(phone, *NATIVE, "--duration", "9s", app=["--pid", str(phone.pid())])
        self.assertEqual((verdict.dumps(), self.last.seen("process_start")), ({"native": 2}, []))
        self.assertIn("process_exited", verdict.codes("note"))

    def test_an_exit_is_explained_on_a_phone_with_another_calendar(self):
        phone = Phone(self, speed=50)
        phone.do("property", "persist.sys.locale", "th-TH")
        phone.at("3s", "kill", APP, "stop")
        self.record(phone, *NATIVE, "--duration", "9s")
        (detail,), = sql(self.database(), "SELECT detail FROM process_exit")
        self.assertRegex(detail, "^USER REQUESTED")

    def test_a_life_too_short_to_be_seen_still_has_its_exit(self):
        phone = Phone(self, running=0, speed=50)
        phone.at("1s", "launch", APP)
        phone.at("1010ms", "kill", APP, "oom")
        verdict = self.record(phone, *NATIVE, "--wait", "--duration", "3s", exit=(0, 5))
        self.assertEqual(verdict["exit_code"], 0 if phone.events("dump") else 5)
        line, = self.last.seen("process_exit")
        self.assertEqual(line["reason"], "out_of_memory")

    def test_java_dumps_follow_a_restart_where_android_does_not(self):
        for android in (11, 16):
            with self.subTest(android):
                phone = Phone(self, android=android, speed=10, java_time="1s")
                run = self.begin(phone, "--no-native", "--dump-interval", "4s")
                run.wait_for("dump")
                phone.do("kill", APP, "stop")
                phone.do("launch", APP)
                pid = phone.events("launched")[-1]["pid"]
                run.wait_for("dump", pid=pid)
                run.finish(signal.SIGINT, exit=(0, 5))  # Android 11 cuts a dump that meets the stop
                self.assertEqual([line["pid"] for line in run.seen("process_start")], [pid])
                self.assertEqual(len(run.seen("process_exit")), 1)

    def test_the_last_java_dump_stands_if_the_app_has_gone(self):
        phone = Phone(self, speed=100)
        phone.at("7s", "kill", APP, "stop")
        verdict = self.record(phone, "--duration", "9s")
        self.assertEqual(verdict.dumps(), {"native": 1, "java": 1})
        self.assertEqual(verdict.codes(), verdict.codes("note"))
        self.assertRegex(verdict.problem("process_exited"), r"[67].* s after its last whole Java")

    def test_package_covers_a_late_starter(self):
        phone = Phone(self, android=12)
        run = self.begin(phone, "--dump-interval", "5s", app=["--package", APP])
        run.wait_for("state", state="recording")
        phone.do("launch", f"{APP}:sync")
        for heap in ("native", "java"):
            run.wait_for("dump", pid=phone.pid(f"{APP}:sync"), heap=heap)
        run.finish(signal.SIGINT)
        self.assertEqual(
            sql(self.database(), "SELECT DISTINCT process, heap FROM heap_dump ORDER BY 1, 2"),
            [(name, heap) for name in (APP, f"{APP}:sync") for heap in ("java", "native")])
        self.assertEqual(phone.state()["recordings"], [])

    def test_late_starters_share_the_recordings_that_traced_allows(self):
        phone = Phone(self)
        run = self.begin(phone, *NATIVE, app=["--package", APP])
        run.wait_for("state", state="recording")

        def launch(suffix):
            pid = phone.do("launch", f"{APP}:{suffix}")
            run.wait_for("dump", pid=pid)
            return pid
        first, _, _ = map(launch, "abc")
        phone.do("kill", f"{APP}:a", "exit")
        run.wait_for("process_exit", pid=first)
        launch("d")
        launch("a")
        run.wait_for("process_start", pid=phone.do("launch", f"{APP}:e"))
        run.wait_for("process_start", pid=phone.do("launch", f"{APP}:f"))
        verdict = run.finish(signal.SIGINT, exit=5)
        self.assertEqual(verdict.codes("loss"), {"late_process"})
        self.assertRegex(verdict.problem("late_process"), ":e started late.*no more recordings")

    def test_siblings_that_ran_unprofiled_are_named(self):
        phone = Phone(self, speed=50)
        phone.at("1s", "launch", f"{APP}:sync")
        verdict = self.record(phone, *NATIVE, "--duration", "3s")
        self.assertRegex(verdict.problem("siblings_unprofiled"), f"{APP}:sync ran too.*--package")


class Marks(RecordingCase):
    def test_a_mark_from_the_command_returns_with_its_dump(self):
        verdict = self.record(Phone(self), "--dump-interval", "0", "--",
                              HEAPLAPSE, "mark", "it's <done>", "--dump", "--format", "json")
        receipt = json.loads(self.last.stderr())
        self.assertEqual(receipt["java_dumps"], 1)
        self.assertEqual(
            sql(self.database(), "SELECT mark, mark_ts FROM heap_mark WHERE heap = 'java'"),
            [("it's <done>", receipt["ts"])])
        self.assertEqual(verdict.dumps(), {"native": 1, "java": 3})

    def test_a_mark_from_elsewhere_is_in_the_devices_time(self):
        for route in ("tcp", "unix"):
            phone = Phone(self)
            run = self.begin(phone, *NATIVE, via=route)
            run.wait_for("state", state="recording")
            before = phone.state()["now"]
            ts = self.json("mark", "here")["ts"]
            self.assertTrue(before - SECOND / 100 <= ts <= phone.state()["now"])
            run.finish(signal.SIGINT)
            self.assertEqual(sql(self.database(), "SELECT name, ts FROM mark"), [("here", ts)])

    def test_a_mark_s_name_must_fit_once_it_is_valid_text(self):
        for name in ("", "x" * 256, os.fsdecode(b"\xff" * 100)):
            self.assertIn("1 to 255 bytes", self.heaplapse("mark", name, exit=2).stderr)

    def test_a_long_logged_mark_is_cut_between_characters(self):
        phone = Phone(self)
        run = self.begin(phone, *NATIVE)
        run.wait_for("state", state="recording")
        phone.do("log", "heaplapse", "x" * 254 + "\u00e9")
        run.finish(signal.SIGINT)
        self.assertEqual(sql(self.database(), "SELECT name FROM mark"), [("x" * 254,)])

    def test_the_manuals_log_line_takes_a_dump(self):
        page = (ROOT / "docs/dead-objects.md").read_text()
        tag, line = re.search(r'Log\.i\("(.*)", "(.*)"\)', page).groups()
        phone = Phone(self, speed=10)
        phone.at("8s", "log", tag, re.sub(r"\$\{.*\}", "opensMail", line))
        self.record(phone, "--no-native", "--dump-interval", "0", "--duration", "25s")
        self.assertEqual(sql(self.database(), "SELECT name FROM mark"), [("end of opensMail",)])
        self.assertEqual(sql(self.database(), "SELECT count(*) FROM heap_dump"), [(3,)])

    def test_logged_marks_count_once_each(self):
        phone = Phone(self, speed=50)
        phone.do("log", "heaplapse", "before the recording")
        for when, name in (("1s", "lap"), ("1s", "lap"), ("7s", "end: 1")):
            phone.at(when, "log", "heaplapse", name)
        self.record(phone, *NATIVE, "--duration", "15s")
        marks = sql(self.database(), "SELECT name, ts FROM mark ORDER BY ts")
        self.assertEqual([name for name, _ in marks], ["lap", "lap", "end: 1"])
        self.assertAlmostEqual(marks[2][1] - marks[0][1], 6 * SECOND, delta=SECOND / 2)

    def test_several_recordings_need_a_choice_and_a_dump_needs_an_app(self):
        first = self.begin(Phone(self, running=0), *NATIVE, "--wait")
        second = self.begin(Phone(self), *NATIVE, "-o", "other.pftrace")
        for run in (first, second):
            run.wait_for("state", state="recording")
        self.assertIn("other.pftrace", self.heaplapse("mark", "which", exit=2).stderr)
        self.assertIn("the mark is stored, but not its dump",
                      self.heaplapse("mark", "this", "--dump", "--recording", TRACE, exit=5).stderr)
        first.finish(signal.SIGINT, exit=5)
        second.finish(signal.SIGINT)
        self.assertEqual([len(run.seen("mark")) for run in (first, second)], [1, 0])


class Hours(RecordingCase):
    def test_a_long_recording_prints_its_intervals_and_projects_its_size(self):
        run = self.begin(Phone(self, speed=2000, patient=1), "--duration", "8h", "--no-java",
                         "--counter-interval", "1m", "--max-size", "100KiB")
        self.assertIn("interval", run.wait_for("note")["message"])
        self.assertRegex(run.wait_for("warning")["message"], "may grow to about .*--max-size")
        run.finish(signal.SIGINT)

    def interrupted(self, route):
        phone = Phone(self)
        run = self.begin(phone, *NATIVE, "--reconnect", via=route)
        run.wait_for("dump", count=2)
        phone.do("unplug")
        run.wait_for("state", state="reconnecting")
        phone.do("advance", "1m")
        phone.plug()
        run.wait_for("state", count=2, state="recording")
        run.wait_for("dump", count=len(run.seen("dump")) + 2)
        return run.finish(signal.SIGINT, exit=(0, 5))  # the cut may fall inside a dump

    def test_reconnect_goes_on_in_the_same_file_with_the_gap_marked(self):
        for route in ("adb", "unix"):
            with self.subTest(route):
                verdict = self.interrupted(route)
                self.assertIn("link_gap", verdict.codes())
                self.assertEqual(verdict["exit_code"], 5 if verdict.codes("loss") else 0)
                database = self.database(exit=verdict["exit_code"])
                (start, length), = sql(database, "SELECT ts, dur FROM gap WHERE reason = 'link'")
                self.assertGreater(length, 60 * SECOND)
                sides = sql(database, "SELECT total(ts <= ?), total(ts >= ?), count(*) "
                            "FROM heap_dump WHERE whole", start, start + length)[0]
                self.assertTrue(min(sides) >= 2 and sides[0] + sides[1] == sides[2], sides)

    @needs_perfetto("trace_processor_shell")
    def test_perfetto_loads_a_trace_with_a_gap(self):
        self.interrupted("tcp")
        self.assertEqual(error_statistics(self.dir / TRACE), [])

    def test_a_reboot_ends_the_recording_and_keeps_its_dumps(self):
        phone = Phone(self)
        run = self.begin(phone, *NATIVE, "--reconnect")
        run.wait_for("dump")
        phone.do("reboot")
        phone.plug()
        verdict = run.finish(exit=4)
        self.assertIn("rebooted", verdict["error"]["cause"])
        self.assertGreater(verdict.dumps()["native"], 0)

    def test_reconnect_gives_up_in_time(self):
        phone = Phone(self)
        phone.at("5s", "unplug")
        verdict = self.record(phone, *NATIVE, "--reconnect", "--reconnect-timeout", "200ms", exit=4)
        self.assertIn("did not come back", verdict["error"]["cause"])
        self.assertIn("--reconnect-timeout", verdict["error"]["remedy"])
