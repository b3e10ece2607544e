"""scripts/demo, with the programs that are already built."""
import os
import signal
import subprocess

from dashboard import Client
from harness import BUILD, ROOT, TIMEOUT, Case, full_only, sql
from phone import APP, Phone

PICTURES = ("run.html", "native/index.html", "java/index.html")


class Demo(Case):
    def demo(self, *args, exit=0):
        self.results = self.dir / "results"
        demo = self.start(
            ROOT / "scripts/demo", *args, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            env={"HEAPLAPSE_BUILD": str(BUILD), "HEAPLAPSE_DEMO": str(self.results)},
            start_new_session=True)
        output = demo.communicate(timeout=TIMEOUT)[0].decode()
        self.assertEqual(demo.returncode, exit, output)
        self.assertRaises(ProcessLookupError, os.killpg, demo.pid, 0)
        return output

    def assert_found_both_leaks(self, output):
        for name in ("run.db", *PICTURES):
            self.assertTrue((self.results / name).is_file(), name)
            self.assertIn(str(self.results / name), output.split("The results:")[1])
        self.assertIn("Analytics::record_event", output)
        self.assertIn("Inbox$ThreadScreen", output)
        live = sql(self.results / "run.db", "SELECT sum(size) FROM heap_profile_allocation")
        self.assertEqual(live, [(35247472,)])

    @full_only
    def test_with_no_phone_it_says_that_it_is_a_replay(self):
        output = self.demo()
        self.assertIn("This is a replay", output)
        self.assertRegex(output, r"(?s)MainActivity.*Session\.lastScreen.*Dead screens")
        self.assertTrue((self.results / "screens.html").is_file())
        self.assert_found_both_leaks(output)

    def test_with_an_app_it_records_the_attached_phone(self):
        Phone(self, speed=50, patient=True).attach()
        output = self.demo(APP)
        self.assertNotIn("replay,", output)
        self.assert_found_both_leaks(output)

    def test_a_failed_recording_gives_its_exit_code_and_no_results(self):
        output = self.demo("no.such.app", *Phone(self).via("tcp"), exit=4)
        self.assertNotIn("The results", output)

    def test_live_serves_a_replayed_phone_until_ctrl_c(self):
        demo = self.start(
            ROOT / "scripts/demo", "--live", stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            env={"HEAPLAPSE_BUILD": str(BUILD), "HEAPLAPSE_DEMO": str(self.dir / "results")},
            start_new_session=True)
        try:
            processes = Client(self, demo.stdout.readline().decode()).wait_live()["processes"]
        finally:
            os.killpg(demo.pid, signal.SIGINT)
        self.assertIn(APP, [process["name"] for process in processes])
        self.assertIn(b"This is a replay", demo.communicate(timeout=TIMEOUT)[1])
        self.assertEqual(demo.returncode, 0)
        self.assertRaises(ProcessLookupError, os.killpg, demo.pid, 0)
