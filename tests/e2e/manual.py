"""What --help says, for the tests that hold the rest of the manual to it."""
import functools
import re
import subprocess

from harness import HEAPLAPSE, TIMEOUT


@functools.lru_cache(maxsize=None)
def help_of(*command):
    return subprocess.check_output([HEAPLAPSE, *command, "--help"], text=True, timeout=TIMEOUT)


def commands():
    return re.findall(r"^  ([a-z]+) ", help_of().split("Examples:")[0], re.M)


def flags_of(command):
    return {"--help", *re.findall(r"^  (?:-\w, )?(--[a-z-]+)", help_of(command), re.M)}
