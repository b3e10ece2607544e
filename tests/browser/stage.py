"""The dashboard on replayed phones, for a browser test.

usage: stage.py [ANDROID_VERSION...]
Several phones are put behind one adb server. It prints the address and the folder as a line of
JSON, takes each line of its input as a command (a JSON array of words), answers each with a line,
and ends when its input does. "interrupt" is Ctrl-C at the dashboard; the rest go to the first
phone.
"""
import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "e2e"))
from dashboard import Dashboard  # noqa: E402
from harness import Case  # noqa: E402
from phone import Phone  # noqa: E402


def start(case, versions):
    settings = [{"android": version, "model": f"Phone {version}"} for version in versions]
    phones = [Phone(case, speed=10, patient=True, loop=True, **each) for each in settings or [{}]]
    if len(phones) > 1:
        for phone in phones:
            phone.attach()
    route = ("--via", "adb") if len(phones) > 1 else phones[0].via("tcp")
    return phones[0], Dashboard(case, *route, "--interval", "500ms")


def main():
    case = Case()
    case.setUp()
    try:
        phone, dashboard = start(case, sys.argv[1:])
        print(json.dumps({"url": dashboard.url, "folder": str(dashboard.folder)}), flush=True)
        for line in sys.stdin:
            words = json.loads(line)
            answer = dashboard.finish() if words == ["interrupt"] else phone.do(*words)
            print(json.dumps(answer), flush=True)
        dashboard.finish()
        phone.close()
    finally:
        case.doCleanups()


if __name__ == "__main__":
    main()
