"""`doctor --self-test`: its steps, and a file that is of use and safe to share whatever fails."""
import re
import signal
import subprocess

from harness import HEAPLAPSE, TIMEOUT, Case
from phone import APP, Phone, free_port

OTHER = "ro.secret.bank"
PRIVATE = ("secret", "org.sample", "R5CT10XY", "356938035643809", "Dana", "127.0.0.1")


class SelfTest(Case):
    def phone(self, **settings):
        phone = Phone(self, patient=True, **settings)
        phone.do("install", OTHER)
        phone.do("launch", f"{OTHER}:secrets")
        for name, value in (("ro.serialno", "R5CT10XY"), ("ril.imei", "356938035643809"),
                            ("persist.sys.device_name", "Dana's phone"),
                            (f"heapprofd.enable.{OTHER}", "1")):
            phone.do("property", name, value)
        return phone

    def self_test(self, *args, exit, app=APP):
        """The status of each step, and the file."""
        before = set(self.home.iterdir())
        report = self.json("doctor", app, "--self-test", *args, exit=exit)
        self.assertEqual(report["ready"], exit == 0)
        self.assertEqual([path for path in set(self.home.iterdir()) - before
                          if path.is_file() or list(path.iterdir())], [])
        text = (self.dir / report["file"]).read_text()
        for private in (*PRIVATE, str(self.home)):
            self.assertEqual(re.findall(f"(?i).*{re.escape(private)}.*", text), [])
        self.assertRegex(text, r"^Self-test of heaplapse \d")
        return [(check["name"], check["status"]) for check in report["checks"]], text

    def test_it_records_both_heaps_and_keeps_each_command_with_its_reply(self):
        phone = self.phone(android=14)
        phone.at("1s", "log", "perfetto", f"heapprofd_producer.cc:9 {OTHER} on r5ct10xy")
        phone.at("1s", "kill", f"{OTHER}:secrets", "crash")
        steps, text = self.self_test(*phone.via("adb"), exit=0)
        self.assertEqual([name for name, status in steps if status == "passed"][-5:],
                         ["recording", "dumps", "dumps", "database", "report"])
        self.assertCountEqual(re.findall(r"^\$ (\S+)", text, re.M),
                              [event["command"].split()[0] for event in phone.events("shell")])
        for wanted in (r"Android 14 \(API 34\)", r"traced +Perfetto v\d", r"native: [1-9]",
                       r"java: [1-9]", r'name: "android\.java_hprof"', r"duration_ms: 10000",
                       r"\$ getprop\n(\|.*\n)*\| \[ro\.build\.version\.sdk\]: \[34\]",
                       rf"\| +{phone.pid()} .* {APP}\n", r"\| +\d+ +\d+ +10\d+ +\d+ <hidden>\n",
                       r"heapprofd_producer\.cc:9 <hidden> on <hidden>"):
            self.assertRegex(text, wanted)
        self.assertEqual(phone.state()["recordings"], [])
        self.assertEqual(len(list(self.dir.glob("heaplapse-self-test-*-*.txt"))), 1)

    def test_a_heap_that_does_not_come_is_the_step_that_fails(self):
        steps, text = self.self_test(*self.phone(fault="idle").via("tcp"), exit=4)
        self.assertCountEqual([status for name, status in steps if name == "dumps"],
                              ["passed", "failed"])
        self.assertRegex(text, "FAIL +dumps +native: 0 complete")

    def test_a_failed_check_ends_it_before_the_recording(self):
        phone = self.phone()
        steps, text = self.self_test(*phone.via("tcp"), exit=4, app="ro.sacret.bank")
        self.assertEqual(steps[-1], ("process", "failed"))
        self.assertIn("no process is named ro.sacret.bank", text)
        self.assertIn("Did you mean <hidden>", text)
        self.assertEqual(phone.events("started", heaps=True), [])

    def test_a_link_that_is_lost_early_or_late(self):
        steps, text = self.self_test(*self.phone(cut_at=2).via("tcp"), exit=4)
        self.assertEqual(steps[-1], ("checks", "failed"))
        self.assertRegex(text, r"(?s)\$ getprop.*\$ cat /proc/meminfo\nfailed: ")
        phone = self.phone()
        phone.at("3s", "unplug")
        steps, text = self.self_test(*phone.via("tcp"), "--duration", "1h", "-o", "late", exit=4)
        self.assertEqual(steps[-1], ("recording", "failed"))
        self.assertIn("$ ps ", text)

    def test_a_device_that_cannot_be_opened_gives_no_serial_away(self):
        self.self_test("--via", f"tcp:127.0.0.1:{free_port()}", exit=4)
        phones = [self.phone(), self.phone()]
        for phone in phones:
            phone.attach()
        for choice, cause in ((), "more than one"), (("-s", "R5CT10XY"), "<hidden>"):
            steps, text = self.self_test(*choice, exit=4)
            self.assertEqual(steps, [("device", "failed")])
            self.assertRegex(text, f"FAIL +device .*{cause}")

    def test_ctrl_c_still_leaves_the_file(self):
        phone = self.phone()
        run = self.start(HEAPLAPSE, "doctor", APP, "--self-test", "--duration", "1h", "-o", "out",
                         *phone.via("tcp"), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        phone.wait_for("dump", 2, heap="native")
        run.send_signal(signal.SIGINT)
        self.assertIn(b"The self-test passed", run.communicate(timeout=TIMEOUT)[0])
        self.assertIn("$ getprop", (self.dir / "out").read_text())

    def test_what_cannot_work_is_refused_before_the_device_is_asked(self):
        phone = Phone(self)
        for args, exit, words in ((["--self-test"], 2, "needs an app"),
                                  ([APP, "-o", "out"], 2, "Add --self-test"),
                                  ([APP, "--self-test", "-o", "no/out"], 3, "no/out")):
            run = self.heaplapse("doctor", *args, *phone.via("tcp"), exit=exit)
            self.assertIn(words, run.stderr)
        self.assertEqual(phone.events("connect"), [])
