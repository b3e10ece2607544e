"""Recording while tests run: their marks, short lifetimes, and the dump that confirms a leak."""
import dead_shapes as shapes
from android import dumps
from apps import start
from harness import sql
from phone import APP, Phone
from recording import RecordingCase


class TestRuns(RecordingCase):
    def phone(self, *course, step=5, **settings):
        tape = self.write("tape.pftrace", start(name=APP) + dumps(*course, first=0.1, step=step))
        return Phone(self, tape, **{"speed": 10, **settings})

    def run_for(self, phone, duration, *args, exit):
        return self.record(phone, "--no-native", "--duration", duration, "--no-leaks", *args,
                           full=True, exit=exit)

    def restart(self, phone, every, until):
        for second in range(every, until, every):
            phone.at(f"{second}s", "kill", APP, "test_end")
            phone.at(f"{second}.5s", "launch", APP)

    def test_a_leak_in_the_final_dump_alone_gets_another_dump(self):
        phone = self.phone(None, None, shapes.static_field, step=6)
        verdict = self.run_for(phone, "12s", "--dump-interval", "7s", exit=1)
        self.assertEqual(verdict.dumps(), {"java": 4})
        self.assertEqual([(leak["class"], leak["dump_count"]) for leak in verdict["dead"]],
                         [("app.Detail", 2)])

    def test_a_confirmed_leak_gets_no_further_dump_and_is_in_the_summary(self):
        run = self.heaplapse("record", APP, *self.phone(shapes.static_field).via("tcp"),
                             "--no-native", "--duration", "12s", "--dump-interval", "7s")
        self.assertRegex(run.stdout, r"java +3 +3 +0\nDead objects.*\n  app.Detail: 1 dead")

    def test_the_runner_s_log_names_the_test(self):
        phone = self.phone(None, None, shapes.static_field)
        for when, line in (("1s", "started: first(app.T)"), ("2s", "finished: first(app.T)"),
                           ("7s", "started: opens[a (b)](app.T)"),
                           ("8s", "finished: opens[a (b)](app.T)"),
                           ("8s", "run finished: 2 tests")):
            phone.at(when, "log", "TestRunner", line)
        verdict = self.run_for(phone, "17s", "--dump-interval", "5s", exit=1)
        self.assertEqual(verdict["dead"][0]["tests"], ["app.T#opens[a (b)]"])
        self.assertEqual(len(sql(self.dir / "run.db", "SELECT * FROM mark")), 4)

    def test_short_lifetimes_pass_on_their_dead_objects(self):
        phone = self.phone(None)
        self.restart(phone, 13, 50)
        verdict = self.run_for(phone, "50s", "--dump-interval", "5s", "--max-growth",
                               "java=1MiB/min", exit=5)
        _, leaks, growth = verdict["budgets"]["budgets"]
        self.assertEqual((leaks["outcome"], growth["outcome"]), ("pass", "inconclusive"))
        self.assertRegex(leaks["summary"], r"no dead objects; growth not judged.* \d+% of")

    def test_a_lifetime_too_short_for_the_interval_gets_one_dump(self):
        phone = self.phone(None, speed=5)
        self.restart(phone, 8, 45)
        verdict = self.run_for(phone, "45s", "--dump-interval", "1m", exit=5)
        self.assertIn("Java dumps cover only", verdict["budgets"]["budgets"][1]["summary"])
        pids = [event["pid"] for event in phone.events("dump")]
        self.assertGreaterEqual(len(set(pids)), 3)
        self.assertEqual([pid for pid in pids[:-2] if pids.count(pid) > 1], [])
