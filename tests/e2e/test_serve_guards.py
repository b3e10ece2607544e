"""What the dashboard refuses: strangers, files outside its folder, and SQL that does harm."""
import contextlib
import os
import shutil
import socket
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from dashboard import Dashboard
from harness import DATA, Case, sql
from phone import APP, wait_until

GALLERY = DATA / "gallery-leak.pftrace"
FILE_ROUTES = (("files/", None), ("report/", None), ("flame/", None), ("diff/", None),
               ("diff/run.pftrace?base=", None), ("report/run.pftrace?baseline=", None),
               ("api/info/", None), ("api/query/", "SELECT 1"))
FOREVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
LONG = "SELECT instr(printf('%.*c', 4000000, 'a'), printf('%.*cb', 2000000, 'a'))"


class Guarded(Case):
    def serve(self, *args, **options):
        dashboard = Dashboard(self, "--via", f"unix:{self.dir}/no-traced", *args, **options)
        shutil.copy(GALLERY, dashboard.folder / "run.pftrace")
        return dashboard


class Strangers(Guarded):
    @unittest.skipUnless(Path("/proc/net/tcp").exists(), "there is no /proc to list sockets")
    def test_it_listens_on_loopback_alone(self):
        port = self.serve().port
        rows = [line.split() for table in Path("/proc/net").glob("tcp*")
                for line in table.read_text().splitlines()]
        listening = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{port:04X}")]
        self.assertEqual(listening, [f"0100007F:{port:04X}"])

    def test_every_route_needs_this_runs_token(self):
        dashboard, other = self.serve(), self.serve()
        token = dashboard.token
        self.assertRegex(token, "^[0-9a-f]{32}$")
        for route in ("", "api/monitor", "files/run.pftrace", "assets/cli/serve/web/main.js"):
            self.assertEqual(dashboard.request(route).status, 200)
            for wrong in ("", "/", f"/{other.token}", f"/{token[:-1]}", f"/{token}0",
                          f"/x/{token}"):
                reply = dashboard.send(f"{wrong}/{route}")
                self.assertEqual(reply.status, 403, f"{wrong}/{route}")
                self.assertNotIn(token, f"{reply.headers}{reply.body}")
        self.assertEqual(dashboard.send("/api/job", APP).status, 403)
        self.assertEqual(dashboard.send(f"/{token}").headers["Location"], f"/{token}/")

    def test_the_host_must_be_its_own(self):
        dashboard = self.serve()
        port = dashboard.port
        self.assertEqual(dashboard.request("", Host=f"localhost:{port}").status, 200)
        for host in (f"site.example:{port}", f"localhost.site.example:{port}", "127.0.0.1",
                     f"127.0.0.1:{port + 1}", f"127.0.0.1:{port}.site.example", ""):
            self.assertEqual(dashboard.request("", Host=host).status, 403, host)

    def test_an_origin_must_be_its_own(self):
        dashboard = self.serve()
        own = f"http://127.0.0.1:{dashboard.port}"
        self.assertEqual(dashboard.request("api/settings", APP, Origin=own).status, 200)
        for origin in ("http://site.example", "null", f"{own}.site.example", "http://127.0.0.1:1",
                       own.replace("http", "https")):
            self.assertEqual(dashboard.request("api/settings", APP, Origin=origin).status, 403)
            self.assertEqual(dashboard.request("api/files", Origin=origin).status, 403)

    def test_a_link_changes_nothing_and_a_page_keeps_the_token(self):
        dashboard = self.serve()
        self.assertEqual(dashboard.request("api/job/cancel").status, 405)
        for route in ("", "report/run.pftrace", "flame/run.pftrace"):
            headers = dashboard.request(route).headers
            self.assertEqual(headers["Referrer-Policy"], "same-origin")
            self.assertEqual(headers["X-Frame-Options"], "SAMEORIGIN")
            self.assertRegex(headers["Content-Security-Policy"], "^default-src '(self|none)'")

    def test_a_large_request_is_refused(self):
        self.assertIn("256 KiB", self.serve().refusal("api/settings", "#" * 2**20, 413))

    def test_the_browser_is_given_a_ticket_that_works_once(self):
        for name in ("xdg-open", "open"):
            self.write(name, '#!/bin/sh\necho "$1" >new && mv new opened\n').chmod(0o755)
        dashboard = self.serve("--open", env={"PATH": f"{self.dir}:{self.env['PATH']}"})
        wait_until((self.dir / "opened").exists, "the browser")
        ticket = (self.dir / "opened").read_text().split("/")[3]
        self.assertNotEqual(ticket, dashboard.token)
        self.assertEqual(dashboard.send(f"/{ticket}/").headers["Location"], f"/{dashboard.token}/")
        self.assertEqual(dashboard.send(f"/{ticket}/").status, 403)

    def test_a_port_that_is_taken_is_named(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            port = str(taken.getsockname()[1])
            run = self.heaplapse("serve", "--port", port, "--via", "unix:no-traced", exit=4)
        self.assertIn(f"cannot listen on port {port}", run.stderr)


class Files(Guarded):
    def assert_unserved(self, dashboard, name):
        for route, body in FILE_ROUTES:
            reply = dashboard.request(route + name, body)
            self.assertIn(b"there is no recording named", reply.body, route + name)
            self.assertIn(reply.status, (404, 422))

    def test_no_path_leads_out_of_the_folder(self):
        dashboard = self.serve()
        outside = shutil.copy(GALLERY, self.dir / "outside.pftrace")
        (dashboard.folder / "inner").mkdir()
        for route, body in FILE_ROUTES:
            self.assertEqual(dashboard.request(route + "run.pftrace", body).status, 200, route)
        for name in ("../outside.pftrace", "..%2Foutside.pftrace", "%2e%2e/outside.pftrace",
                     "inner/../../outside.pftrace", str(outside), "../outside.pftrace%00.db", ".."):
            self.assert_unserved(dashboard, name)
        self.assertEqual(dashboard.request("assets/../../outside.pftrace").status, 404)

    def test_links_pipes_and_other_files_are_neither_listed_nor_served(self):
        dashboard = self.serve()
        folder = dashboard.folder
        (folder / "link.pftrace").symlink_to(shutil.copy(GALLERY, self.dir / "outside.pftrace"))
        (folder / "up").symlink_to(self.dir)
        (folder / "folder.db").mkdir()
        os.mkfifo(folder / "pipe.pftrace")
        for name in (".hidden.pftrace", "notes.txt"):
            shutil.copy(GALLERY, folder / name)
        for name in ("link.pftrace", "up/outside.pftrace", "folder.db", "pipe.pftrace",
                     ".hidden.pftrace", "notes.txt"):
            self.assert_unserved(dashboard, name)
        self.assertEqual([f["name"] for f in dashboard.json("api/files")["files"]], ["run.pftrace"])

    def test_html_in_the_folder_is_only_ever_a_download(self):
        dashboard = self.serve()
        (dashboard.folder / "run.html").write_text("<!doctype html><script>stolen()</script>")
        headers = dashboard.request("files/run.html").headers
        self.assertEqual((headers["Content-Type"], headers["Content-Disposition"]),
                         ("application/octet-stream", "attachment"))
        reply = dashboard.request("report/run.html")
        self.assertEqual(reply.status, 422)
        self.assertNotIn(b"stolen", reply.body)

    def test_settings_name_no_file_and_no_command(self):
        dashboard = self.serve()
        self.write("more.args", "--peak\n")
        for line, cause in (
                ("--output=made.pftrace", "unknown option"), ("-omade.pftrace", "unknown option"),
                ("--symbols=.", "unknown option"), ("--history=made.db", "unknown option"),
                ("--via=usb", "unknown option"), ("--config=more.args", "does not take --config"),
                ("@more.args", "cannot name another file"), ("--detach", "does not take --detach"),
                ("--\ntouch\nmade", "does not take a command")):
            for route in ("api/settings", "api/job"):
                self.assertIn(cause, dashboard.refusal(route, f"{APP}\n{line}\n"))
        self.assertEqual(list(self.dir.glob("made*")), [])

    def test_a_graph_names_no_file(self):
        dashboard = self.serve()
        self.write("more.args", "--inverted\n")
        for query, cause in (("output=made.svg", "no file"), ("symbols=.", "unknown option"),
                             ("top=1%0A@more.args", "cannot name another file")):
            self.assertIn(cause, dashboard.refusal(f"flame/run.pftrace?{query}"))
        self.assertFalse((self.dir / "made.svg").exists())


class Swaps(Guarded):
    """A link takes a file's place after the server has checked it. The map is a pipe, so the server
    waits in the midst of opening a trace."""

    def setUp(self):
        super().setUp()
        self.pipe = self.dir / "mapping.txt"
        os.mkfifo(self.pipe)
        self.dashboard = self.serve("--mapping", self.pipe)

    def open_pipe(self):
        with contextlib.suppress(OSError):  # until the server has opened the other end
            return open(os.open(self.pipe, os.O_WRONLY | os.O_NONBLOCK), "w")

    def assert_swap_is_refused(self, route, body, name, target, and_back=False):
        place, aside = self.dashboard.folder / name, self.dir / "aside"
        with ThreadPoolExecutor() as pool:
            reply = pool.submit(self.dashboard.request, route, body)
            with wait_until(self.open_pipe, "the server to read the map") as pipe:
                place.rename(aside)
                place.symlink_to(target)
                if and_back:
                    aside.replace(place)
                pipe.write("org.example.Thing -> a:\n")
        self.assertIn(f"{name} changed while it was read".encode(), reply.result().body, route)
        self.assertEqual(reply.result().status, 409)

    def test_a_base_that_became_a_link_before_it_was_opened_is_not_shown(self):
        outside = self.ingest(GALLERY)
        # The second would fail to open, in words that tell what kind of file it is.
        foreign = self.dir / "foreign.db"
        sql(foreign, "CREATE TABLE t(x)")
        for i, target in enumerate((outside, foreign)):
            shutil.copy(GALLERY, self.dashboard.folder / f"{i}.pftrace")
            shutil.copy(outside, self.dashboard.folder / f"{i}.db")
            self.assert_swap_is_refused(f"diff/{i}.pftrace?base={i}.db", None, f"{i}.db", target)

    def test_every_route_notices_a_swap_even_if_it_was_undone(self):
        for i, (route, body) in enumerate((
                ("report/{}", None), ("flame/{}", None), ("flame/{}?heap=none", None),
                ("diff/{}", None), ("api/query/{}", "SELECT 1"))):
            name = f"{i}.pftrace"
            shutil.copy(GALLERY, self.dashboard.folder / name)
            self.assert_swap_is_refused(route.format(name), body, name, GALLERY, and_back=True)


class SqlBox(Guarded):
    def test_it_changes_nothing_and_reaches_no_other_file(self):
        dashboard = self.serve()
        other = self.ingest(GALLERY)
        database = Path(shutil.copy(other, dashboard.folder / "run.db"))
        for statement in ("DELETE FROM _dump", "CREATE TABLE t(x)", "PRAGMA user_version = 7",
                          "PRAGMA temp_store_directory = '.'", f"ATTACH '{other}' AS other",
                          "ATTACH 'made.db' AS made", "VACUUM INTO 'made.db'"):
            self.assertIn("reading only", dashboard.refusal("api/query/run.db", statement))
        for statement, cause in (("SELECT load_extension('none')", "not authorized|no such func"),
                                 (f"SELECT readfile('{other}')", "no such function")):
            self.assertRegex(dashboard.refusal("api/query/run.db", statement), cause)
        self.assertEqual(database.read_bytes(), other.read_bytes())
        self.assertFalse((self.dir / "made.db").exists())

    def test_it_takes_no_address_for_code(self):
        self.serve().refusal("api/query/run.pftrace",
                             "SELECT fts3_tokenizer('mine', fts3_tokenizer('simple'))")

    def test_it_has_a_time_limit(self):
        dashboard = self.serve("--query-timeout", "100ms")
        slow = "length(randomblob(4e6))"
        for script in (FOREVER + "SELECT count(*) FROM n",
                       FOREVER + f"SELECT sum({slow}) FROM (SELECT i FROM n LIMIT 500)",
                       f"SELECT {slow};" * 500):
            self.assertIn("longer than 100 ms",
                          dashboard.refusal("api/query/run.pftrace", script, 422))

    def test_one_long_call_ends_at_the_time_limit_and_at_ctrl_c(self):
        dashboard = self.serve("--query-timeout", "100ms")
        self.assertIn("longer than 100 ms", dashboard.refusal("api/query/run.pftrace", LONG, 422))
        self.assertEqual(dashboard.json("api/query/run.pftrace", "SELECT 1")["results"][0]["rows"],
                         [[1]])
        dashboard = self.serve("--query-timeout", "1h")
        with ThreadPoolExecutor() as pool:
            pool.submit(dashboard.request, "api/query/run.pftrace", LONG)
            dashboard.json("api/info/run.pftrace")
            dashboard.finish()

    def test_it_has_a_limit_on_memory(self):
        dashboard = self.serve("--query-timeout", "5m")
        columns = ", ".join(f"zeroblob(4000000) || {n}" for n in range(600))
        self.assertIn("more than 1.00 GiB of memory",
                      dashboard.refusal("api/query/run.pftrace", f"SELECT {columns}"))

    def test_it_has_a_limit_on_rows_and_on_bytes(self):
        dashboard = self.serve()
        answer = dashboard.json("api/query/run.pftrace", FOREVER + "SELECT i FROM n")
        self.assertEqual((len(answer["results"][0]["rows"]), answer["cut_short"]), (1000, True))
        headings = f"CREATE TEMP VIEW v AS SELECT 1 AS {'c' * 10**5} WHERE 0;"
        for statement, cause in (("SELECT zeroblob(9e8)", "too big"),
                                 (headings + "SELECT * FROM v;" * 200, "16.0 MiB"),
                                 (FOREVER + "SELECT printf('%3000000d', i) FROM n", "16.0 MiB")):
            self.assertIn(cause, dashboard.refusal("api/query/run.pftrace", statement))
