"""The dashboard on a replayed phone, for a browser test.

usage: stage.py [SERVE_OPTION...]
It prints the address and the folder as a line of JSON, takes each line of its input as a command
for the phone (a JSON array of words), answers each with a line, and ends when its input does.
"""
import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "e2e"))
from dashboard import Dashboard  # noqa: E402
from harness import Case  # noqa: E402
from phone import Phone  # noqa: E402


def main():
    case = Case()
    case.setUp()
    try:
        phone = Phone(case, speed=10, patient=True, loop=True)
        dashboard = Dashboard(case, *phone.via("tcp"), *sys.argv[1:])
        print(json.dumps({"url": dashboard.url, "folder": str(dashboard.folder)}), flush=True)
        for line in sys.stdin:
            print(json.dumps(phone.do(*json.loads(line))), flush=True)
        dashboard.finish()
        phone.close()
    finally:
        case.doCleanups()


if __name__ == "__main__":
    main()
