"""Traces as people have them: wrapped, joined, damaged, or not traces at all."""
import bz2
import gzip
import io
import os
import signal
import subprocess
import tarfile
import zipfile
import zlib

import tracegen as gen
from harness import DATA, HEAPLAPSE, TIMEOUT, Case, full_only, sql

GALLERY = (DATA / "gallery-leak.pftrace").read_bytes()
TOTALS = "SELECT count(*), sum(whole), sum(live_bytes) FROM heap_dump"


def zstd(data):
    """One frame of raw blocks, with no content size."""
    blocks = [data[at:at + 4096] for at in range(0, len(data), 4096)]
    return b"\x28\xb5\x2f\xfd\x00\x50" + b"".join(
        (len(block) << 3 | (index == len(blocks) - 1)).to_bytes(3, "little") + block
        for index, block in enumerate(blocks))


def tar(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return out.getvalue()


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", compression) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def small_trace(pid=7):
    """Native dumps of 100, 300 and 600 bytes, and a Java dump of 48."""
    heap, java = gen.Heapprofd(), gen.JavaHeap()
    java.add("a.A", root=1, fields={"a.A.b": java.add("a.B", size=32)})
    return (gen.clocks() + gen.process(pid, "app")
            + heap.dump(pid, 10, {("main", "f"): (100, 0)})
            + heap.dump(pid, 20, {("main", "f"): (100, 0), ("main", "g"): (200, 0)})
            + java.dump(pid, 25)
            + heap.dump(pid, 30, {("main", "f"): (400, 0), ("main", "g"): (200, 0)}))


class Containers(Case):
    def test_every_wrapping_gives_the_same_dumps(self):
        expected = sql(self.ingest(GALLERY), TOTALS)
        self.assertEqual(expected[0][:2], (21, 21))
        half = len(GALLERY) // 2
        clutter = {"README": b"\nnotes\n", "__MACOSX/._t": GALLERY, "logo.png": b"\x89PNG\0\0",
                   "dumpsys.proto": gen.message({1: {1: "another message"}})}
        wrappings = {
            "gzip": gzip.compress(GALLERY),
            "gzip in members": gzip.compress(GALLERY[:half]) + gzip.compress(GALLERY[half:]),
            "gzip with padding": gzip.compress(GALLERY) + bytes(600),
            "zstd in frames": zstd(GALLERY[:half]) + zstd(GALLERY[half:]),
            "tar": tar({"./trace": GALLERY, **clutter}),
            "tar in gzip": gzip.compress(tar({"trace": GALLERY})),
            "zip": zipped({**clutter, "FS/data/trace.txt": GALLERY}),
            "stored zip": zipped({"trace": GALLERY}, zipfile.ZIP_STORED),
            "gzip in zip in zstd": zstd(zipped({"trace.gz": gzip.compress(GALLERY)})),
        }
        for name, data in wrappings.items():
            with self.subTest(name):
                self.assertEqual(sql(self.ingest(self.write("any name.txt", data)), TOTALS),
                                 expected)

    def test_a_pipe_serves_as_a_file_does(self):
        for data in GALLERY, zipped({"trace": GALLERY}):
            self.heaplapse("ingest", "-", "-o", "piped.db", stdin=data)
            self.assertEqual(sql(self.dir / "piped.db", "SELECT count(*) FROM heap_dump"), [(21,)])

    def test_packets_compress_as_zlib_gzip_or_zstd(self):
        plain = small_trace()
        for packet in ({50: zlib.compress(plain)}, {50: gzip.compress(plain)}, {133: zstd(plain)}):
            self.assertEqual(sql(self.ingest(gen.packet(packet)), TOTALS), [(4, 4, 1048)])

    def test_real_zstd_packets(self):
        database = self.ingest(DATA / "gallery-leak-zstd.pftrace")
        self.assertEqual(
            sql(database, "SELECT live_bytes FROM heap_dump WHERE dump = 21"), [(35255664,)])

    def test_raw_deflate_is_damage(self):
        raw = gen.packet({50: zlib.compress(small_trace(8))[2:-4]})
        self.assertEqual(sql(self.ingest(small_trace() + raw, exit=5), TOTALS), [(4, 4, 1048)])

    def test_joined_traces_and_members_keep_their_sequences_apart(self):
        first, second = small_trace(7), small_trace(8)
        for data in first + second, tar({"a": first, "b": second}):
            self.assertEqual(
                sql(self.ingest(data), "SELECT pid, sum(live_bytes) FROM heap_dump GROUP BY 1"),
                [(7, 1048), (8, 1048)])

    def test_unknown_packets_are_skipped(self):
        ftrace = gen.packet({1: {1: 0, 2: [{1: 5, 4: bytes(200)}] * 50}}, sequence=9)
        data = ftrace + small_trace() + gen.packet({}) + gen.packet({4321: "new"}, 5, 9)
        self.assertEqual(sql(self.ingest(data), TOTALS), [(4, 4, 1048)])


class WrongFiles(Case):
    def test_each_is_called_what_it_is(self):
        config = 'buffers { size_kb: 64 }\ndata_sources { config { name: "android.heapprofd" } }\n'
        files = [
            ("text-mode redirect", GALLERY.replace(b"\n", b"\r\n")),
            ("text-mode redirect", GALLERY.decode("cp437").replace("\n", "\r\n").encode("utf-16")),
            ("text-mode redirect", GALLERY.decode(errors="replace").encode()),
            ("HPROF", b"JAVA PROFILE 1.0.3\0" + bytes(40)),
            ("HPROF", gzip.compress(b"JAVA PROFILE 1.0.3\0" + bytes(40))),
            ("config in text form", config),
            ("config in text form", "\n" + config),
            ("config in text form", config.encode("utf-16")),
            ("config in binary form", gen.message({1: {1: 4096}, 2: {1: {1: "linux.ftrace"}}})),
            ("ProGuard mapping", "com.example.Foo -> a.a:\n    int count -> a\n"),
            ("program or a library", (DATA / "gallery.debug").read_bytes()),
            ("Git LFS pointer", "version https://git-lfs.github.com/spec/v1\nsize 12\n"),
            ("web page", "<!DOCTYPE html><title>Sign in</title>"),
            ("bzip2", bz2.compress(GALLERY)),
            ("is empty", b""),
            ("no readable trace", zipped({"notes.txt": "nothing here"})),
            ("damaged gzip", gzip.compress(GALLERY)[:14]),
            ("not a Perfetto trace", bytes(range(1, 256))),
            ("not a Perfetto trace", b"\n" + bytes(range(255, -1, -1))),
        ]
        for words, content in files:
            with self.subTest(words):
                self.write("given", content)
                run = self.heaplapse("ingest", "given", "-o", "out.db", exit=3)
                self.assertIn(words, run.stderr)
                self.assertRegex(run.stderr, r"\Aerror: .*\n(  .*\n)+\Z", "a cause, and a remedy")
                self.assertEqual(sorted(os.listdir(self.dir)), ["given", "home"])

    def test_a_missing_file_and_a_folder(self):
        self.assertIn("absent", self.heaplapse("info", "absent", exit=3).stderr)
        self.assertIn("Name a file in it", self.heaplapse("info", "home", exit=3).stderr)

    def test_archives_nest_only_so_deep(self):
        data = GALLERY
        for _ in range(8):
            data = gzip.compress(data, 1)
        self.assertIn("one inside another", self.heaplapse("info", "-", stdin=data, exit=3).stderr)


class Damage(Case):
    def check_cuts(self, trace, sizes):
        """A dump that is called whole has its true size, and none is lost by a longer file."""
        known, found = {100, 300, 600, 48}, set()
        for size in sizes:
            run = self.heaplapse(
                "ingest", "-", "-o", "cut.db", stdin=trace[:size], exit=(0, 3, 5))
            if run.returncode == 3:
                self.assertFalse(found, size)
                continue
            lost = sql(self.dir / "cut.db", "SELECT code FROM problem WHERE severity = 'loss'")
            self.assertEqual(run.returncode, 5 if lost else 0, (size, lost))
            rows = sql(self.dir / "cut.db", "SELECT whole, live_bytes FROM heap_dump")
            whole = {live for is_whole, live in rows if is_whole}
            self.assertTrue(found <= whole <= known, (size, rows))
            found = whole
            for is_whole, live in rows:
                self.assertTrue(is_whole or (live is None and run.returncode == 5), (size, rows))
        self.assertEqual(found, known)

    def test_cuts(self):
        trace = small_trace()
        self.check_cuts(trace, [*range(0, len(trace), 23), len(trace)])

    @full_only
    def test_a_cut_at_every_byte(self):
        plain = small_trace()
        for trace in plain, gen.deflated(plain), gzip.compress(plain), zipped({"t": plain}):
            self.check_cuts(trace, range(len(trace) + 1))

    def test_a_cut_wrapping_keeps_the_dumps_before_the_cut(self):
        for wrap in gzip.compress, zstd, lambda t: tar({"t": t}), lambda t: zipped({"t": t}):
            data = wrap(GALLERY)
            info = self.json("info", "-", stdin=data[:len(data) * 2 // 3], exit=5)
            dumps = info["processes"][0]["heaps"][0]["dumps"]
            self.assertTrue(5 < sum(dump["whole"] for dump in dumps) < 21, dumps)
            self.assertEqual(info["problems"][0]["code"], "file_cut_off")

    def test_a_bad_checksum_is_a_loss(self):
        data = bytearray(gzip.compress(GALLERY))
        data[-6] ^= 1
        self.assertIn("is damaged", self.heaplapse("info", "-", stdin=bytes(data), exit=5).stdout)

    def test_reading_goes_on_after_junk(self):
        data = small_trace(7) + b"\xff\xffadb: error: connection reset\n" * 9 + small_trace(8)
        database = self.ingest(data, exit=5)
        self.assertEqual(sql(database, TOTALS), [(8, 8, 2096)])
        self.assertEqual(
            sql(database, "SELECT code FROM problem WHERE severity = 'loss'"), [("file_damaged",)])


class Outputs(Case):
    def test_an_interrupted_ingest_leaves_the_previous_database(self):
        database = self.ingest(small_trace())
        before = database.read_bytes()
        for number, code in (signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM):
            process = self.start(HEAPLAPSE, "ingest", "-", "-o", database, stdin=subprocess.PIPE)
            process.stdin.write(GALLERY * 90)  # more than it looks ahead, so it is under way
            process.stdin.flush()
            self.assertTrue(list(self.dir.glob("*.part")))
            process.send_signal(number)
            self.assertEqual(process.wait(TIMEOUT), code)
            self.assertEqual(database.read_bytes(), before)
            self.assertEqual(sorted(os.listdir(self.dir)), ["built.db", "built.pftrace", "home"])

    def test_the_input_is_never_replaced(self):
        self.write("run.pftrace", GALLERY)
        os.symlink("run.pftrace", self.dir / "link.db")
        for output in "run.pftrace", "link.db":
            self.heaplapse("ingest", "run.pftrace", "-o", output, exit=2)
        self.assertEqual((self.dir / "run.pftrace").read_bytes(), GALLERY)

    def test_outputs_that_cannot_be_written(self):
        trace = self.write("run.pftrace", small_trace())
        self.assertIn("-o", self.heaplapse("ingest", trace, exit=2).stderr)
        self.heaplapse("ingest", trace, "-o", "-", exit=2)
        for output in "no/such/folder.db", "home":
            self.assertIn(output, self.heaplapse("ingest", trace, "-o", output, exit=3).stderr)

    def test_names_that_sqlite_would_read_as_something_else(self):
        trace = self.write("run.pftrace", small_trace())
        for name in ":memory:", "file:a?mode=memory", "a b'é%20.db":
            self.heaplapse("ingest", trace, "-o", name)
            rows = self.json("query", name, "SELECT count(*) AS n FROM heap_dump")
            self.assertEqual(rows, [{"n": 4}])
