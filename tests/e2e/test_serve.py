"""The dashboard's routes and `ps --watch`, on the replay device."""
import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import time

from dashboard import Dashboard
from harness import DATA, HEAPLAPSE, TIMEOUT, Case, full_only, needs_perfetto, sql
from perfetto_daemons import Daemons
from phone import APP, ROUTES, Phone, wait_until
from usb import UsbBus, gadget, needs_usb

NATIVE = (APP, "--no-java", "--dump-interval=2s")


def named(monitor, name=APP):
    return next((process for process in monitor["processes"] if process["name"] == name), None)


def dump_count(job):
    return sum(heap["dumps"] for heap in job["progress"]["heaps"])


class Served(Case):
    def serve(self, route="tcp", **settings):
        self.phone = Phone(self, **{"patient": True, **settings})
        return Dashboard(self, *self.phone.via(route), "--interval", "100ms")

    def assert_records(self, dashboard):
        dashboard.record(*NATIVE, "--duration=5s")
        verdict = dashboard.verdict()
        self.assertEqual(verdict["exit_code"], 0, verdict)
        self.assertTrue(dashboard.json("api/monitor")["live"])


class Watching(Served):
    def test_it_has_what_ps_has_and_the_memory_of_the_system(self):
        dashboard = self.serve()
        monitor = dashboard.wait_for("api/monitor", lambda m: len(m["system"]) > 2, "samples")
        listed = self.json("ps", *self.phone.via("tcp"))["processes"]

        def facts(processes):
            return sorted((p["pid"], p["name"], p["oom_score_adj"], p["reason"]) for p in processes)
        self.assertEqual(facts(monitor["processes"]), facts(listed))
        self.assertEqual(named(monitor)["rss_history_bytes"][-1], named(monitor)["rss_bytes"])
        sample = monitor["system"][-1]
        self.assertNotIn(None, sample.values())
        self.assertLess(sample["available_bytes"] + sample["anonymous_bytes"],
                        sample["total_bytes"])
        self.assertEqual(len(self.phone.state()["recordings"]), 1)
        self.assertIn("1 other recording", self.heaplapse("doctor", *self.phone.via("tcp")).stdout)
        dashboard.finish()
        self.assertEqual(self.phone.state()["recordings"], [])
        self.assertEqual(self.phone.events("violation"), [])

    def test_processes_come_and_go(self):
        dashboard = self.serve()
        first = named(dashboard.wait_live())["pid"]
        self.phone.do("kill", APP, "lmk")
        dashboard.wait_for("api/monitor", lambda m: not named(m), "the app to go")
        self.phone.do("launch", APP)
        app = named(dashboard.wait_for("api/monitor", named, "the app to come back"))
        self.assertNotEqual(app["pid"], first)
        self.assertTrue(app["profileable"])

    @full_only
    def test_an_app_that_is_installed_later_gets_its_mark(self):
        dashboard = self.serve(installed=False, running=False)
        dashboard.wait_live()
        self.phone.do("install", APP, "debuggable")
        self.phone.do("launch", APP)
        dashboard.wait_for("api/monitor", lambda m: (named(m) or {}).get("profileable"), "a mark")
        self.assertEqual(len(self.phone.state()["recordings"]), 1)

    def test_it_works_from_android_10(self):
        dashboard = self.serve(android=10)
        monitor = dashboard.wait_for("api/monitor", lambda m: len(m["system"]) > 2, "samples")
        self.assertGreater(named(monitor)["uid"], 10000)
        self.assertIsNot(named(monitor)["profileable"], False)
        self.assertIsNone(monitor["system"][-1]["stall_ns_per_s"])
        self.assertIsNotNone(monitor["system"][-1]["major_faults_per_s"])
        self.assert_records(dashboard)
        self.assertEqual(self.phone.events("violation"), [])

    def test_without_traced_s_socket_the_shell_lists_the_processes(self):
        monitor = self.serve(socket_refused=True).wait_live()
        self.assertGreater(named(monitor)["rss_bytes"], 0)
        self.assertEqual(monitor["system"], [])

    def test_a_device_that_comes_back_is_picked_up(self):
        dashboard = self.serve("adb")
        dashboard.record(*NATIVE)
        dashboard.wait_for_job(dump_count)
        self.phone.do("unplug")
        self.assertTrue(dashboard.wait_live(False)["error"]["cause"])
        verdict = dashboard.verdict()
        self.assertEqual(verdict["exit_code"], 4)
        self.assertTrue((self.dir / verdict["report"]).is_file())
        self.phone.plug()
        dashboard.wait_for("api/monitor", lambda m: m["live"] and sum(
            sample["follows_gap"] for sample in m["system"]) == 2, "samples after the gap")
        self.assert_records(dashboard)

    def test_one_of_several_devices_is_chosen(self):
        phones = [Phone(self, model=model) for model in ("One", "Two")]
        for phone in phones:
            phone.attach()
        dashboard = Dashboard(self, "--via", "adb", "--interval", "100ms")
        dashboard.wait_for("api/monitor", lambda m: m["error"], "the complaint")
        self.assertEqual({d["model"] for d in dashboard.json("api/devices")["devices"]},
                         {"One", "Two"})
        for phone in phones:
            dashboard.json("api/device", phone.serial)
            self.assertEqual(dashboard.wait_live()["device"]["serial"], phone.serial)
        self.assertEqual([len(phone.state()["recordings"]) for phone in phones], [0, 1])
        command = dashboard.json("api/settings", APP)["settings"]["command"]
        self.assertEqual(command, f"heaplapse record {APP} --via adb -s {phones[1].serial}")
        dashboard.record(*NATIVE)
        self.assertIn("in use", dashboard.refusal("api/device", phones[0].serial, 409))
        self.assertEqual(dashboard.json("api/monitor")["device"]["serial"], phones[1].serial)

    def test_it_watches_and_records_on_every_route(self):
        for route in set(ROUTES) - {"adb", "tcp"}:
            with self.subTest(route):
                dashboard = self.serve(route)
                self.assertTrue(named(dashboard.wait_live()))
                self.assertEqual(len(dashboard.json("api/devices")["devices"]), 1)
                self.assert_records(dashboard)
                dashboard.finish()

    @needs_usb
    def test_over_usb_the_recording_shares_the_link(self):
        UsbBus(self, gadget(Phone(self, patient=True).adbd_port))
        dashboard = Dashboard(self, "--via", "usb", "--interval", "200ms")
        dashboard.wait_live()
        self.assertEqual([d["ready"] for d in dashboard.json("api/devices")["devices"]], [True])
        self.assert_records(dashboard)

    @needs_perfetto("traced", "traced_probes")
    def test_real_traced_keeps_an_idle_process_listed_until_it_ends(self):
        daemons = Daemons(self)
        dashboard = Dashboard(self, "--via", f"unix:{daemons.socket}", "--interval", "100ms")
        dashboard.wait_live()
        idle = self.start(sys.executable, "-c", "held = b'x' * 2**26; input()",
                          stdin=subprocess.PIPE)

        def history(monitor):
            return sum((p["rss_history_bytes"] for p in monitor["processes"]
                        if p["pid"] == idle.pid), [])
        monitor = dashboard.wait_for(
            "api/monitor", lambda m: sum(size > 2**26 for size in history(m)) > 15, "a history")
        self.assertGreater(monitor["system"][-1]["available_bytes"], 0)
        idle.communicate(b"\n")
        dashboard.wait_for("api/monitor", lambda m: not history(m), "its end")


class Recording(Served):
    def test_stop_writes_all_three_files(self):
        dashboard = self.serve()
        dashboard.record(*NATIVE)
        self.assertIn("running already", dashboard.refusal("api/job", APP, 409))
        job = dashboard.wait_for_job(lambda j: dump_count(j) > 1 and any(j["curve"]["rss_bytes"]))
        self.assertIn("heapprofd", [buffer["label"] for buffer in job["progress"]["buffers"]])
        self.assertIn("dump", [entry["type"] for entry in job["log"]])
        self.assertNotIn("other recording", str(job["log"]))
        dashboard.json("api/job/stop", "")
        verdict = dashboard.verdict()
        self.assertEqual(verdict["exit_code"], 0, verdict)
        self.assertEqual([f"served/{name}" for name in dashboard.files()],
                         [verdict[kind] for kind in ("database", "report", "trace")])
        self.assertIsNone(dashboard.json("api/job/dismiss", "")["job"])

    def test_a_link_in_the_folder_is_not_written_through(self):
        dashboard = self.serve()
        now = int(time.time())
        for second in range(now - 1, now + int(TIMEOUT)):
            date = time.strftime("%Y%m%d-%H%M%S", time.localtime(second))
            (dashboard.folder / f"{APP}-{date}.pftrace").symlink_to(self.dir / "outside")
        dashboard.record(*NATIVE, "--duration=5s")
        self.assertRegex(dashboard.verdict()["trace"], r"-2\.pftrace$")
        self.assertFalse((self.dir / "outside").exists())

    def test_cancel_leaves_nothing_here_or_there(self):
        dashboard = self.serve()
        dashboard.record(*NATIVE)
        dashboard.wait_for_job(dump_count)
        self.assertEqual(len(dashboard.files()), 1)
        dashboard.json("api/job/cancel", "")
        self.assertEqual(dashboard.verdict()["state"], "cancelled")
        self.assertEqual(dashboard.files(), [])
        wait_until(lambda: len(self.phone.state()["recordings"]) == 1, "the buffers to be freed")

    def test_the_log_keeps_only_its_latest_events(self):
        dashboard = self.serve(speed=100)
        dashboard.record(APP, "--no-java", "--dump-interval=1s")
        job = dashboard.wait_for_job(lambda job: dump_count(job) > 510)
        dashboard.json("api/job/cancel", "")
        self.assertEqual(len(job["log"]), 500)
        self.assertNotIn("state", [entry["type"] for entry in job["log"]])

    @full_only
    def test_the_curve_is_thinned_and_keeps_its_start(self):
        dashboard = self.serve()
        dashboard.record(APP, "--no-java", "--dump-interval=1m")
        before = times = []
        while len(times) >= len(before):
            before = times
            times = dashboard.wait_for_job(
                lambda job: job["curve"]["elapsed_ns"] != before)["curve"]["elapsed_ns"]
            self.assertLessEqual(len(times), 512)
        dashboard.json("api/job/cancel", "")
        self.assertEqual(times[:len(before[::2])], before[::2])

    def test_ctrl_c_stops_a_recording_in_order(self):
        dashboard = self.serve()
        dashboard.record(*NATIVE)
        dashboard.wait_for_job(dump_count)
        dashboard.finish()
        database, = dashboard.folder.glob("*.db")
        self.assertEqual(sql(database, "SELECT count(*) > 1, min(whole) FROM heap_dump"), [(1, 1)])

    def test_a_failure_reads_as_on_the_command_line(self):
        dashboard = self.serve(profileable=False)
        dashboard.record(APP)
        error = dashboard.verdict()["error"]
        stderr = self.heaplapse("record", APP, *self.phone.via("tcp"), exit=4).stderr
        self.assertIn(f"error: {error['cause']}\n", stderr)
        self.assertIn(error["remedy"].splitlines()[0], stderr)
        self.assertEqual(dashboard.files(), [])

    def test_settings_come_back_in_one_spelling_that_means_the_same(self):
        dashboard = self.serve()
        text = f"\ufeff# mine\r\n{APP}\r\n--duration\r\n1.5m\r\n--sampling=4096B\r\n--peak\r\n" \
               "--ignore-class=a.B$C\r\n--buffer-policy=discard\r\n--counter-interval=0\r\n"
        settings = dashboard.json("api/settings", text.encode())["settings"]
        self.assertIn(f"record {APP} --duration 90s --counter-interval 0 --sampling 4KiB --peak "
                      "--ignore-class 'a.B$C' --buffer-policy discard", settings["command"])
        self.assertEqual(self.heaplapse("config", *settings["apps"], *settings["options"]).stdout,
                         self.heaplapse("config", f"@{self.write('mine.args', text)}").stdout)
        objection = dashboard.json("api/settings", f"{APP}\n--peak\n--no-native")["objection"]
        self.assertIn("leaves no heap for --peak", objection["cause"])


class Saved(Case):
    def test_a_recording_is_shown_as_the_commands_show_it(self):
        dashboard = Dashboard(self, "--via", "unix:no-traced")
        for name in ("leak", "fixed"):
            for folder in (dashboard.folder, self.dir):
                shutil.copy(DATA / f"gallery-{name}.pftrace", folder / f"{name} #1.pftrace")
        leak, fixed = "leak #1.pftrace", "fixed #1.pftrace"
        for route, command in (
                ("flame/LEAK?format=table&dump=peak",
                 ("flame", leak, "--format=table", "--dump=peak")),
                ("diff/LEAK?base=fixed%20%231.pftrace&inverted",
                 ("diff", fixed, leak, "--inverted"))):
            reply = dashboard.request(route.replace("LEAK", "leak%20%231.pftrace"))
            self.assertEqual(reply.body.decode(), self.heaplapse(*command).stdout, route)
        served, written = (page.split('id="columns"')[1] for page in (  # the rest has a link home
            dashboard.request("report/leak%20%231.pftrace").body.decode(),
            self.heaplapse("report", leak, "-o", "-").stdout))
        self.assertEqual(served, written)
        self.assertEqual(dashboard.request("files/leak%20%231.pftrace").body,
                         (self.dir / leak).read_bytes())

        answer = dashboard.json("api/query/leak%20%231.pftrace", """
            SELECT max(dump) AS n FROM heap_dump;
            SELECT NULL, 0.5, x'ff', 9007199254740993, '<b>'""")
        self.assertEqual(answer["results"][0], {"columns": ["n"], "rows": [[21]]})
        self.assertEqual(answer["results"][1]["rows"],
                         [[None, 0.5, "ff", "9007199254740993", "<b>"]])


class PsWatch(Case):
    def watch(self, phone, *args, stdout=subprocess.PIPE):
        return self.start(HEAPLAPSE, "ps", "--watch", "--interval", "100ms", *phone.via("tcp"),
                          *args, stdout=stdout, stderr=subprocess.PIPE)

    def test_json_lines_follow_the_device_through_an_unplug(self):
        phone = Phone(self)
        watch = self.watch(phone, "example", "--format", "json")

        def next_pids():
            return [process["pid"] for process in json.loads(watch.stdout.readline())["processes"]]
        self.assertEqual(next_pids(), [phone.pid()])
        phone.do("unplug")
        self.assertIn(b"waiting for the device", watch.stderr.readline())
        phone.do("kill", APP, "crash")
        phone.do("launch", APP)
        phone.plug()
        wait_until(lambda: next_pids() == [phone.pid()], "the new process")
        watch.stdout.close()
        self.assertEqual(watch.wait(TIMEOUT), 0)
        self.assertEqual(phone.state()["recordings"], [])

    def test_a_terminal_is_redrawn_in_place(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        watch = self.watch(Phone(self), stdout=theirs)
        shown = b""
        while shown.count(b"\x1b[H") < 3:
            shown += os.read(ours, 65536)
        watch.send_signal(signal.SIGINT)
        screen = shown.split(b"\x1b[H")[2].decode()
        self.assertRegex(screen, r"available [\d.]+ GiB.*\n.*PID +RSS +CHANGE +SWAP +OOM")
        self.assertEqual(screen.count("\n"), 23)
        self.assertEqual(watch.wait(TIMEOUT), 0)

    def test_with_no_device_at_the_start_it_fails_as_ps_does(self):
        errors = [self.heaplapse("ps", "--via", "unix:no-traced", *watch, exit=4).stderr
                  for watch in ([], ["--watch"])]
        self.assertEqual(*errors)
