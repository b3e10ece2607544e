"""However a recording ends, its whole dumps are kept, and the device's buffers are freed."""
import resource
import signal

from harness import full_only, sql
from phone import APP, ROUTES, Phone, wait_until
from recording import TRACE, RecordingCase

NATIVE = ("--dump-interval", "2s", "--no-java")


class Endings(RecordingCase):
    def assert_dumps_kept(self, at_least, exit=5):
        (count, named), = sql(self.database(exit), "SELECT count(*), total(process = ?) "
                              "FROM heap_dump WHERE whole", APP)
        self.assertGreaterEqual(count, at_least)
        self.assertEqual(named, count)

    def assert_freed(self, phone):
        wait_until(lambda: not phone.state()["recordings"], "the buffers to be freed")


class Signals(Endings):
    def test_ctrl_c_and_its_kin_stop_in_order(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            with self.subTest(number):
                phone = Phone(self, stop_time="150ms")
                run = self.begin(phone, *NATIVE)
                run.wait_for("dump")
                verdict = run.finish(number)
                self.assertEqual([line["state"] for line in run.seen("state")],
                                 ["recording", "stopping", "finished"])
                self.assertEqual(verdict.dumps(), {"native": len(phone.events("dump"))})
                ending = phone.methods()[::-1]
                order = [ending.index(name) for name in
                         ("FreeBuffers", "GetTraceStats", "ReadBuffers", "DisableTracing", "Flush")]
                self.assertEqual(order, sorted(order))
                self.assertEqual(phone.state()["recordings"], [])

    def test_a_second_ctrl_c_cancels_without_the_final_dump(self):
        phone = Phone(self, speed=1, stop_time="10m")
        run = self.begin(phone, "--dump-interval", "100ms", "--no-java", full=True)
        run.wait_for("dump")
        run.process.send_signal(signal.SIGINT)
        run.wait_for("state", state="stopping")
        phone.wait_for("method", count=2, name="DisableTracing")
        verdict = run.finish(signal.SIGINT, exit=130)
        self.assertEqual((verdict["state"], verdict["database"]), ("cancelled", None))
        self.assert_freed(phone)
        self.assert_dumps_kept(1)
        self.assertIn(("cancelled",), sql(self.dir / "run.db", "SELECT code FROM problem"))

    def test_ctrl_c_before_the_start_leaves_no_file(self):
        phone = Phone(self, auth="rsa", dialog="never")
        run = self.begin(phone)
        phone.wait_for("dialog")
        run.finish(signal.SIGINT, exit=130)
        self.assertEqual(list(self.dir.glob("run*")), [])

    def test_sigkill_leaves_the_dumps_with_their_names(self):
        for android, route in ((16, "unix"), (10, "tcp")):
            with self.subTest(android):
                phone = Phone(self, android=android, speed=10)
                run = self.begin(phone, *NATIVE, via=route)
                run.wait_for("dump", count=3)
                run.finish(signal.SIGKILL, exit=-signal.SIGKILL)
                self.assert_freed(phone)
                self.assert_dumps_kept(3, exit=(0, 5) if android == 10 else 5)
        self.assertIn("no recording", self.heaplapse("mark", "late", exit=4).stderr)


class Failures(Endings):
    def test_a_full_disk_leaves_whole_packets(self):
        phone = Phone(self, speed=50)
        run = self.begin(phone, *NATIVE, "--compression", "none", full=True, preexec_fn=lambda:
                         resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)))
        self.assertIn(f"cannot write {TRACE}", run.finish(exit=3)["error"]["cause"])
        self.assert_freed(phone)
        self.assert_dumps_kept(1)
        self.assertNotIn(("file_cut_off",), sql(self.dir / "run.db", "SELECT code FROM problem"))

    def test_a_killed_adb_server_still_leaves_a_database_and_a_report(self):
        phone = Phone(self)
        run = self.begin(phone, *NATIVE, via="adb", full=True)
        run.wait_for("dump", count=2)
        phone.server.kill()
        verdict = run.finish(exit=4)
        self.assertIn("--reconnect", verdict["error"]["remedy"])
        self.assertIn("link_lost", verdict.codes("loss"))
        self.assertEqual((verdict["database"], verdict["report"]), ("run.db", "run.html"))
        self.assert_dumps_kept(2)

    def test_max_size_stops_in_order(self):
        for where in ((), ("--on-device",)):
            phone = Phone(self, speed=50)
            verdict = self.record(phone, *NATIVE, "--max-size", "20KiB", *where)
            self.assertEqual(verdict.codes() - {"dump_count"}, {"max_size"})
            self.assertEqual(verdict.dumps(), {"native": len(phone.events("dump"))})


class Cuts(Endings):
    """The link is cut at a step of a whole recording: a stream opened, a request or a reply."""

    def cut(self, route, step):
        """Return how many steps the recording took."""
        phone = Phone(self, speed=50, cut_at=step)
        (self.dir / TRACE).unlink(missing_ok=True)
        java = ["--java"] if step % 2 else ["--no-java"]
        run = self.begin(phone, "--duration", "5s", "--native-interval", "2s", *java, via=route)
        verdict = run.finish(exit=(0, 4))
        steps = phone.state()["steps"]
        if verdict["exit_code"]:
            phone.wait_for("unplugged")  # which comes a moment after the link has ended
            self.assertTrue(verdict["error"]["remedy"], verdict["error"])
            self.assertEqual(run.stderr().count("error:"), 1)
        self.assertEqual((self.dir / TRACE).exists(), verdict["trace"] is not None)
        self.assertEqual(list(self.dir.glob("*.part")), [])
        if verdict["trace"]:
            self.assert_dumps_kept(sum(verdict.dumps().values()), exit=0 if verdict["whole"] else 5)
        if verdict["exit_code"] == 0:
            self.assertEqual(verdict.dumps(), {"native": 3, **({"java": 2} if step % 2 else {})})
        phone.detach()
        phone.close()
        return steps

    def sweep(self, route):
        step = 1
        while self.cut(route, step) >= step:
            step += 1
        self.assertGreater(step, 30)

    def test_a_sample_of_steps(self):
        total = self.cut("tcp", 10**6 + 1)
        for turn, percent in enumerate((5, 30, 50, 60, 70, 80, 90, 97)):
            route, step = ROUTES[turn % len(ROUTES)], total * percent // 100
            with self.subTest(route=route, step=step):
                self.cut(route, step)

    @full_only
    def test_every_step_on_each_route(self):
        for route in ROUTES:
            with self.subTest(route):
                self.sweep(route)
