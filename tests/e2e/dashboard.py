"""`heaplapse serve` in the background, and a client for its routes."""
import collections
import contextlib
import http.client
import json
import signal
import subprocess

from harness import HEAPLAPSE, TIMEOUT
from phone import wait_until

Reply = collections.namedtuple("Reply", "status headers body")


class Client:
    def __init__(self, case, url):
        self.case, self.url = case, url.strip()
        _, _, address, self.token, _ = self.url.split("/")
        self.port = int(address.split(":")[1])

    def send(self, path, body=None, **headers):
        """A request for a path exactly as given. A body makes it a POST."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT)
        with contextlib.closing(connection):
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def request(self, route, body=None, **headers):
        return self.send(f"/{self.token}/{route}", body, **headers)

    def json(self, route, body=None, status=200):
        reply = self.request(route, body)
        self.case.assertEqual(reply.status, status, reply.body)
        return json.loads(reply.body)

    def refusal(self, route, body=None, status=400):
        return "{cause}. {remedy}".format(**self.json(route, body, status)["error"])

    def wait_for(self, route, condition, what):
        """The first answer that meets the condition."""
        return wait_until(lambda: condition(answer := self.json(route)) and answer, what)

    def wait_live(self, live=True):
        return self.wait_for("api/monitor", lambda m: m["live"] == live, f"live to be {live}")

    def record(self, *lines):
        """Start a recording, and wait until it runs or has ended."""
        self.wait_live()
        self.json("api/job", "\n".join(lines))
        return self.wait_for_job(lambda job: job["progress"]["state"] != "starting")

    def wait_for_job(self, condition):
        return self.wait_for("api/job", lambda a: condition(a["job"]), "the recording")["job"]

    def verdict(self):
        return self.wait_for_job(lambda job: not job["running"])["verdict"]


class Dashboard(Client):
    """It serves the folder "served" of the test's own."""

    def __init__(self, case, *args, **options):
        self.folder = case.dir / "served"
        self.errors = case.dir / f"stderr-{id(self)}"
        with open(self.errors, "wb") as errors:
            self.process = case.start(HEAPLAPSE, "serve", "served", "--format", "json", *args,
                                      stdout=subprocess.PIPE, stderr=errors, **options)
        greeting = self.process.stdout.readline()
        case.assertTrue(greeting, self.errors.read_text())
        super().__init__(case, json.loads(greeting)["url"])
        case.addCleanup(self.finish)

    def finish(self):
        """End it as Ctrl-C does, and fail the test if it crashed or leaked."""
        self.process.send_signal(signal.SIGINT)
        self.case.assertEqual(self.process.wait(TIMEOUT), 0, self.errors.read_text())

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())
