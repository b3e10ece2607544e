"""The README and docs/ against the program: their commands run, and their flags exist."""
import json
import re
import shlex
import shutil
import signal
import subprocess

import hprof
from android import heap_with
from harness import DATA, HEAPLAPSE, ROOT, TIMEOUT, Case, full_only
from manual import commands, flags_of, help_of
from phone import Phone, wait_until

PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
# These build or test the project, which test_demo and test_package do.
DEVELOPMENT = re.compile(r"(\w+=\S+ )*(scripts/|build/|cmake |cpack |cd |python3 )")
SHELL_LINE = re.compile(r"""(?: #.*|'[^']*'|"[^"]*"|.)+""")  # a quote may span lines
SHELL_WORDS = {"--", "|", ";", "&&", ">", "<"}


def shell_lines(text):
    blocks = "".join(block for language, block in FENCE.findall(text) if language == "sh")
    return SHELL_LINE.findall(blocks.replace("\\\n", ""))


def code_in(text):
    """Each line of a code block, and each span of code in the prose."""
    blocks = "".join(block for _, block in FENCE.findall(text)).replace("\\\n", "")
    return blocks.splitlines() + re.findall(r"`([^`]+)`", FENCE.sub("", text))


def flags_in(code):
    """Our flags in a piece of code, each with the command that it is given to, or None."""
    names = "|".join(commands())
    calls = re.findall(rf"(?:^|\bheaplapse )({names}) ((?:(?! -- | \| |;).)*)", code)
    for command, rest in calls or [(None, code)] * code.startswith("--"):
        for flag in re.findall(r"(?<![\w-])--[a-z][a-z-]*", rest):
            yield command, flag


class Flags(Case):
    def test_every_flag_that_a_page_mentions_is_in_help(self):
        anywhere = {"--version"}.union(*map(flags_of, commands()))
        mentions = [(path.name, command, flag) for path, text in PAGES.items()
                    for code in code_in(text) for command, flag in flags_in(code)]
        self.assertIn(("README.md", "record", "--no-leaks"), mentions)
        self.assertEqual([(page, command, flag) for page, command, flag in mentions
                          if flag not in (flags_of(command) if command else anywhere)], [])

    def test_every_command_and_flag_is_on_some_page(self):
        words = set(re.findall(r"[\w-]+", " ".join(code_in("\n".join(PAGES.values())))))
        for command in commands():
            self.assertTrue(command in words, f"no page has {command}")
            for short, flag in re.findall(r"^  (?:(-\w), )?(--[a-z-]+)", help_of(command), re.M):
                with self.subTest(command=command):
                    self.assertTrue(flag in words or short in words, f"no page has {flag}")

    def test_the_examples_in_help_parse(self):
        for command in commands():
            examples = help_of(command).split("\nExamples:\n")[1].splitlines()
            self.assertTrue(examples, command)
            for words in map(shlex.split, examples):
                words = words[words.index("heaplapse") + 1:] + ["--"]
                end = next(i for i, word in enumerate(words) if word in SHELL_WORDS)
                self.heaplapse(*(word for word in words[:end] if word[0] != "@"), "--help")


class Links(Case):
    def test_every_link_leads_to_a_file_and_a_heading(self):
        for path, text in PAGES.items():
            for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', FENCE.sub("", text)):
                with self.subTest(page=path.name, link=link):
                    name, _, anchor = link.partition("#")
                    target = path.parent / name if name else path
                    self.assertTrue(target.exists())
                    if anchor:
                        headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                        self.assertIn(anchor, [
                            re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings])

    def test_the_readme_lists_every_page(self):
        listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", PAGES[ROOT / "README.md"], re.M)
        self.assertCountEqual(listed, [path.name for path in ROOT.glob("docs/*.md")])

    def test_the_files_that_development_commands_name_exist(self):
        for line in filter(DEVELOPMENT.match, shell_lines("\n".join(PAGES.values()))):
            for name in re.findall(r"(?<![\w/])(?:scripts|tests)/[\w./-]+", line):
                self.assertTrue((ROOT / name).exists(), line)


class Commands(Case):
    """A test for each page. It runs in an app's folder, with a recording at hand and a phone."""

    def setUp(self):
        super().setUp()
        self.env["PATH"] = f"{HEAPLAPSE.parent}:{self.env['PATH']}"
        self.ingest(shutil.copy(DATA / "app-leak.pftrace", self.dir / "run.pftrace"))
        self.ingest(shutil.copy(DATA / "app-leak.pftrace", self.dir / "main.pftrace"), "--objects",
                    "none")
        (self.dir / "recordings").mkdir()
        shutil.copy(DATA / "app-leak.pftrace", self.dir / "recordings")
        (self.dir / "app/build/outputs/mapping/release").mkdir(parents=True)
        self.write("app/build/outputs/mapping/release/mapping.txt", "com.example.Inbox -> a.a:\n")
        self.write("gradlew", "#!/bin/sh\nuntil [ -e passed ]; do sleep 0.1; done\n").chmod(0o755)

    def plug_in(self):
        self.phone = Phone(self, app="com.example.app", speed=40, patient=True, debuggable=True,
                           hprof=self.write("played.hprof", hprof.write(heap_with())))
        self.phone.attach()

    def check_page(self, lines):
        if re.search(r"heaplapse (devices|ps|doctor|dump|record|serve)", "\n".join(lines)):
            self.plug_in()
        for line in lines:
            with self.subTest(line=line):
                self.check_line(line)

    def check_line(self, line):
        log = self.home / "log"
        if "./gradlew" in line:  # a new app, which is still leaking when the command ends
            self.phone.detach()
            self.plug_in()
            self.phone.at("39s", "set", "speed=1")
            (self.dir / "passed").unlink(missing_ok=True)
        is_endless = re.match(r"heaplapse (serve|ps .*--watch)", line)
        with open(log, "w") as output:
            shell = self.start("bash", "-o", "pipefail", "-c", "exec " * bool(is_endless) + line,
                               stdout=output, stderr=subprocess.STDOUT)
        if is_endless:
            wait_until(lambda: re.search("http://|com.example.app", log.read_text())
                       or shell.poll() is not None, "the first output")
            shell.send_signal(signal.SIGINT)
        elif "./gradlew" in line:
            self.phone.wait_for("dump", 4, heap="native")
            self.write("passed", "")
        self.assertEqual(shell.wait(TIMEOUT), 1 if "--no-leaks" in line else 0, log.read_text())


class Samples(Case):
    """What a page shows or names of a command's output is in that output."""

    def output_of(self, line, traces):
        words = [traces.get(word, word) for word in shlex.split(line)[1:]]
        return self.heaplapse(*words, exit=1 if "--no-leaks" in words else 0).stdout

    def assert_shown(self, page, output):
        blocks = [block for language, block in FENCE.findall(PAGES[ROOT / page])
                  if language == "text"]
        self.assertTrue(blocks)
        lines = output.splitlines()
        self.assertEqual([line for line in "".join(blocks).splitlines() if line not in lines], [])

    def test_the_readme(self):
        output = self.heaplapse("leaks", DATA / "screens-leak.pftrace").stdout
        self.assert_shown("README.md", output)
        self.assertIn("\nNo suspects: nothing in the heaps keeps growing\n", output)

    def test_the_walk_through(self):
        traces = {"run.db": DATA / "app-leak.pftrace", "fixed.db": DATA / "app-fixed.pftrace"}
        lines = [line for line in shell_lines(PAGES[ROOT / "docs/walkthrough.md"]) if ".db" in line]
        self.assert_shown("docs/walkthrough.md",
                          "".join(self.output_of(line, traces) for line in lines))

    def test_the_fields_on_the_page_for_programs(self):
        steps = PAGES[ROOT / "docs/agents.md"].split("\n## ")[1:]
        self.assertEqual(len(steps), 5)
        for step in steps:
            line, = shell_lines(step)
            runs = [(line, "app-leak.pftrace")]
            if " leaks " in line:
                runs.append((line, "screens-leak.pftrace"))
            elif " why " in line:  # a holder is left
                runs.append((line.replace("EventBus.listeners", "Contacts.byAddress"),
                             "app-leak.pftrace"))
            answers = [json.loads(self.output_of(each, {"run.pftrace": DATA / trace}))
                       for each, trace in runs]
            fields = re.findall(r"`(\w+(?:(?:\[\])?\.\w+)+|whole|conclusive|outcome)`", step)
            self.assertTrue(fields, line)
            self.assertEqual([each for each in fields if not values_at(answers, each)], [])


def values_at(values, path):
    """Those at a path such as dead[].holders, in any of some JSON values."""
    for key in path.split("."):
        name, is_list, _ = key.partition("[]")
        values = [value[name] for value in values if name in value]
        if is_list:
            values = [item for value in values for item in value]
    return values


def add_page(name, lines):
    def test(self):
        self.check_page(lines)
    setattr(Commands, f"test_{name}", test if name == "readme" else full_only(test))


for page, content in PAGES.items():
    if runnable := [line for line in shell_lines(content) if not DEVELOPMENT.match(line)]:
        add_page(page.stem.lower().replace("-", "_"), runnable)
