"""`ps`, `doctor`, and why a recording would be or was empty."""
import signal

from phone import APP, Phone
from recording import RecordingCase

QUICK = ("--duration", "7s", "--dump-interval", "2s")


class Ps(RecordingCase):
    def processes(self, phone, *args, via="tcp"):
        return {p["name"]: p for p in self.json("ps", *phone.via(via), *args)["processes"]}

    def test_it_tells_size_and_who_can_be_profiled(self):
        phone = Phone(self)
        listed = self.processes(phone)
        self.assertEqual(listed[APP]["pid"], phone.pid())
        self.assertEqual([listed[name]["reason"] for name in (APP, "org.sample.music", "logd")],
                         ["profileable", "not_profileable", "system"])
        sizes = [process["rss_bytes"] for process in listed.values()]
        self.assertEqual(sizes, sorted(sizes, reverse=True))
        self.assertGreater(sizes[-1], 0)
        self.assertRegex(self.heaplapse("ps", "example", *phone.via("tcp")).stdout,
                         rf"^ *PID +RSS.*\n *{phone.pid()} +[\d.]+ MiB .* yes +{APP}\n$")
        self.assertNotIn("logd", self.processes(phone, "--profileable"))

    def test_a_debug_build_allows_all_and_no_shell_tells_nothing(self):
        phone = Phone(self, build="userdebug")
        self.assertTrue(self.processes(phone)["logd"]["profileable"])
        self.assertIsNone(self.processes(phone, via="unix")[APP]["profileable"])

    def test_it_works_without_traced(self):
        self.assertGreater(self.processes(Phone(self, android=10, traced=0))[APP]["rss_bytes"], 0)


class Doctor(RecordingCase):
    def findings(self, phone, *args, exit):
        report = self.json("doctor", *args, *phone.via("tcp"), exit=exit)
        self.assertEqual(report["ready"], exit == 0)
        return {check["name"]: f"{check['message']} {check['remedy']}" for check in report["checks"]
                if check["status"] in ("failed", "warning")}

    def test_a_sound_device_passes(self):
        self.assertEqual(self.findings(Phone(self), APP, exit=0), {})

    def test_each_obstacle_is_named_with_its_remedy_by_doctor_and_by_record(self):
        for settings, app, check, words in (
                (dict(android=9), [APP], "android", "Android 10 or later"),
                (dict(android=10, traced=0), [APP], "traced", "persist.traced.enable"),
                (dict(profileable=0), [APP], "profileable", "<profileable"),
                (dict(profileable=0), [APP, "--restart"], "profileable", "<profileable"),
                (dict(), ["logd"], "profileable", "userdebug"),
                (dict(), ["org.exmaple.app"], "process", f"Did you mean {APP}?"),
                (dict(), ["--pid", "99999"], "process", "no process has pid 99999"),
                (dict(running=0), [APP], "process", "--restart"),
                (dict(android=10, abi="x86_64"), [APP], "abi", "Android 11 or later"),
                (dict(android=11, fault="abi32"), [APP], "abi", "32-bit")):
            with self.subTest(settings=settings, app=app):
                phone = Phone(self, **settings)
                self.assertIn(words, self.findings(phone, *app, exit=4)[check])
                error = self.record(phone, app=app, exit=4)["error"]
                self.assertIn(words, f"{error['cause']} {error['remedy']}")
                self.assertEqual(phone.events("started", heaps=True), [])

    def test_a_device_that_cannot_be_reached_or_says_nothing_is_a_finding(self):
        self.assertRegex(self.heaplapse("doctor", exit=4).stdout, r"FAIL +device +.*adb server")
        phone = Phone(self)
        phone.do("property", "ro.build.version.sdk", "")
        self.assertIn("does not say", self.findings(phone, exit=4)["android"])

    def test_what_this_android_cannot_do_is_refused(self):
        found = self.findings(Phone(self, android=11), APP, "--java-allocations", exit=2)
        self.assertIn("Android 12", found["config"])

    def test_rivals_are_a_warning_until_traced_is_full(self):
        phone = Phone(self)
        phone.do("rival")
        self.assertIn("1 other recording", self.findings(phone, APP, exit=0)["rivals"])
        for _ in range(4):
            phone.do("rival")
        self.assertIn("recording", " ".join(self.findings(phone, APP, exit=4).values()))

    def test_little_ram_shrinks_the_buffers_and_says_so(self):
        self.record(Phone(self, ram="1GiB", speed=50), "--duration", "1s", "--no-java")
        self.assertIn("RAM", self.last.seen("note")[0]["message"])
        self.assertLess(self.last.seen("progress")[0]["buffers"][1]["size_bytes"], 128 * 2**20)


class EmptyOrShort(RecordingCase):
    def test_each_cause_has_its_own_verdict(self):
        for fault, heap, code, words in (
                ("overrun", "--no-java", "shared_memory_overrun", "--shared-memory"),
                ("guardrail", "--no-java", "guardrail_hit", "limit"),
                ("corrupt", "--no-java", "shared_memory_corrupt", "corrupted"),
                ("vfork", "--no-java", "profile_ended_early", "vfork"),
                ("idle", "--no-java", "never_attached", "--restart"),
                ("malloc_debug", "--no-java", "malloc_debug", "malloc debug"),
                ("frozen", "--no-java", "frozen", "foreground"),
                ("no_java", "--no-native", "no_java_dump", "ART"),
                ("java_cut", "--no-native", "dump_unfinished", "partial")):
            with self.subTest(fault):
                verdict = self.record(Phone(self, fault=fault, speed=100), *QUICK, heap, exit=5)
                self.assertIn(code, verdict.codes("loss"))
                self.assertIn(words, verdict.problem(code))

    def test_a_stop_that_times_out_is_no_success_though_its_flush_failed(self):
        phone = Phone(self, fault="stuck", speed=100)
        run = self.begin(phone, "--no-java", "--dump-interval", "2s", "--flush-timeout", "2s",
                         "--stop-timeout", "3s")
        run.wait_for("state", state="recording")
        verdict = run.finish(signal.SIGINT, exit=5)
        self.assertIn("--stop-timeout", verdict.problem("stop_timed_out"))

    def test_a_process_that_a_rival_holds(self):
        phone = Phone(self, speed=100)
        phone.do("rival", APP)
        verdict = self.record(phone, *QUICK, "--no-java", exit=5)
        self.assertIn("profiled_elsewhere", verdict.codes("loss"))
        self.assertIn("other recording", self.last.warnings())

    def test_an_app_that_never_starts_gets_near_matches(self):
        phone = Phone(self, speed=100)
        verdict = self.record(phone, *QUICK, "--wait", app=["org.example.ap"], exit=5)
        self.assertIn(f"Did you mean {APP}?", verdict.problem("never_started"))
        self.assertIn("never_started", str(self.json("info", "run.pftrace", exit=5)["problems"]))

    def test_an_overdue_first_dump_is_told_early(self):
        run = self.begin(Phone(self, fault="idle", speed=100), "--no-java")
        self.assertIn("first native dump is overdue", run.wait_for("warning")["message"])
        run.finish(signal.SIGINT, exit=5)

    def test_the_profilers_cost_is_only_a_note(self):
        verdict = self.record(Phone(self, blocked="1s", speed=100), *QUICK, "--no-java")
        self.assertEqual(verdict.codes("note"), {"app_blocked"})
