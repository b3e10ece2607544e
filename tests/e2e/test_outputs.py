"""No command loses a file, and none leaves an old result to pass for a new one."""
import os
import shutil
import signal
import sqlite3
import stat
import subprocess
import xml.etree.ElementTree as xml

from harness import DATA, HEAPLAPSE, TIMEOUT, sql
from phone import APP, Phone, wait_until
from recording import TRACE, RecordingCase, Run

LEAK, FIXED = DATA / "app-leak.pftrace", DATA / "app-fixed.pftrace"
GALLERY = DATA / "gallery-leak.pftrace"
BRIEF = ("--no-java", "--duration", "3s")


class Folder(RecordingCase):
    def contents(self):
        return {str(path.relative_to(self.dir)): path.read_bytes() for path in self.dir.rglob("*")
                if path.is_file() and self.home not in path.parents}

    def refused(self, *args, exit=2, **options):
        """The message of a command that fails, and changes no file."""
        before = self.contents()
        message = self.heaplapse(*args, exit=exit, **options).stderr
        self.assertEqual(self.contents(), before, args)
        return message

    def mode(self, name):
        return stat.S_IMODE((self.dir / name).stat().st_mode)


class MissingValues(Folder):
    def test_an_option_is_not_taken_for_a_value(self):
        self.write("budgets", "--no-leaks\n")
        check = "check", GALLERY, "--history", "runs.db"
        for swallowed in "--no-leaks", "--max=native=1MiB", "@budgets", "--", "--help":
            self.assertIn(f"--label: its value is missing before {swallowed}",
                          self.refused(*check, "--label", swallowed))
        self.refused("flame", GALLERY, "--focus", "-o", "x.svg")

    def test_a_value_may_still_look_like_an_option(self):
        check = "check", GALLERY, "--history", "runs.db", "--max", "native=1GiB"
        for label in ["--label=--no-leaks"], ["--label", "--nightly"], ["--label", "@nobody"]:
            self.heaplapse(*check, *label)


class Clashes(Folder):
    def test_no_output_is_an_input_or_another_output(self):
        self.ingest(self.write("run.pftrace", GALLERY.read_bytes()))
        self.write("m.txt", "a.Real -> a.a:\n")
        self.write("settings", "--top=3\n")
        os.link(self.dir / "m.txt", self.dir / "hard.txt")
        os.symlink(".", self.dir / "here")
        check = "check", "run.db", "--no-leaks"
        record = "record", APP, "-o", "run.pftrace", "--no-leaks"
        for args in (
                *((command, "run.pftrace", "--mapping", "m.txt", "-o", "m.txt")
                  for command in ("flame", "diff", "report", "ingest")),
                ("query", "run.pftrace", "SELECT 1", "--mapping", "a.b=m.txt", "-o", "hard.txt"),
                ("diff", "run.db", "run.pftrace", "--base-mapping", "m.txt", "-o", "here/m.txt"),
                ("flame", "run.db", "@settings", "-o", "settings"),
                (*check, "--junit", "run.db"),
                (*check, "--junit", "new", "--markdown", "here/new"),
                (*check, "--history", "new", "--junit", "new"),
                (*record, "--junit", "run.db"), (*record, "--markdown", "run.html"),
                (*record, "--junit", "run.pftrace"), (*record, "--history", "run.db"),
                (*record, "--baseline", "run.db"),
                ("record", APP, "--mapping", "m.txt", "-o", "m.txt")):
            with self.subTest(args):
                self.assertIn("would replace", self.refused(*args))
        self.refused("flame", "run.pftrace", "-o", "m.txt", env={"PERFETTO_PROGUARD_MAP": "m.txt"})
        self.heaplapse(*check, "--junit", os.devnull, "--markdown", os.devnull, exit=1)

    def test_a_name_that_promises_another_format_gets_no_svg(self):
        for command, name in ("diff", "x.html"), ("flame", "x.PNG"):
            self.assertIn(".svg", self.refused(command, GALLERY, "-o", name))
        self.heaplapse("flame", GALLERY, "-o", "graph")
        self.heaplapse("flame", GALLERY, "-o", "x.html", "--format", "svg")


class OtherPeoplesFiles(Folder):
    def test_record_leaves_them(self):
        phone = Phone(self, speed=100)
        record = "record", APP, *phone.via("tcp"), "-o", TRACE, *BRIEF
        self.write("run.html", "<!doctype html>\n<title>Mine</title>")
        self.assertIn("run.html is in the way", self.refused(*record, exit=3))
        sqlite3.connect(self.dir / "run.db").execute("CREATE TABLE mine(x)").connection.close()
        self.assertIn("run.db is in the way", self.refused(*record, exit=3))
        self.assertEqual(phone.configs(), [])
        theirs = self.contents()
        self.heaplapse(*record, "--trace-only")
        self.assertLess(theirs.items(), self.contents().items())

    def test_one_that_appears_during_the_recording_stays_and_the_gate_still_fails(self):
        phone = Phone(self, speed=100)
        run = self.heaplapse("record", APP, *phone.via("tcp"), "-o", TRACE, "--max", "native=1KiB",
                             "--", "sh", "-c", "echo mine >run.html; sleep 0.2", exit=3)
        self.assertEqual((self.dir / "run.html").read_text(), "mine\n")
        self.assertIn("FAIL", run.stdout)

    def test_report_replaces_its_own_page_or_one_that_is_named(self):
        self.ingest(self.write("run.pftrace", GALLERY.read_bytes()))
        self.write("run.html", "mine")
        self.assertIn("in the way", self.refused("report", "run.db", exit=3))
        self.heaplapse("report", "run.db", "-o", "run.html")
        self.heaplapse("report", "run.db")

    def test_all_graphs(self):
        draw = "flame", GALLERY, "--all", "-o", "site"
        (self.dir / "site").mkdir()
        for name, format in ("index.html", "svg"), ("dump-03.svg", "svg"), ("dump-03.txt", "table"):
            path = self.write(f"site/{name}", "mine")
            self.assertIn(name, self.refused(*draw, "--format", format, exit=3))
            path.unlink()

    def test_all_graphs_leave_none_of_an_earlier_run(self):
        draw = "flame", GALLERY, "--all", "-o", "site"
        self.heaplapse(*draw)
        theirs = {"dump-99.svg", "dump-99.folded", "dump-notes.txt"}
        for name in theirs:
            self.write(f"site/{name}", "mine")
        for format, dumps in ("svg", "2..3"), ("folded", "3..4"), ("folded", "4..5"):
            self.heaplapse(*draw, "--format", format, "--range", dumps)
            self.assertEqual(
                set(os.listdir(self.dir / "site")) - theirs,
                {"index.html", f"dump-0{dumps[0]}.{format}", f"dump-0{dumps[-1]}.{format}"})
        self.assertLess(theirs, set(os.listdir(self.dir / "site")))


class Recordings(Folder):
    def test_two_at_once_take_two_names_and_each_judges_its_own(self):
        phones = [Phone(self, trace, speed=100) for trace in (LEAK, FIXED, LEAK, FIXED)]
        runs = [Run(self, "record", APP, *phone.via("tcp"), "--no-native", "--duration", "60s",
                    "--max", "java=6MiB") for phone in phones]
        verdicts = [run.finish(exit=code) for run, code in zip(runs, (1, 0, 1, 0))]
        self.assertEqual(len({verdict["trace"] for verdict in verdicts}), 4)
        self.assertEqual(len(list(self.dir.glob(f"{APP}-*"))), 12)

    def test_a_running_recording_holds_its_name(self):
        phone = Phone(self)
        run = self.begin(phone, "--no-java")
        run.wait_for("state", state="recording")
        for args in ("record", APP, *phone.via("tcp"), *BRIEF), ("ingest", GALLERY):
            self.assertIn("a running recording is writing",
                          self.heaplapse(*args, "-o", f"./{TRACE}", exit=3).stderr)
        run.finish(signal.SIGKILL, exit=-signal.SIGKILL)
        self.record(Phone(self, speed=100), *BRIEF)

    def test_a_trace_that_is_replaced_or_deleted_is_saved_and_judged(self):
        for meddling, kept in ((f"cp '{FIXED}' x; mv x out/run.pftrace", "out/run-2.pftrace"),
                               ("rm -r out", "out/run.pftrace")):
            shutil.rmtree(self.dir / "out", ignore_errors=True)
            (self.dir / "out").mkdir()
            phone = Phone(self, speed=100)
            run = Run(self, "record", APP, *phone.via("tcp"), "-o", "out/run.pftrace",
                      "--no-native", "--max", "java=6MiB", "--", "sh", "-c",
                      f"{meddling}; until [ -e end ]; do sleep 0.02; done; rm end")
            run.wait_for("dump", 6)
            self.write("end", "")
            self.assertEqual(run.finish(exit=1)["trace"], kept)
            self.heaplapse("check", kept, "--max", "java=6MiB", exit=1)

    def test_earlier_results_go_when_the_new_trace_comes(self):
        self.record(Phone(self, speed=100), *BRIEF, full=True)
        earlier = self.contents()
        self.heaplapse("record", "no.such.app", *Phone(self).via("tcp"), "-o", TRACE, exit=4)
        self.assertEqual(self.contents(), earlier)
        run = self.begin(Phone(self), "--no-java")
        run.wait_for("state", state="recording")
        self.assertEqual([path.name for path in self.dir.glob("run.*")], [TRACE])
        run.finish(signal.SIGINT)


class JUnit(Folder):
    def error(self):
        return xml.parse(self.dir / "junit.xml").find(".//error").get("message")

    def test_a_run_without_a_verdict_leaves_no_green_file(self):
        junit = "--max", "native=1GiB", "--junit", "junit.xml"
        for args, code, words in ((("record", APP), 4, "adb"), (("check", "gone.db"), 3, "gone.db"),
                                  (("check", GALLERY, "--mxa"), 2, "--mxa"),
                                  (("check", GALLERY, "--max", "native=lots"), 2, "lots")):
            self.heaplapse("check", GALLERY, *junit)
            self.heaplapse(*args, *junit, exit=code)
            self.assertIn(words, self.error())

        self.heaplapse("check", GALLERY, *junit)
        run = self.begin(Phone(self), *junit, full=True)
        run.wait_for("state", state="recording")
        run.finish(signal.SIGKILL, exit=-signal.SIGKILL)
        self.assertIn("did not finish", self.error())

    def test_a_verdict_stays_when_another_output_fails(self):
        self.heaplapse("check", GALLERY, "--no-leaks", "--junit", "junit.xml",
                       "--markdown", "no/folder.md", exit=3)
        self.assertIsNotNone(xml.parse(self.dir / "junit.xml").find(".//failure"))


class Modes(Folder):
    def test_a_replaced_file_keeps_its_mode(self):
        for *args, name in (("ingest", GALLERY, "-o", "a.db"), ("flame", GALLERY, "-o", "a.svg"),
                            ("check", GALLERY, "--max", "native=1GiB", "--junit", "a.xml")):
            for mode in 0o600, 0o664, 0o444:
                self.heaplapse(*args, name)
                (self.dir / name).chmod(mode)
                self.heaplapse(*args, name)
                self.assertEqual(self.mode(name), mode, name)

    def test_so_do_the_three_of_a_recording(self):
        modes = {TRACE: 0o600, "run.db": 0o640, "run.html": 0o660}
        self.record(Phone(self, speed=100), *BRIEF, full=True)
        for name, mode in modes.items():
            (self.dir / name).chmod(mode)
        self.record(Phone(self, speed=100), *BRIEF, full=True)
        self.assertEqual({name: self.mode(name) for name in modes}, modes)
        self.assertTrue(sql(self.dir / "run.db", "SELECT * FROM heap_dump"))


class Cache(Folder):
    def test_it_may_be_deleted_during_an_ingest(self):
        trace, cache = self.write("long.pftrace", GALLERY.read_bytes() * 60), self.home / "cache"
        info = self.start(HEAPLAPSE, "query", trace, "SELECT count(*) FROM heap_dump",
                          "--format", "csv", stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        wait_until(lambda: list(cache.glob("*/*.part.*.part")), "the ingest")
        shutil.rmtree(cache, ignore_errors=True)
        self.assertEqual(info.communicate(timeout=TIMEOUT)[0].split()[1:], [b"1260"])
        self.assertEqual(info.returncode, 0)
