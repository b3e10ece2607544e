"""Run end-to-end tests by name, and note the skipped ones for scripts/test to list.

usage: run.py MODULE[.CLASS[.TEST]]...
"""
import sys
import unittest

from harness import BUILD

ALL_SKIPPED = 77


def main(names):
    suite = unittest.defaultTestLoader.loadTestsFromNames(names)
    total = suite.countTestCases()
    result = unittest.TextTestRunner(verbosity=2).run(suite)
    with open(BUILD / "skipped.txt", "a") as log:
        log.writelines(f"{test.id()}: {reason}\n" for test, reason in result.skipped)
    if not result.wasSuccessful() or total == 0:
        return 1
    return ALL_SKIPPED if len(result.skipped) >= total else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
