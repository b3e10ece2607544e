"""Native names: symbol packets in a trace, --symbols, and what stays unnamed."""
import os
import shutil
import struct
import subprocess
import unittest
import zipfile

from harness import DATA, PERFETTO, TIMEOUT, Case, needs_perfetto, sql
from phone import Phone
from tracegen import SECOND, Heapprofd, clocks, packet, process

APK = "/data/app/~~x/com.example.app-y/base.apk"
LIBRARY = APK + "!libapp.so"
BUILD_ID = bytes(range(20))  # starts with a NUL

# Names each address after the file that it was looked up in, and inlines a function into it.
SYMBOLIZER = r"""#!/bin/sh
file=${1##*/}; shift
for address; do
  if [ $address = 0x1fff ]; then printf '??\n??:0:0\n\n'; continue; fi
  printf 'inner\nC:\\src\\a.h:7:3\n%s@%s\n??:0:0\n\n' "$file" $address
done
"""

needs_llvm = unittest.skipUnless(shutil.which("llvm-symbolizer"), "llvm-symbolizer is missing")


def elf(section=".debug_info", build_id=BUILD_ID, wide=True, order="<", address=0x1000,
        size=0x1000, note_segment=True):
    """Just the headers of a library whose code lies at offset 0x1000."""
    def pack(layout, *values):
        return struct.pack(order + layout.replace("A", "Q" if wide else "I"), *values)

    def segment(kind, flags, offset, address, size, alignment):
        rest = (offset, address, address, size, size)
        return (pack("IIAAAAAA", kind, flags, *rest, alignment) if wide
                else pack("IAAAAAIA", kind, *rest, flags, alignment))

    notes = (pack("III", 8, 1, 3) + b"Android\0" + b"x\0\0\0"
             + pack("III", 4, len(build_id), 3) + b"GNU\0" + build_id)
    names = b"\0" + section.encode() + b"\0"
    segments = [segment(1, 4, 0, 0, 0x800, 0x1000), segment(1, 5, 0x1000, address, size, 0x1000),
                segment(4 if note_segment else 0, 4, 64, 0, len(notes), 4)]
    sections = [pack("IIAAAAIIAA", name, kind, 0, 0, offset, size, 0, 0, 4, 0)
                for name, kind, offset, size in (
                    (0, 3, 192, len(names)), (1, 2 if section == ".symtab" else 1, 0, 16),
                    (0, 0 if note_segment else 7, 64, len(notes)))]
    header = b"\x7fELF" + bytes([1 + wide, 1 + (order == ">"), 1]) + bytes(9) + pack(
        "HHIAAAIHHHHHH", 3, 183, 1, 0, 256, 512, 0, 64, len(segments[0]), 3, len(sections[0]), 3, 0)
    parts = ((header, 64), (notes, 128), (names, 64), (b"".join(segments), 256))
    return b"".join(part.ljust(size, b"\0") for part, size in parts) + b"".join(sections)


class Stripped(Heapprofd):
    """A frame is a name, a rel_pc in `library`, or a (rel_pc, library) pair."""

    def __init__(self, sequence=2, library=LIBRARY, offset=0x1000, start_offset=0):
        super().__init__(sequence, library)
        self.place = {8: offset, 3: start_offset}

    def frame(self, frame):
        if isinstance(frame, str):
            return super().frame((frame, "/system/lib64/libc.so"))
        rel_pc, path = frame if isinstance(frame, tuple) else (frame, self.library)
        mapping = self.intern(19, path, lambda: {
            2: self.text(16, BUILD_ID if path == self.library else path[-20:]), **self.place,
            4: 4096, 5: 2**32, 7: [self.text(17, part) for part in path.strip("/").split("/")]})
        return self.intern(6, frame, lambda: {2: self.text(5, ""), 3: mapping, 4: rel_pc})


def trace(*rel_pcs, **mapping):
    totals = {(rel_pc,): (4096, 0) for rel_pc in rel_pcs or [0x1010]}
    return clocks() + process(7, "com.example.app") + Stripped(**mapping).dump(7, SECOND, totals)


def functions(database):
    return sql(database, "SELECT u.name, source_file, line_number FROM stack_function u JOIN "
               "stack_profile_frame f ON f.id = frame_id ORDER BY rel_pc, mapping, position")


def problems(database):
    return dict(sql(database, "SELECT code, cause FROM problem WHERE code GLOB 'symbol*'"))


class Packets(Case):
    def symbols(self, name, path=LIBRARY, build_id=BUILD_ID):
        lines = [{1: "inlined", 2: "a.h", 3: 7}, {1: name, 2: "", 3: 9}]
        return packet({61: {1: path, 2: build_id, 3: [{1: 0x1010, 2: lines}, {1: 0x1020}]}})

    def test_they_name_the_library_in_every_process(self):
        other = process(8, "other") + Stripped(5).dump(8, SECOND, {(0x1010,): (4096, 0)})
        database = self.ingest(trace(0x1010, 0x1020) + other + self.symbols("_Z5outerv"))
        self.assertEqual(functions(database), [("outer()", None, None), ("inlined", "a.h", 7)] * 2
                         + [("libapp.so+0x1020", None, None)])

    def test_the_last_wins_and_only_with_both_path_and_build_id(self):
        database = self.ingest(
            trace() + self.symbols("first") + self.symbols("last") + self.symbols("no", path="/x")
            + self.symbols("no", build_id=bytes(20)))
        self.assertEqual(functions(database)[0][0], "last")

    def test_a_malformed_one_costs_only_its_names(self):
        database = self.ingest(trace() + packet({61: b"\x1a\x7f"}) + self.symbols("kept"))
        self.assertEqual(functions(database)[0][0], "kept")
        self.assertIn("symbols_malformed", problems(database))

    def test_only_mangled_names_are_demangled(self):
        totals = {("i", "_Znot", "_ZN1a1bEi"): (4096, 0)}
        database = self.ingest(clocks() + Stripped().dump(7, SECOND, totals))
        self.assertEqual([row[0] for row in functions(database)], ["i", "_Znot", "a::b(int)"])

    def test_unnamed_libraries_are_ranked_by_the_stacks_they_are_in(self):
        heap, big = Stripped(), "/data/app/x/libbig.so"
        twice, both = ("main", 0x1010, 0x1020), ((0x10, big), 0x1010, "malloc")
        many = {((1, f"/system/lib{n}.so"),): (n, 0) for n in range(1, 71)}
        database = self.ingest(
            clocks() + heap.dump(7, SECOND, {twice: (9000, 0), ("main",): (500, 0), **many})
            + heap.dump(7, 2 * SECOND, {twice: (9000, 8000), both: (2048, 0),
                                        ((0x10, big),): (4096, 0)}))
        rows = sql(database, "SELECT library, frames, live_bytes, allocated_bytes "
                   "FROM unnamed_library ORDER BY live_bytes DESC")
        self.assertEqual(rows, [("libbig.so", 1, 6144, 6144), ("libapp.so", 2, 3048, 11048)]
                         + [(f"lib{n}.so", 1, n, n) for n in range(70, 0, -1)])
        self.assertRegex(self.heaplapse("ingest", "built.pftrace", "-o", "again.db").stderr,
                         r"libbig.so \(6.00 KiB live\), libapp.so \(2.98 KiB live\)\n")


@needs_llvm
class RealSymbolizer(Case):
    def test_gallery_equals_perfettos_bundle(self):
        tree = self.dir / "build/intermediates/cxx/Debug/obj/x86_64"
        tree.mkdir(parents=True)
        shutil.copy(DATA / "gallery.debug", tree / "any name")
        ours = self.ingest(DATA / "gallery-stripped.pftrace", "--symbols", "build")
        theirs = self.ingest(DATA / "gallery-bundle.tar")
        symbols = ("SELECT f.id, s.id - s.symbol_set_id, s.name, s.source_file, s.line_number, "
                   "s.inlined FROM stack_profile_frame f JOIN stack_profile_symbol s "
                   "USING (symbol_set_id) ORDER BY 1, 2")
        self.assertEqual(sql(ours, symbols), sql(theirs, symbols))
        self.assertEqual(functions(ours), functions(theirs))
        self.assertIn(("gallery::FontStore::load()", "././gallery.cc", 33), functions(ours))

    def record(self):
        phone = Phone(self, trace=DATA / "gallery-stripped.pftrace", speed=50)
        self.heaplapse("record", "gallery", *phone.via("tcp"), "--no-java", "--duration", "10s",
                       "--dump-interval", "2s", "--symbols", DATA / "gallery.debug",
                       "-o", "run.pftrace")
        return self.dir / "run.pftrace"

    def test_a_recording_keeps_its_names(self):
        trace = self.record().read_bytes()
        self.assertIn(("gallery::FontStore::load()", "././gallery.cc", 33),
                      functions(self.ingest(trace)))

    @needs_perfetto("trace_processor_shell")
    def test_perfetto_sees_the_names_in_a_recording(self):
        query = ("SELECT (SELECT count(*) FROM stack_profile_symbol), "
                 "(SELECT sum(value) FROM stats WHERE severity = 'error')")
        run = subprocess.run([PERFETTO / "trace_processor_shell", "-Q", query, self.record()],
                             capture_output=True, text=True, check=True, timeout=TIMEOUT)
        [(count,)] = sql(self.dir / "run.db", "SELECT count(*) FROM stack_profile_symbol")
        self.assertGreater(count, 50)
        self.assertEqual(run.stdout.split()[-1], f"{count},0")


class Search(Case):
    def setUp(self):
        super().setUp()
        self.env["PATH"] = str(self.install("bin").parent)

    def put(self, name, content):
        (self.dir / name).parent.mkdir(parents=True, exist_ok=True)
        return self.write(name, content)

    def install(self, folder, script=SYMBOLIZER):
        program = self.put(f"{folder}/llvm-symbolizer", script)
        program.chmod(0o755)
        return program

    def name(self, content=None, symbols="build"):
        self.database = self.ingest(content or trace(), "--symbols", symbols)
        return functions(self.database)[0][0]

    def test_lines_and_inlined_frames_are_stored(self):
        self.put("build/a", elf())
        self.name(trace(0x1010, 0x1fff))
        self.assertEqual(functions(self.database), [
            ("a@0x1010", None, None), ("inner", "C:\\src\\a.h", 7),
            ("libapp.so+0x1fff", None, None)])
        self.assertEqual(problems(self.database),
                         {"symbols_applied": "--symbols named 1 address in 1 library"})

    def test_every_kind_of_elf_file_is_read(self):
        for kind in ({"wide": False}, {"order": ">"}, {"note_segment": False}):
            self.put("build/a", elf(**kind))
            self.assertEqual(self.name(), "a@0x1010", kind)

    def test_the_copy_with_most_detail_wins_wherever_it_lies(self):
        self.put("build/libapp.so", elf(".text"))
        self.assertEqual(self.name(), "libapp.so+0x1010")
        self.assertIn("is stripped", problems(self.database)["symbols_stripped"])
        self.put("build/a/symbols", elf(".symtab"))
        self.assertEqual(self.name(), "symbols@0x1010")
        self.put("build/a/b/debug", elf())
        self.put("build/a/b/c/later", elf(".symtab"))
        self.assertEqual(self.name(), "debug@0x1010")

    def test_odd_things_in_the_tree_are_passed_over(self):
        self.put("elsewhere/a", elf())
        whole = elf(".text")
        for size in range(0, len(whole), 7):
            self.put(f"build/cut{size}", whole[:size])
        self.put("build/junk", whole[:16] + b"\xff" * 999)
        self.put("build/broken.apk", b"PK\3\4junk")
        os.mkfifo(self.dir / "build/fifo")
        for link, target in (("loop", "."), ("dangling", "absent"), ("out", "../elsewhere")):
            (self.dir / "build" / link).symlink_to(target)
        self.assertEqual(self.name(), "a@0x1010")

    def test_a_library_inside_an_archive_is_found(self):
        for archive, member, library in (("app.apk", "lib/arm64-v8a/libapp.so", APK),
                                         ("symbols.zip", "arm64-v8a/libapp.so.dbg", LIBRARY)):
            with zipfile.ZipFile(self.dir / archive, "w", zipfile.ZIP_DEFLATED) as out:
                out.writestr("lib/x86/libapp.so", elf(build_id=bytes(20)))
                out.writestr(member, elf())
            inside = trace(library=library, start_offset=0x50000, offset=0x51000)
            self.assertRegex(self.name(inside, archive), "@0x1010$")
            self.assertEqual(list(self.home.glob("heaplapse-*")), [])

    def test_another_build_is_named_as_such(self):
        self.put("build/libother.so", elf(build_id=bytes(20)))
        self.name()
        self.assertIn("symbols_unused", problems(self.database))
        self.put("build/libapp.so", elf(build_id=bytes(20)))
        self.assertEqual(self.name(), "libapp.so+0x1010")
        self.assertIn(BUILD_ID.hex(), problems(self.database)["symbols_mismatch"])

    def test_a_load_bias_that_the_device_missed_is_added(self):
        self.put("build/a", elf(address=0x5000))
        self.assertEqual(self.name(), "a@0x5010")
        self.assertEqual(sql(self.database, "SELECT rel_pc FROM stack_profile_frame"), [(0x1010,)])
        for start_offset in (0, 0x50000):  # Android 10 does not say where the mapping starts
            self.assertEqual(self.name(trace(offset=None, start_offset=start_offset)), "a@0x5010")

    def test_more_addresses_than_one_run_takes(self):
        self.put("build/a", elf(size=0x10000))
        rel_pcs = range(0x2000, 0x2000 + 8200)
        self.name(trace(*rel_pcs))
        self.assertEqual([row[0] for row in functions(self.database)[::2]],
                         [f"a@{rel_pc:#x}" for rel_pc in rel_pcs])

    def test_the_environment_names_folders_too(self):
        self.put("build/a", elf())
        self.env["PERFETTO_BINARY_PATH"] = "bin:build"
        self.assertEqual(functions(self.ingest(trace()))[0][0], "a@0x1010")

    def test_the_symbolizer_is_found_in_an_ndk_or_else_explained(self):
        self.put("build/a", elf())
        self.write("run.pftrace", trace())
        self.env.update(PATH=str(self.home), ANDROID_HOME=str(self.dir / "sdk [1]"))
        query = ("query", "run.pftrace", "SELECT name FROM stack_function", "--symbols", "build")
        self.assertIn("apt install llvm", self.heaplapse(*query).stderr)
        tools = "toolchains/llvm/prebuilt/linux-x86_64/bin"
        self.install(f"sdk [1]/ndk/21.0.1/{tools}", "#!/bin/sh\nexit 1")
        self.install(f"sdk [1]/ndk/27.1.2/{tools}")
        self.assertIn("a@0x1010", self.heaplapse(*query).stdout)

    def test_a_failing_symbolizer_costs_only_names(self):
        self.put("build/a", elf())
        for script in ("kill -9 $$", "exit 0", r"printf 'a\nb\n\nc\nd\n\n'"):
            self.install("bin", "#!/bin/sh\n" + script)
            self.assertEqual(self.name(), "libapp.so+0x1010")
            self.assertEqual(list(problems(self.database)), ["symbolizer_failed"])

    def test_a_missing_folder_is_an_error(self):
        self.write("run.pftrace", trace())
        run = self.heaplapse("ingest", "run.pftrace", "-o", "run.db", "--symbols", "bulid", exit=3)
        self.assertIn("cannot read symbols from bulid", run.stderr)
        self.assertFalse((self.dir / "run.db").exists())
