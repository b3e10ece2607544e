"""The man page, and each shell's completion in that shell."""
import os
import pty
import re
import select
import shutil
import subprocess
import unittest

from harness import BUILD, HEAPLAPSE, TIMEOUT, Case
from manual import commands, flags_of

MANUAL = BUILD / "manual"


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"{program} is not on PATH")


@needs("mandoc")
class ManPage(Case):
    def mandoc(self, *options):
        return subprocess.run(["mandoc", *options, MANUAL / "heaplapse.1"], capture_output=True,
                              text=True, timeout=TIMEOUT).stdout

    def test_it_is_well_formed(self):
        faults = self.mandoc("-Tlint", "-Wwarning").splitlines()
        # It has no date, so that a build is reproducible.
        self.assertEqual([fault for fault in faults if "missing date" not in fault], [])

    def test_each_command_has_a_section_with_all_its_flags(self):
        text = re.sub(".\b", "", self.mandoc("-Tascii", "-Owidth=1000"))
        sections = dict(re.findall(r"^   heaplapse (\w+)\n(.*?)(?=^ {0,3}\S)", text, re.M | re.S))
        self.assertEqual(list(sections), commands())
        for command, section in sections.items():
            shown = {"--help", *re.findall(r"--[a-z-]+", section)}
            self.assertEqual(flags_of(command) - shown, set(), command)


class Completion:
    """What every shell must offer. A subclass gives `offers(line)`, as a set."""

    def setUp(self):
        super().setUp()
        self.env["PATH"] = f"{HEAPLAPSE.parent}:{self.env['PATH']}"
        self.write("run.db", "")
        (self.dir / "runs").mkdir()

    def test_commands(self):
        self.assertEqual(self.offers("heaplapse "), {"help", *commands()})
        self.assertEqual(self.offers("heaplapse d"), {"devices", "doctor", "dump", "diff"})

    def test_the_flags_of_each_command(self):
        for command in commands():
            self.assertEqual(self.offers(f"heaplapse {command} --"), flags_of(command))

    def test_values(self):
        self.assertEqual(self.offers("heaplapse query --format "),
                         {"table", "csv", "json", "ndjson"})
        self.assertEqual(self.offers("heaplapse flame run.db --heap "), {"native", "java"})
        self.assertEqual(self.offers("heaplapse ps --via u"), {"usb", "unix:"})
        self.assertEqual(self.offers("heaplapse record --duration ru"), set())

    def test_paths(self):
        self.assertEqual(self.offers("heaplapse leaks ru"), {"run.db", "runs"})
        self.assertEqual(self.offers("heaplapse record -o ru"), {"run.db", "runs"})
        self.assertEqual(self.offers("heaplapse record --symbols ru"), {"runs"})
        self.assertEqual(self.offers("heaplapse record ru"), set())

    def output(self, *command):
        run = self.tool(*command, check=False)
        self.assertEqual(run.stderr, "")
        return run.stdout.splitlines()


class Bash(Completion, Case):
    def offers(self, line):
        script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _heaplapse; '
                  'for word in "${COMPREPLY[@]}"; do echo "$word"; done')
        return set(self.output("bash", "-c", script, MANUAL / "heaplapse", *line.split(" ")))


@needs("fish")
class Fish(Completion, Case):
    def offers(self, line):
        rows = self.output("fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]",
                           MANUAL / "heaplapse.fish", line)
        words = {row.split("\t")[0].rstrip("/") for row in rows}
        return {word for word in words if word.startswith(line.split(" ")[-1])}  # fish is fuzzy


@needs("zsh")
class Zsh(Completion, Case):
    """zsh completes only on a terminal. Tab is made to put every match on the line and print it."""

    SETUP = """
        fpath=({manual} $fpath); autoload -U compinit; compinit -u -D
        zstyle ':completion:*' verbose false
        all() {{ _main_complete; compstate[insert]=all; compstate[list]=; }}
        zle -C all complete-word all
        show() {{ zle all; print -r -- "<<$BUFFER>>"; BUFFER=; }}
        zle -N show; bindkey '^I' show; PS1='ready '
    """

    def setUp(self):
        super().setUp()
        self.write("home/.zshrc", self.SETUP.format(manual=MANUAL))
        self.terminal, far = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        self.start("zsh", "-d", "-i", stdin=far, stdout=far, stderr=far, start_new_session=True,
                   env={"TERM": "dumb"})
        os.close(far)
        self.read_until("ready ")

    def read_until(self, pattern):
        seen = ""
        while not (found := re.search(pattern, seen)):
            self.assertTrue(select.select([self.terminal], [], [], 60)[0], seen)
            seen += os.read(self.terminal, 1 << 16).decode()
        return found

    def offers(self, line):
        os.write(self.terminal, f"{line}\t".encode())
        *before, typed = line.split(" ")
        words = self.read_until("<<(heaplapse.*)>>")[1].split()[len(before):]
        return {word.rstrip("/=") for word in words} - {typed}
