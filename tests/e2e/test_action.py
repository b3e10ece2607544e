"""The GitHub Action: its scripts, run as a job would run them, and the files that GitHub reads."""
import contextlib
import functools
import hashlib
import http.server
import platform
import re
import shutil
import subprocess
import tarfile
import threading
import unittest

from harness import DATA, HEAPLAPSE, ROOT, Case, sql
from phone import APP, Phone

ACTION = (ROOT / "action.yml").read_text()
MAIN = {"GITHUB_REF": "refs/heads/main", "GITHUB_EVENT_NAME": "push"}
PULL = {"GITHUB_REF": "refs/pull/1/merge", "GITHUB_EVENT_NAME": "pull_request"}


@unittest.skipUnless(platform.system() == "Linux", "the action is for Linux")
class Job(Case):
    def setUp(self):
        super().setUp()
        self.work = self.dir / "runner temp/heaplapse"
        self.env.update(
            RUNNER_TEMP=str(self.work.parent), GITHUB_SHA="0123456789abcdef", DEFAULT_BRANCH="main",
            **{f"GITHUB_{name}": str(self.write(name, ""))
               for name in ("OUTPUT", "PATH", "STEP_SUMMARY")})

    def step(self, name, exit=0, **env):
        run = self.tool(ROOT / f"action/{name}.sh", check=False, env=env)
        self.assertEqual(run.returncode, exit, run.stdout + run.stderr)
        return run

    def outputs(self):
        return dict(line.split("=", 1) for line in (self.dir / "OUTPUT").read_text().splitlines())


class Download(Job):
    def publish(self, damaged=False):
        """Serves a release as GitHub lays it out, and gives the action's view of it."""
        folder = self.dir / "site/team/heaplapse/releases/download/v1.2.3"
        folder.mkdir(parents=True)
        tarball = folder / f"heaplapse-1.2.3-linux-{platform.machine()}.tar.gz"
        with tarfile.open(tarball, "w:gz") as archive:
            archive.add(self.write("program", "the release"), "heaplapse-1.2.3/bin/heaplapse")
        digest = hashlib.sha256(tarball.read_bytes() + b"x" * damaged).hexdigest()
        (folder / "SHA256SUMS").write_text(f"{'0' * 64}  other.deb\n{digest}  {tarball.name}\n")

        class Quiet(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *_):
                pass
        server = http.server.HTTPServer(
            ("127.0.0.1", 0), functools.partial(Quiet, directory=self.dir / "site"))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.env.update(GITHUB_SERVER_URL=f"http://127.0.0.1:{server.server_port}",
                        ACTION_REPOSITORY="team/heaplapse")

    def test_a_tag_takes_the_release(self):
        self.publish()
        self.step("download", ACTION_REF="v1.2.3")
        program = self.dir / (self.dir / "PATH").read_text().strip() / "heaplapse"
        self.assertEqual(program.read_text(), "the release")
        self.assertNotIn("build-key", self.outputs())

    def test_a_wrong_checksum_installs_nothing(self):
        self.publish(damaged=True)
        self.assertIn("checksum", self.step("download", 2, ACTION_REF="v1.2.3").stderr)
        self.assertFalse((self.work / "prefix").exists())
        self.assertNotIn("build-key", self.outputs())

    def test_with_no_release_it_builds_under_a_key_that_follows_the_source(self):
        self.publish()
        shutil.copytree(ROOT / "action", self.dir / "copy/action")
        keys = []
        for ref, source in ("main", "a"), ("v9.9.9", "a"), ("", "b"):
            self.write("copy/main.c", source)
            self.tool(self.dir / "copy/action/download.sh", env={"ACTION_REF": ref})
            keys.append(self.outputs()["build-key"])
        self.assertEqual((keys[0] == keys[1], keys[1] == keys[2]), (True, False))


class Gate(Job):
    def setUp(self):
        super().setUp()
        (self.work / "prefix/bin").mkdir(parents=True)
        (self.work / "prefix/bin/heaplapse").symlink_to(HEAPLAPSE)
        self.write("tests", '#!/bin/sh\nprintf "%s\\n" "$@" >arguments\n'
                   'until [ -s passed ]; do sleep 0.05; done\nexit "$(cat passed)"\n').chmod(0o755)

    def prepare(self, exit=0, **inputs):
        for name in "OUTPUT", "STEP_SUMMARY", "passed":
            self.write(name, "")
        inputs = {"package": APP, "command": "./tests", "budgets": "--no-leaks", "options": "",
                  "api_level": "34", "name": "memory", **inputs}
        return self.step("prepare", exit, **{f"INPUT_{k.upper()}": v for k, v in inputs.items()})

    def record(self, tests_exit=0, **inputs):
        phone = Phone(self, speed=40, patient=True)
        phone.at("39s", "set", "speed=1")
        self.prepare(options=" ".join(phone.via("tcp")) + " --dump-interval 7.5s", **inputs)
        recorder = self.start(self.outputs()["record"], stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL)
        phone.wait_for("dump", 5, heap="native")
        self.write("passed", str(tests_exit))
        self.assertEqual(recorder.wait(), 0)

    def have_recorded(self, trace, **inputs):
        self.prepare(**inputs)
        self.heaplapse("ingest", DATA / trace, "-o", self.work / "results/run.db")
        self.write(self.work / "state/recorded", "0\n")

    def judge(self, event, exit):
        """Gives the summary. The cache is a folder, saved and restored as the action asks."""
        with contextlib.suppress(FileNotFoundError):
            shutil.copytree(self.dir / "cache", self.outputs()["kept"], dirs_exist_ok=True)
        self.step("judge", exit, **event)
        self.assertEqual(self.outputs()["exit-code"], str(exit))
        if self.outputs().get("keep") == "true":
            shutil.copytree(self.outputs()["kept"], self.dir / "cache", dirs_exist_ok=True)
        return (self.dir / "STEP_SUMMARY").read_text()

    def test_a_leaking_app_fails_with_a_summary_junit_and_a_report(self):
        self.record(command="./tests 'two words' \\\n  $(touch a) `touch b` $HOME * ;touch c\n")
        summary = self.judge(PULL, 1)
        self.assertRegex(summary, r"(?s)Over budget.*ThreadScreen.*no baseline")
        self.assertIn("<failure", (self.work / "results/budgets.xml").read_text())
        self.assertTrue((self.work / "results/run.html").exists())
        self.assertEqual((self.dir / "arguments").read_text().splitlines(),
                         ["two words", "$(touch", "a)", "`touch", "b`", "$HOME", "*", ";touch",
                          "c"])
        self.assertEqual(list(self.dir.glob("[abc]")), [])

    def test_failed_tests_win_and_make_no_baseline(self):
        self.record(tests_exit=3, budgets="--max java=1GiB")
        self.assertIn("The command failed", self.judge(MAIN, 6))
        self.assertFalse((self.dir / "cache/baseline.db").exists())

    def test_no_device_and_no_emulator_are_errors_in_every_output(self):
        for has_emulator in True, False:
            self.prepare(options=f"--via unix:{self.dir}/none")
            if has_emulator:
                self.step("record")
            self.assertIn("The recording failed", self.judge(PULL, 4))
            self.assertIn("<error", (self.work / "results/budgets.xml").read_text())

    def test_main_makes_the_baseline_that_pull_requests_meet(self):
        screens = functools.partial(self.have_recorded, "screens-leak.pftrace")
        screens(budgets="--no-new-leaks")
        self.assertIn("There is no baseline", self.judge(PULL, 2))
        screens(budgets="--no-new-leaks\n--max-increase 5%")
        self.assertIn("the new baseline", self.judge(MAIN, 0))
        baseline = (self.dir / "cache/baseline.db").read_bytes()
        screens(budgets="--no-new-leaks")
        self.assertIn("3 known", self.judge(PULL, 0))
        self.assertTrue((self.work / "results/run.html").exists())
        screens(budgets="--max java=1MiB")
        self.judge(MAIN, 1)
        self.assertEqual((self.dir / "cache/baseline.db").read_bytes(), baseline)
        self.assertEqual(sql(self.dir / "cache/history.db", "SELECT label, outcome FROM run"),
                         [("0123456789ab", "pass"), ("0123456789ab", "fail")])

    def test_bad_inputs_are_refused_before_an_emulator_starts(self):
        for inputs, words in (
                ({"budgets": "--max jav=1MiB"}, "jav"), ({"budgets": " "}, "is empty"),
                ({"budgets": "--allow 'a"}, "not closed"), ({"package": ""}, "one name"),
                ({"command": "./a && ./b"}, "has '&&'"),
                ({"command": "./a\n./b"}, "several lines")):
            with self.subTest(inputs):
                self.assertIn(words, self.prepare(2, **inputs).stderr)


class Files(Case):
    def test_no_expression_is_pasted_into_a_script(self):
        for path in ROOT / "action.yml", *ROOT.glob(".github/workflows/*.yml"):
            scripts = re.findall(r"(?m)^( *)(?:- )?(?:run|script):(.*(?:\n\1    .*)*)",
                                 path.read_text())
            self.assertTrue(scripts, path)
            self.assertEqual([text for _, text in scripts if "${{" in text], [])

    def test_each_output_that_the_action_reads_is_set_by_that_step(self):
        for step, script in ("release", "download"), ("prepare", "prepare"), ("judge", "judge"):
            given = re.findall(r"set_output ([\w-]+)", (ROOT / f"action/{script}.sh").read_text())
            self.assertEqual(set(re.findall(rf"steps\.{step}\.outputs\.([\w-]+)", ACTION)),
                             set(given))

    @unittest.skipUnless(shutil.which("actionlint"), "actionlint is not on PATH")
    def test_the_workflows_and_the_documented_job_pass_actionlint(self):
        shutil.copytree(ROOT / ".github", self.dir / ".github")
        shutil.copy(ROOT / "action.yml", self.dir)
        (self.dir / ".git").mkdir()
        job = re.search("```yaml\n(.*?)```", (ROOT / "docs/ci-setup.md").read_text(), re.S)[1]
        self.write(".github/workflows/memory.yml", re.sub(r"OWNER/heaplapse@\S+", "./", job))
        run = self.tool("actionlint", check=False)
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)

    @unittest.skipUnless((ROOT / ".git").exists(), "this is not a Git checkout")
    def test_a_release_has_checksums_notes_and_a_formula_for_its_source(self):
        self.tool(ROOT / "scripts/gather-release", "https://example.com/a&b", "out",
                  self.write("a.deb", "a"))
        version = self.heaplapse("--version").stdout.split()[1]
        files, source = self.dir / "out/files", f"heaplapse-{version}-source.tar.gz"
        sums = {name: hashlib.sha256((files / name).read_bytes()).hexdigest()
                for name in ("a.deb", source, "heaplapse.rb")}
        self.assertCountEqual((files / "SHA256SUMS").read_text().splitlines(),
                              [f"{digest}  {name}" for name, digest in sums.items()])
        self.assertIn(f'url "https://example.com/a&b/releases/download/v{version}/{source}"\n'
                      f'  sha256 "{sums[source]}"', (files / "heaplapse.rb").read_text())
        self.assertIn("### Budgets", (self.dir / "out/notes.md").read_text())
