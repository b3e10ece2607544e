"""Run one file of the page's tests, or say what is missing for that.

usage: launch.py NAME [NODE_OPTION...]
CHROMIUM names a browser that is not on PATH.
"""
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "e2e"))
from harness import BUILD, ROOT  # noqa: E402

SKIPPED = 77


def find_browser():
    names = os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"
    return next(filter(None, (shutil.which(name) for name in names if name)), None)


def find_obstacle():
    if not shutil.which("node"):
        return "node is not on PATH"
    version = subprocess.check_output(["node", "--version"], text=True).strip()
    if int(version[1:].split(".")[0]) < 18:
        return f"node is {version}, and these tests need 18"
    if not (ROOT / "node_modules/playwright-core").is_dir():
        return "playwright-core is not installed: run npm ci"
    return None if find_browser() else "there is no chromium on PATH, and none in CHROMIUM"


def node_environment():
    return {**os.environ, "CHROMIUM": find_browser(), "PYTHON": sys.executable,
            "HEAPLAPSE_BUILD": str(BUILD)}


def main(name, *options):
    obstacle = find_obstacle()
    if obstacle:
        print(f"skipped: {obstacle}")
        with open(BUILD / "skipped.txt", "a") as log:
            log.write(f"browser.{name}: {obstacle}\n")
        return SKIPPED
    return subprocess.call(["node", *options, HERE / f"{name}.test.js"], env=node_environment())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
