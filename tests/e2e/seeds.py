"""Small sound inputs for each fuzz target, made from our own data.

usage: seeds.py FOLDER    writes FOLDER/TARGET/NUMBER
"""
import base64
import gzip
import hashlib
import io
import json
import struct
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import apps
import android
import dead_shapes
import hprof
import test_profiles as profiles
from harness import DATA, HEAPLAPSE
from tracegen import SECOND, Heapprofd, deflated, mark, memory, message, packed, packet

BREAK = b"\xf7"  # as in fuzz/peer.h

MAPPING = """\
# compiler: R8
com.example.Inbox -> a.a:
    java.util.List messages -> a
    1:4:void add(com.example.Message):31:34 -> b
    5:5:int com.example.Clock.now():7 -> b
    void clear() -> b
com.example.Message -> a.b:
"""

ANDROID = [
    "  PID  PPID   UID    RSS NAME\n 2 0 0 0 [kthreadd]\n 42 7 10198 32668 /bin/app@1:sync\r\n",
    "ApplicationExitInfo #0:\n timestamp=2024-02-29 16:26:06.076 pid=4540 realUid=10198\n"
    " process=com.example.app reason=4 (APP CRASH(EXCEPTION)) description=it broke state=empty\n",
    "--------- beginning of main\n  1766658306.456  4242  4250 I heaplapse: lap: 1\n",
    "[ro.build.type]: [user]\n",
    "1234.56 789.00\n1766658306.456789012 +0100\n"]


def native():
    courses = {("main", "_ZN3app4leakEv"): apps.ramp(apps.MIB, 5), ("main", ""): [4096] * 5}
    symbols = {1: Heapprofd().library, 3: {1: 48, 2: [{1: "inner", 2: "a.c", 3: 7}, {1: "outer"}]}}
    return apps.native(courses) + packet({61: symbols})


def java(count=5):
    def fill(heap, n):
        things = [heap.thing("a.b", apps.MIB) for _ in range(n)]
        heap.static("a.a.a", heap.hash_map(things))
        heap.static("a.a.b", heap.linked_list(things[:2]))
        heap.add("java.lang.ref.WeakReference", kind=heap.WEAK_REFERENCE, root=1,
                 fields={"java.lang.ref.Reference.referent": things[0]})
    names = {1: "a.a", 2: "com.example.Inbox", 3: {1: "a", 2: "messages"}}
    return apps.java(fill, count) + packet({64: {1: apps.APP, 3: names}})


def native_sizes_and_bitmaps():
    heap, registry = apps.Heap(), "libcore.util.NativeAllocationRegistry"
    thunk = heap.add(f"{registry}$CleanerThunk", fields={
        f"{registry}$CleanerThunk.this$0": heap.add(registry, extra={8: 4096})})
    bitmap = heap.add("android.graphics.Bitmap", root=2, extra={9: 1, 11: 1, 12: 1, 13: 8, 14: 8})
    heap.add("sun.misc.Cleaner", root=1, kind=12, fields={
        "java.lang.ref.Reference.referent": bitmap, "sun.misc.Cleaner.thunk": thunk})
    inherited = {1: 101, 2: {7: 2, 2: 1, 5: packed([1, 0]), 6: 1, 10: packed([2])}, 6: 0,
                 7: {1: packed([2]), 2: 1}, 4: {1: 1, 2: "a.b a.a.a"},
                 9: [{1: 1, 3: "a.b", 4: 8, 5: 2, 6: packed([1]), 8: 2}, {1: 2, 3: "a.a", 6: 1}]}
    return heap.dump(100, SECOND) + packet({56: inherited}, SECOND, 7)


def surroundings():
    """One packet of each kind that holds no heap."""
    payloads = {
        2: {1: {1: 101, 3: "other", 7: 5}, 2: {1: 102, 2: "worker", 3: 100}},
        7: {1: {1: 1, 2: 8}, 2: {1: 2, 2: 8}, 12: {1: "0", 2: "DMA", 3: [1, 2]}, 14: {1: 1, 2: 3},
            18: {1: "slab", 2: 1, 3: 2}},
        35: {1: {1: 9, 2: 1, 12: 4096}, 15: 1, 18: {1: 2, 4: 0}},
        45: {1: {1: "Linux", 4: "aarch64"}, 2: "a/b/c:14/d/e:user/keys", 5: 34},
        47: {1: {1: apps.APP, 2: 10001, 3: 1}},
        68: {1: 100, 2: {1: "[heap]", 2: 8, 15: 4}, 3: {1: "[stack]", 2: 0, 3: 1, 4: 8, 5: 4}},
        69: {4: 1, 5: 1, 7: {1: {1: "producer", 2: "source"}}},
        89: {1: 1, 2: 2},
        131: {1: 100, 3: apps.APP, 5: 64, 8: {1: {1: "a.a.b", 2: "A.java", 3: 2}}, 9: "no room"},
        7212: {1: {1: "app", 2: apps.APP}, 2: {1: "native", 2: 5}, 4: {1: 1, 2: 2},
               3: {1: 101, 2: 9, 3: "crash"}, 5: {1: 0, 2: "note", 5: "a cause"}}}
    return (b"".join(packet({kind: body}, SECOND, 3) for kind, body in payloads.items())
            + memory(100, SECOND, 64) + mark("lap", 2 * SECOND))


def cpu_samples():
    writer = Heapprofd(9)
    sample = {1: 0, 2: 100, 3: 102, 4: writer.callstack(("main", "draw")), 5: 2}
    return packet({13: 1, 12: writer.new, 59: {58: 3}, 66: sample}, SECOND, 9)


def everything():
    """A small recording with all kinds of data, and a leak in each heap."""
    return apps.start() + surroundings() + native() + java() + cpu_samples()


def archives(trace):
    tar, archive = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w") as out:
        member = tarfile.TarInfo("trace")
        member.size = len(trace)
        out.addfile(member, io.BytesIO(trace))
    with zipfile.ZipFile(archive, "w") as out:
        out.writestr(zipfile.ZipInfo("trace"), trace)
    return [tar.getvalue()[:len(trace) + 2048], archive.getvalue(), gzip.compress(trace, mtime=0)]


def config(form, *options):
    command = [HEAPLAPSE, "config", apps.APP, "--format", form, *options]
    return subprocess.run(command, check=True, capture_output=True).stdout


def traces():
    inline = {1: {1: 1, 2: "main"}, 2: {1: 1, 2: 1, 3: 1}, 3: {1: 1, 2: 1}, 4: {1: 1, 7: 1},
              5: {1: 100, 2: {1: 1, 8: 64, 9: 1}, 5: {1: 1, 2: 2}}, 7: 0}
    parts = [native(), java(2), native_sizes_and_bitmaps(), surroundings(), cpu_samples(),
             packet({37: inline}, SECOND, 2), deflated(native()),
             packet({33: config("binary")}, sequence=1) + native()]
    return [apps.start() + part for part in parts] + archives(apps.start()) + [everything()]


def elf(wide, order):
    """A header, a segment of code, and a segment with the build id."""
    word, size, entry = ("Q", 64, 56) if wide else ("I", 52, 32)
    note = struct.pack(order + "III", 4, 4, 3) + b"GNU\0abcd"

    def segment(kind, offset):
        place = (offset, 0, 0, len(note), len(note))
        return (struct.pack(order + "II6Q", kind, 5, *place, 4) if wide else
                struct.pack(order + "8I", kind, *place, 5, 4))
    header = struct.pack(f"{order}4s3B9xHHI3{word}I6H", b"\x7fELF", 1 + wide, 1 + (order == ">"), 1,
                         3, 0, 1, 0, size, size + 2 * entry, 0,
                         size, entry, 2, 40 + 24 * wide, 1, 0)
    section = struct.pack(f"{order}II4{word}II2{word}", 0, 7, 0, 0, 0, 20, 0, 0, 4, 0)
    return header + segment(1, 0) + segment(4, size + 2 * entry + len(section)) + section + note


def ipc():
    def frame(request, fields):
        body = message({2: request, **fields})
        return struct.pack("<I", len(body)) + body

    def reply(request, body, more=0):
        return frame(request, {6: {1: 1, 2: more, 3: body}})
    bound = bytes.fromhex((DATA / "traced-wire.tsv").read_text().splitlines()[1].split("\t")[3])
    listed = message({2: {1: {1: 42, 2: 1, 3: apps.APP, 5: 10001}}})
    slices = {2: [{1: listed[:9]}, {1: listed[9:], 2: 1}, {1: {9: {1: {1: 42, 3: 64}}}, 2: 1},
                  {1: {47: {1: {1: apps.APP, 2: 10001}}}, 2: 1}]}
    armed = {1: {1: {1: "android.heapprofd", 3: 2}}}
    return [bound + reply(4, {1: {}}) + reply(2, armed, 1) + reply(5, slices, 1) + reply(5, {})
            + reply(3, {1: 1}) + reply(7, slices) + reply(8, {1: {}})]


def services(modern):
    """adbd's features, and its answers to a command, a stat and a pull."""
    pulled = b"DATA\2\0\0\0hiDONE\0\0\0\0"
    if modern:
        framed = b"\1\2\0\0\0hi\2\1\0\0\0!\3\1\0\0\0\0"
        return b"shell_v2,stat_v2", [framed, b"STA2" + bytes(68), pulled]
    return b"cmd", [b"hi/heaplapse-exit/0:oops", b"STAT" + bytes(12), pulled]


def adb_server(modern):
    features, answers = services(modern)
    listing = b"R5 device usb:1-2 product:p model:m device:d transport_id:1\nZY no permissions; x\n"
    texts = [b"OKAY%04x%s" % (len(text), text) for text in (listing, features)]
    return BREAK.join([b"", *texts, *(b"OKAYOKAY" + answer for answer in answers)])


def adbd(modern):
    def say(command, arg0, arg1, payload=b""):
        number, = struct.unpack("<I", command)
        return struct.pack("<6I", number, arg0, arg1, len(payload), 0, ~number % 2**32) + payload
    features, answers = services(modern)
    turns = [say(b"AUTH", 1, 0, bytes(20)) * (0 if modern else 2)
             + say(b"CNXN", 1, 4096, b"device::ro.product.model=m;features=" + features)]
    for ours, answer in enumerate(answers, 1):
        turns.append(say(b"OKAY", 9, ours) + say(b"WRTE", 9, ours, answer) + say(b"CLSE", 9, ours))
    return BREAK.join(turns)


def websocket():
    key = base64.b64encode(bytes(16)) + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
    accept = base64.b64encode(hashlib.sha1(key).digest())
    return [b"HTTP/1.1 101 Switching\r\nSec-WebSocket-Accept: " + accept + b"\r\n\r\n"
            + b"\x02\x02hi\x89\x01?\x80\x7e\x00\x80" + bytes(128) + b"\x88\x00"]


def packed_graph():
    """A root holds two objects, of which one holds the other. See fuzz/packed.c."""
    by_object = [(0, 1, -1), (16, 8, -1), (0, 4, 0), (1, 15, 15), (1, 1, 0), (0, 2, -1), (2, 1, 0),
                 (0, 1, 1), (-1, 0, 0), (-1, 0, -1), (-1, 0, 0), (3, 1, 1), (23, 8, -1), (4, 4, 0),
                 (1, 2, 2)]
    by_reference = [(0, 0, 1), (1, 2, 2), (0, -1, 1)]
    return [bytes(value % 256 for row in [(2, 3, 3), *by_object, *by_reference] for value in row)]


def all_seeds():
    luau_tree = {"Version": 1, "Children": {"a.lua,f,1": {"TotalDuration": 5, "Children": {}}}}
    luau_nodes = {"Version": 2, "Categories": [{"Name": "c", "NodeId": 2}],
                  "Functions": [{"Name": "f", "Source": "a.lua", "Line": 1}],
                  "Nodes": [{"TotalDuration": 1},
                            {"TotalDuration": 2, "FunctionIds": [1], "NodeIds": [1]}]}
    chunk = {"cpuProfile": {"nodes": [profiles.v8_node(1, "a"), profiles.v8_node(2, "b", parent=1)],
                            "samples": [2]}, "timeDeltas": [5]}
    v8_events = [profiles.event("P", "Profile", 0, id="1", args={"data": {"startTime": 0}}),
                 profiles.event("P", "ProfileChunk", 9, id="1", args={"data": chunk})]
    foreign = {
        "folded": [profiles.FOLDED, profiles.FOLDED.encode("utf-16")],
        "hprof": [hprof.write(android.heap_with(dead_shapes.listener, size=200), dialect)
                  for dialect in hprof.DIALECTS],
        "folded-diff": ["main;a 1 2.5\nmain;b 3 0\n"],
        "speedscope": [json.dumps(profiles.speedscope(profile(unit)))
                       for unit in ("none", "seconds")
                       for profile in (profiles.sampled, profiles.evented)],
        "pprof": [profiles.PPROF],
        "perf": [profiles.PERF],
        "cpuprofile": [json.dumps(profiles.CPUPROFILE)],
        "trace-events": [json.dumps(profiles.EVENTS), json.dumps({"traceEvents": v8_events})],
        "nflxprofile": [profiles.nflxprofile(nodes, [2, 1]) for nodes in (
            {0: {1: "root", 3: 1}, 1: {1: "a", 3: 2}, 2: {1: "b"}},
            {1: {1: "a"}, 2: {1: "a", 10: {1: "b"}}})],
        "luau": [profiles.LUAU, json.dumps(luau_tree), json.dumps(luau_nodes)]}
    own = traces()
    return {
        "trace": own,
        "ingest": own + [seeds[0] for seeds in foreign.values()],
        **foreign,
        "config": [config(form, *more) for form in ("text", "binary") for more in ([], ["--cpu"])],
        "mapping": [MAPPING, MAPPING.encode("utf-16")],
        "packed": packed_graph(),
        "elf": [elf(wide, order) for wide in (False, True) for order in "<>"],
        "android": ANDROID,
        "ipc": ipc(),
        "adb-server": [adb_server(True), adb_server(False)],
        "adbd": [adbd(True), adbd(False)],
        "websocket": websocket()}


def write(folder):
    for target, seeds in all_seeds().items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            content = seed.encode() if isinstance(seed, str) else seed
            (folder / target / str(number)).write_bytes(content)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
