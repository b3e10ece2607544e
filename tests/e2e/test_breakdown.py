"""`dumpsys meminfo` as a source: what is recorded, what `leaks` makes of it, and its budgets."""
from apps import KIB, MIB
from harness import DATA, sql
from phone import APP, Phone
from recording import TRACE, RecordingCase

# In our own words, with the shapes of real ones.
ANDROID_10 = """** MEMINFO in pid 4207 [org.example.app] **
  Native Heap    11111    22222
 App Summary\r
                       Pss(KB)\r
                        ------\r
           Java Heap:     1000\r
         Native Heap:     2000\r
                Code:     3000\r
               Stack:       40\r
            Graphics:     5000\r
       Private Other:      600\r
              System:      700\r
 \r
               TOTAL:    12340      TOTAL SWAP (KB):       80\r
"""
NO_GRAPHICS_LINE = """ App Summary
                       Pss(KB)                        Rss(KB)
           Java Heap:     1000                           9000
         Native Heap:     2000                           9000
                Code:                                    9000
               Stack:       40                           9000
       Private Other:      600
              System:      700
             Unknown:                                    9000
           TOTAL PSS:    12340            TOTAL RSS:    99000       TOTAL SWAP PSS:       80
"""
PARTS = "java_bytes, native_bytes, code_bytes, stack_bytes, graphics_bytes, pss_bytes, swap_bytes"


class BreakdownCase(RecordingCase):
    def recorded(self, *args, duration="62s", **settings):
        phone = Phone(self, DATA / "gallery-fixed.pftrace", **{"app": APP, "speed": 30, **settings})
        return self.record(phone, "--no-java", "--duration", duration, *args)

    def check(self, *args, exit):
        return self.json("check", TRACE, *args, exit=exit)["budgets"][1:]


class Readings(BreakdownCase):
    def readings(self):
        return sql(self.database(), f"SELECT {PARTS} FROM memory_breakdown ORDER BY ts")

    def test_they_are_taken_by_default_and_info_has_them(self):
        self.recorded()
        process, = self.json("info", TRACE)["breakdown"]
        self.assertGreaterEqual(len(process["readings"]), 5)
        last = process["readings"][-1]
        self.assertEqual((last["graphics_bytes"], last["thread_count"], last["fd_count"]),
                         (48 * MIB, 40, None))
        self.assertRegex(self.heaplapse("info", TRACE).stdout,
                         r"The native profile explains .* of the native heap")

    def test_none_is_taken_during_a_java_dump(self):
        self.record(Phone(self, java_time="3s"), "--duration", "40s", "--dump-interval", "6s",
                    "--meminfo-interval", "2s")
        java = [row[0] for row in self.readings()]
        self.assertGreater(len(java), 3)
        self.assertEqual(set(java), {9 * MIB})

    def test_android_10_s_form(self):
        self.recorded(duration="3s", meminfo=ANDROID_10)
        self.assertEqual(self.readings()[0],
                         tuple(KIB * n for n in (1000, 2000, 3000, 40, 5000, 12340, 80)))

    def test_what_cannot_be_read_is_a_note_and_no_zero(self):
        verdict = self.recorded(duration="3s", meminfo=NO_GRAPHICS_LINE)
        self.assertIn("meminfo_unread", verdict.codes("note"))
        self.assertEqual(self.readings()[0][1:6], (2000 * KIB, None, 40 * KIB, None, 12340 * KIB))
        self.check("--max", "code=1GiB", exit=5)

    def test_graphics_that_is_always_0_was_not_measured(self):
        self.recorded(duration="12s", graphics=0)
        budget, = self.check("--max", "graphics=1MiB", exit=5)
        self.assertEqual(budget["summary"], "this device does not measure graphics")

    def test_they_can_be_turned_off(self):
        self.recorded("--meminfo-interval", "0", duration="3s")
        self.assertEqual(self.readings(), [])
        self.assertIn("was not read", self.check("--max", "pss=1GiB", exit=5)[0]["summary"])


class Growth(BreakdownCase):
    def test_leaks_names_the_part_and_budgets_limit_it(self):
        self.recorded(graphics_leak="30MiB")
        part, = [each for each in self.json("leaks", TRACE)["parts"] if each["name"] != "native"]
        self.assertEqual((part["name"], part["suspect"]), ("graphics", False))
        self.assertAlmostEqual(60 * part["per_second"] / MIB, 30, delta=3)
        self.assertRegex(self.heaplapse("leaks", TRACE).stdout,
                         r"graphics: \+.*\n +Look for hardware bitmaps")
        budgets = self.check("--max=stack=2MiB", "--max=pss=100MiB",
                             "--max-growth=graphics=20MiB/minute",
                             "--max-growth=code=1KiB/sec", exit=1)
        self.assertEqual([each["outcome"] for each in budgets], ["pass", "fail", "fail", "pass"])
        self.assertRegex(budgets[1]["causes"][0], r"MiB of (graphics|native heap)$")

    def test_threads_and_descriptors_are_suspects(self):
        self.recorded(thread_leak=30, fd_leak=120, debuggable=1)
        budget, = self.check("--no-leaks", exit=1)
        self.assertEqual([cause.split(":")[0] for cause in budget["causes"]],
                         ["threads", "file descriptors"])
        self.check("--no-leaks", "--allow=threads", "--allow=fds", exit=0)

    def test_readings_that_stop_leave_a_budget_open(self):
        phone = Phone(self, DATA / "gallery-fixed.pftrace", app=APP, speed=30)
        phone.at("12s", "set", "meminfo=Service not found")
        self.record(phone, "--no-java", "--duration", "70s")
        pss, native = self.check("--max", "pss=1GiB", "--max", "native=1GiB", exit=5)
        self.assertIn("the meminfo of org.example.app", pss["summary"])
        self.assertEqual(native["outcome"], "pass")
