"""`dump`: a complete HPROF file or none, and nothing left on the phone either way."""
import signal
import subprocess

from harness import HEAPLAPSE, TIMEOUT, Case
from phone import APP, SHELL_ROUTES, Phone


def record(tag, body):
    return bytes([tag]) + bytes(4) + len(body).to_bytes(4, "big") + body


END = record(0x2c, b"")
HEADER = b"JAVA PROFILE 1.0.3\0" + (4).to_bytes(4, "big") + bytes(8)
# Records of every small size, so that the pieces of a pull end inside their headers too.
HEAP = HEADER + b"".join(record(0x1c, bytes(i % 7)) for i in range(90000)) + END


class Dump(Case):
    def phone(self, heap=HEAP, **settings):
        return Phone(self, **{"debuggable": True, "hprof": self.write("heap", heap), **settings})

    def dump(self, phone, *args, via="tcp", exit=0):
        run = self.heaplapse("dump", *args, *phone.via(via), "-o", "app.hprof", exit=exit)
        self.assertEqual((phone.state()["files"], phone.events("violation")), ({}, []))
        self.assertEqual([path.name for path in self.dir.glob("app.*")], ["app.hprof"][:exit == 0])
        return run.stderr

    def am(self, phone):
        return [event["argv"][1:-1] for event in phone.events("run") if event["argv"][0] == "am"]

    def test_the_file_comes_whole_and_private_on_each_route(self):
        phone = self.phone()
        for route in SHELL_ROUTES:
            self.assertIn(f"{APP} (pid {phone.pid()})", self.dump(phone, APP, via=route))
            self.assertEqual((self.dir / "app.hprof").read_bytes(), HEAP)
            self.assertEqual((self.dir / "app.hprof").stat().st_mode & 0o777, 0o600)
        self.assertEqual(self.am(phone)[0], ["dumpheap", "-g", str(phone.pid())])

    def test_a_pid_a_default_name_and_standard_output(self):
        phone = self.phone()
        pid = phone.do("launch", f"{APP}:sync")
        self.heaplapse("dump", "--pid", str(pid), "--bitmaps", *phone.via("tcp"))
        self.assertEqual([path.read_bytes() for path in self.dir.glob("heap-*.hprof")], [HEAP])
        self.assertEqual(self.am(phone), [["dumpheap", "-g", "-b", "png", str(pid)]])
        piped = self.heaplapse("dump", APP, "-o", "-", *phone.via("tcp"), binary=True)
        self.assertEqual(piped.stdout, HEAP)

    def test_a_profileable_app_is_sent_to_record_unless_the_build_allows_all(self):
        self.assertIn(f"'heaplapse record {APP}'",
                      self.dump(self.phone(debuggable=False), APP, exit=4))
        self.dump(self.phone(debuggable=False, build="userdebug"), APP)

    def test_an_incomplete_file_is_not_kept(self):
        looks_ended = HEADER + record(0x1c, END * 2)[:-len(END)]
        for heap in (HEAP[:-1], HEAP[:-len(END)], HEADER, looks_ended):
            self.assertIn("is incomplete", self.dump(self.phone(heap), APP, exit=4))
        self.assertIn("storage may be full", self.dump(self.phone(free_space=5000), APP, exit=4))

    def test_an_app_that_never_answers_meets_the_deadline(self):
        phone = self.phone(java_time="100h")
        self.assertIn("has not written its heap in 200 ms",
                      self.dump(phone, APP, "--timeout", "200ms", exit=4))

    def begin(self, phone):
        run = self.start(HEAPLAPSE, "dump", APP, *phone.via("tcp"), "-o", "app.hprof",
                         stderr=subprocess.PIPE, text=True)
        phone.wait_for("hprof")
        return run

    def test_the_apps_death_and_ctrl_c_end_the_wait(self):
        for code, words in ((4, "exited before"), (130, "")):
            phone = self.phone(java_time="100h")
            run = self.begin(phone)
            phone.do("kill", APP, "lmk") if words else run.send_signal(signal.SIGINT)
            self.assertIn(words, run.communicate(timeout=TIMEOUT)[1])
            self.assertEqual((run.returncode, phone.state()["files"]), (code, {}))
            self.assertEqual(list(self.dir.glob("app.*")), [])

    def test_the_copy_is_removed_when_a_lost_link_comes_back(self):
        phone = self.phone(java_time="100h", back_after="200ms")
        run = self.begin(phone)
        phone.do("unplug")
        self.assertEqual((run.wait(TIMEOUT), phone.state()["files"]), (4, {}))

    def test_what_cannot_work_is_refused_before_the_app_is_paused(self):
        phone = self.phone(android=14)
        for args, exit, words in (([], 2, "either an app or --pid"),
                                  ([APP, "--pid", "7"], 2, "either an app or --pid"),
                                  (["org.example.ap"], 4, f"Did you mean {APP}?"),
                                  (["--pid", "7"], 4, "no process has pid 7"),
                                  ([APP, "--bitmaps"], 4, "needs Android 15")):
            self.assertIn(words, self.dump(phone, *args, exit=exit))
        self.assertIn("needs a shell", self.dump(phone, APP, via="unix", exit=2))
        self.heaplapse("dump", APP, *phone.via("tcp"), "-o", "no/app.hprof", exit=3)
        self.assertEqual(self.am(phone), [])
        self.assertIn("Unknown process", self.dump(phone, "logd", exit=4))
